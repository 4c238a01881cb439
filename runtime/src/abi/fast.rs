//! The names by which the fast tier's parts find each other. `include/fast.h` has its structures.

use super::trace::mix;

/// The section of every unit's edge counters, one byte each.
pub const COUNTER_SECTION: &str = "ucsan_counters";
/// The section of every unit's `ucsan_fast_entry` rows.
pub const ENTRY_SECTION: &str = "ucsan_entries";
/// The section of the constants that a dictionary can start from. Each is a length byte and that
/// many bytes.
pub const CONSTANT_SECTION: &str = "ucsan_constants";
/// What stands in for a function that nothing defines. It ends the run.
pub const UNDEFINED_FUNCTION: &str = "__ucsan_undefined_function";

/// The key of a function's entry. `unit` is the id of its unit, if no other unit can see it.
pub fn entry_key(symbol: &str, unit: Option<u64>) -> u64 {
    let bytes = symbol.bytes();
    bytes.fold(unit.unwrap_or(0), |key, byte| mix(key, byte.into()))
}
