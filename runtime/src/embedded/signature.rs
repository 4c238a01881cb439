//! The shape of the call being made, and the shadows of variadic arguments.

use crate::abi::{Class, Code, Loss, POINTER_WIDTH, Scalar, c, option};
use crate::explore::expr::Value;
use crate::explore::{pointers, run, trace, variadic};
use crate::{EXPLORING, fault, memory, shadow, sys, thread, undefined};

#[derive(Clone, Copy)]
pub struct Signature(pub *const u64);

impl Signature {
    fn scalars(self, skip: u32, count: u32) -> impl Iterator<Item = Scalar> + Clone {
        sys::slice(self.0.wrapping_add(1 + skip as usize), count)
            .iter()
            .map(|&word| Scalar::unpack(word))
    }

    fn counts(self) -> (u32, u32) {
        let word = sys::slice(self.0, 1)[0];
        (word as u32, (word >> 32) as u32)
    }

    pub fn arguments(self) -> impl Iterator<Item = Scalar> + Clone {
        self.scalars(0, self.counts().0.min(c::UCSAN_ARGUMENTS))
    }

    /// The first argument, if it is the address at which the callee builds its result.
    pub fn result_address(self) -> Option<Scalar> {
        self.arguments()
            .next()
            .filter(|first| first.class == Class::Result)
    }

    pub fn results(self) -> impl Iterator<Item = Scalar> + Clone {
        self.scalars(self.counts().0, self.counts().1.min(c::UCSAN_RESULTS))
    }
}

/// The `va_list` of the System V ABI.
#[repr(C)]
struct VaList {
    integer_offset: u32,
    vector_offset: u32,
    stack: u64,
    registers: u64,
}

const INTEGER_AREA: u64 = 48;
pub const REGISTER_AREA: u64 = 176;

/// Lays the shadows of a call's arguments over the places where `va_arg` will find them. The first
/// `named` scalars are not variadic. `known` is false if native code made the call.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_variadic(list: &mut VaList, named: u32, known: u32) {
    shadow::set_states(list.registers, REGISTER_AREA, shadow::PLAIN);
    let signature = thread::signature().take();
    if known == 0 || signature.is_null() {
        if EXPLORING {
            trace::lose(run::current_site(), Loss::Variadic);
        }
        (0..INTEGER_AREA / 8).for_each(|i| shadow::set_provenance(list.registers + i * 8, 0, 0));
        if EXPLORING && known != 0 && list.integer_offset != 0 && fault::reports(option::BOUNDS) {
            list.stack = variadic::invent(list.registers);
        }
        return;
    }
    let mut integers = u64::from(list.integer_offset);
    let mut vectors = u64::from(list.vector_offset);
    let mut stack = list.stack;
    let mut push = |size: u64, alignment: u64| {
        let address = stack.next_multiple_of(alignment.max(8));
        stack = address + size.next_multiple_of(8);
        shadow::set_states(address, stack - address, shadow::PLAIN);
        address
    };
    let mut vector = 0;
    let arguments = Signature(signature).arguments().enumerate();
    for (index, scalar) in arguments.skip(named as usize) {
        let slot = thread::arguments()[index].get();
        let bytes = u64::from(scalar.size).div_ceil(64) * 8;
        let address = match scalar.class {
            Class::Copy => {
                let size = scalar.size.into();
                shadow::copy(push(size, scalar.position.into()), slot.value[0], size);
                continue;
            }
            Class::Extended => push(16, 16),
            Class::Vector if scalar.position != 0 => vector + u64::from(scalar.position),
            Class::Vector => {
                vector = if vectors < REGISTER_AREA {
                    list.registers + vectors
                } else {
                    push(bytes, bytes)
                };
                vectors += 16;
                vector
            }
            _ if integers + bytes <= INTEGER_AREA => {
                integers += bytes;
                list.registers + integers - bytes
            }
            _ => push(bytes, bytes),
        };
        let value = sys::read_word(address);
        if EXPLORING && scalar.class == Class::Pointer && slot.provenance == 0 {
            // So a format knows it from a number, even if it was cast from one.
            let pointer = Value::address(undefined::split(slot.label).0, value);
            pointers::base(pointer).and_then(pointers::input_provenance);
        }
        if scalar.size == 64 && scalar.class != Class::Vector {
            shadow::set_provenance(address, value, slot.provenance);
        }
        if shadow::has_states() && scalar.size <= 128 {
            let pointer = if scalar.class == Class::Pointer {
                POINTER_WIDTH
            } else {
                0
            };
            memory::__ucsan_set_label(address, scalar.size | pointer, slot.label, value);
        }
    }
    let passed = Signature(signature).counts().0;
    if passed <= c::UCSAN_ARGUMENTS && fault::reports(option::BOUNDS) {
        if EXPLORING && list.integer_offset != 0 {
            variadic::note_ends(list.registers, stack, vectors, passed > named);
        }
        let mark = c::UCSAN_ABSENT as u64 | u64::from(passed <= named);
        for (offset, byte) in (integers..INTEGER_AREA).zip(mark.to_le_bytes().into_iter().cycle()) {
            sys::write_byte(list.registers + offset, byte);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn __ucsan_missing_argument(site: u64) {
    if fault::reports(option::BOUNDS) {
        fault::stop(Code::MissingArgument, site);
    }
}
