//! Where the arguments of a variadic call end, on the stack and among the vector registers, and
//! those of a variadic entry, which are input.
//!
//! `UCSAN_ABSENT` cannot be written to either place. So their ends are kept in the place of the first
//! integer register, which held a named argument and which `va_arg` never reads.

use super::expr::Value;
use super::stubs::Occurrence;
use super::{gaps, heap, run, stubs, trace};
use crate::abi::layout::{STACK, STACK_SIZE};
use crate::abi::{Code, Loss, VARIADIC, option};
use crate::cell::Static;
use crate::signature::REGISTER_AREA;
use crate::{fault, memory, shadow, sys};

/// In the high half, so that what another frame left there is not taken for ends.
const TAG: u64 = 0x6e64_7376;
const NONE_PASSED: u64 = 1 << 31;
/// The bits for the distance from the saved registers to the end on the stack.
const DISTANCE_BITS: u32 = 23;
/// Stands in the place of the ends if the arguments are input.
const INVENTED: u64 = !TAG << 32;
/// So many bytes of them lie on the stack. A run that reads more is dropped.
const INVENTED_STACK: u64 = 256;

static INVENTED_STACK_START: Static<u64> = Static::new(0);

/// `vectors` is the offset of the first vector register that holds no argument.
pub fn note_ends(registers: u64, stack: u64, vectors: u64, has_any: bool) {
    let distance = stack.wrapping_sub(registers);
    let mut word = 0;
    if distance >> DISTANCE_BITS == 0 {
        word = TAG << 32 | vectors.min(REGISTER_AREA) << DISTANCE_BITS | distance;
        word |= if has_any { 0 } else { NONE_PASSED };
    }
    write_word(registers, word);
}

/// Has each argument of a variadic entry become input when it is read. Returns memory to stand for
/// those on the stack.
pub fn invent(registers: u64) -> u64 {
    memory::clear(registers, REGISTER_AREA);
    write_word(registers, INVENTED);
    // The second half is a margin for a large argument that starts in the first.
    let block = heap::create(0, Value::word(2 * INVENTED_STACK), 16, true);
    block.detail().marked.set(true);
    INVENTED_STACK_START.set(block.base());
    block.base()
}

/// Makes the first word of an argument input, unless it is already, through a copy of the list.
fn supply(site: u64, registers: u64, address: u64) {
    if address.wrapping_sub(registers) >= REGISTER_AREA
        && address.wrapping_sub(INVENTED_STACK_START.get()) >= INVENTED_STACK
    {
        run::discard(site);
    }
    if shadow::is_plain(address, 8) {
        trace::keep_open();
        let record = Occurrence::aside(site, VARIADIC).output(VARIADIC);
        stubs::overwrite(site, record, address, 8);
    }
}

fn write_word(address: u64, word: u64) {
    for (at, byte) in (address..).zip(word.to_le_bytes()) {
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
    if word == INVENTED {
        return supply(site, registers, address);
    }
    if word >> 32 != TAG {
        return;
    }
    if word & NONE_PASSED != 0 && is_model == 0 {
        return gaps::note(site, Loss::NoArgument);
    }
    let offset = address.wrapping_sub(registers);
    let vectors = word >> DISTANCE_BITS & 0xff;
    if offset == word % (1 << DISTANCE_BITS) || (vectors..REGISTER_AREA).contains(&offset) {
        run::stop(Code::MissingArgument, site);
    }
}
