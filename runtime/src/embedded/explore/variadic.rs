//! Where the arguments of a variadic call end, on the stack and among the vector registers.
//!
//! `UCSAN_ABSENT` cannot be written to either place. So their ends are kept in the place of the first
//! integer register, which held a named argument and which `va_arg` never reads.

use super::run;
use crate::abi::layout::{STACK, STACK_SIZE};
use crate::abi::{Code, option};
use crate::signature::REGISTER_AREA;
use crate::{fault, sys};

/// In the high half, so that what another frame left there is not taken for ends.
const TAG: u64 = 0x6e64_7376;
const NONE_PASSED: u64 = 1 << 31;
/// The bits for the distance from the saved registers to the end on the stack.
const DISTANCE_BITS: u32 = 23;

/// `vectors` is the offset of the first vector register that holds no argument.
pub fn note_ends(registers: u64, stack: u64, vectors: u64, has_any: bool) {
    let distance = stack.wrapping_sub(registers);
    let mut word = 0;
    if distance >> DISTANCE_BITS == 0 {
        word = TAG << 32 | vectors.min(REGISTER_AREA) << DISTANCE_BITS | distance;
        word |= if has_any { 0 } else { NONE_PASSED };
    }
    for (at, byte) in (registers..).zip(word.to_le_bytes()) {
        sys::write_byte(at, byte);
    }
}

/// `va_arg` is about to read `address`. `abi.h` says why only a model must not when none was passed.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_next_argument(site: u64, registers: u64, address: u64, is_model: u32) {
    if registers.wrapping_sub(STACK) >= STACK_SIZE - 8 || !fault::reports(option::BOUNDS) {
        return;
    }
    let word = sys::read_word(registers);
    if word >> 32 != TAG || (word & NONE_PASSED != 0 && is_model == 0) {
        return;
    }
    let offset = address.wrapping_sub(registers);
    let vectors = word >> DISTANCE_BITS & 0xff;
    if offset == word % (1 << DISTANCE_BITS) || (vectors..REGISTER_AREA).contains(&offset) {
        run::stop(Code::MissingArgument, site);
    }
}
