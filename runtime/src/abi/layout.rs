//! Where the runtime keeps things in the address space of the program under test.
//!
//! The kernel never places a stack, a library or an executable between 64 and 80 TiB, whatever
//! address-space randomisation does, so the fixed regions lie there.

const TIB: u64 = 1 << 40;
/// AMD's first-level cache cannot hold two lines whose addresses agree in their low 28 bits. So
/// tables that are read together start a different multiple of this past a round address.
pub const SKEW: u64 = 0x5000;

/// An address and this give its index in each shadow.
pub const SHADOW_MASK: u64 = TIB - 1;
/// One byte for each byte: 0 where it is concrete and initialised.
pub const STATES: u64 = 64 * TIB + SKEW;
/// For each aligned word, the last pointer stored there and its provenance. The provenance counts
/// only while the memory still holds that value, so other stores need not clear it.
pub const PROVENANCES: u64 = 66 * TIB;
/// Four bytes for each byte: its label, and which byte of that label it is.
pub const LABELS: u64 = 68 * TIB;
/// The table of `ucsan_bounds`, followed by the runtime's private tables.
pub const BOUNDS: u64 = 72 * TIB;
/// With the checkers alone, the table of `ucsan_places`. The low half of a provenance is an offset in both.
pub const PLACES: u64 = BOUNDS + (1 << 32) + 32 * SKEW;
/// The end of the shadows and tables.
pub const TABLES_END: u64 = 73 * TIB;

/// The memory that the explorer shares.
pub const SHARED: u64 = 74 * TIB;
/// Explored code's stack, heap and input objects, at the same addresses in every run. Their shadow
/// indices are clear of the executable's and the libraries'.
pub const STACK: u64 = 75 * TIB + (16 << 30);
pub const STACK_SIZE: u64 = 256 << 20;
/// The stack that Linux gives a process.
pub const NATIVE_STACK: u64 = 8 << 20;
pub const HEAP: u64 = 75 * TIB + (32 << 30);
pub const HEAP_SIZE: u64 = 512 << 20;
pub const POINTEES: u64 = 75 * TIB + (48 << 30);
/// The address space around each input object, which starts in the middle.
pub const POINTEE_SPAN: u64 = 1 << 21;
pub const MAX_POINTEES: usize = 4096;

/// How far a lazy object may grow, unless a request says otherwise.
pub const MAX_LAZY_SIZE: u64 = 40_960;
/// How much of a buffer or string a run may touch.
pub const MAX_TOUCHED: u64 = 1 << 19;
/// An input buffer is taken to be smaller than this.
pub const MAX_BUFFER_SIZE: u64 = TIB;
/// The bytes that stand in for a global whose declaration gives no size, such as `extern int table[]`.
pub const UNSIZED_GLOBAL: u64 = 4096;
/// A larger allocation fails.
pub const MAX_ALLOCATION: u64 = 64 << 20;
/// An access below this with no provenance is a null dereference.
pub const NULL_LIMIT: u64 = 65_536;

/// Set in the provenance of a pointer that is confined to a field.
pub const FIELD_BIT: u64 = 1 << 63;
/// The size given for a trailing array, which only has a lower end. For exploration its declared
/// size may be added, and then counts in an input object that has no extent of its own.
pub const OPEN_FIELD: u64 = 1 << 62;
/// Set in the label of a value with uninitialised bits. Alone, it is the label of one with no others.
pub const UNDEFINED: u32 = 1 << 27;

/// The address of the input object in this slot.
pub const fn pointee_address(slot: usize) -> u64 {
    POINTEES + slot as u64 * POINTEE_SPAN + POINTEE_SPAN / 2
}

/// The slot whose address space holds `address`.
pub fn pointee_slot(address: u64) -> Option<usize> {
    let slot = (address.wrapping_sub(POINTEES) / POINTEE_SPAN) as usize;
    (slot < MAX_POINTEES).then_some(slot)
}
