//! The arguments and results of a call that the runtime answers itself.

use super::expr::Value;
use super::locate::Pointer;
use super::pointers;
use crate::abi::{Class, POINTER_WIDTH, Scalar, c};
use crate::signature::Signature;
use crate::{compute, thread, undefined};

/// What `__ucsan_return` loads into the registers that hold results.
#[repr(C)]
pub struct Registers {
    integers: [u64; 3],
    extended: u64,
    vectors: [u128; 2],
}

unsafe extern "C" {
    static mut __ucsan_registers: Registers;
    /// Returns `__ucsan_registers`, whatever its type is taken to be.
    fn __ucsan_return();
}

/// A call that the runtime answers itself.
#[derive(Clone, Copy)]
pub struct Call {
    pub site: u64,
    pub signature: Signature,
    /// For each argument, which of the caller's it is.
    pub order: Option<[u8; 9]>,
}

impl Call {
    /// An argument that the caller left out is a concrete zero.
    pub fn argument(self, index: usize) -> (Scalar, c::ucsan_slot) {
        let index = self.order.map_or(index, |order| {
            order.get(index).map_or(usize::MAX, |&from| from.into())
        });
        match self.signature.arguments().nth(index) {
            Some(scalar) => (scalar, thread::arguments()[index].get()),
            None => (
                Scalar {
                    class: Class::Integer,
                    position: 0,
                    offset: 0,
                    size: 64,
                },
                EMPTY_SLOT,
            ),
        }
    }

    pub fn pointer(self, index: usize) -> Pointer {
        let (_, slot) = self.argument(index);
        Pointer::new(slot.value[0], slot.label, slot.provenance)
    }

    /// An integer argument, widened to 64 bits. It is an error if any bit is uninitialised.
    pub fn integer(self, index: usize) -> Value {
        let (scalar, slot) = self.argument(index);
        let width = if scalar.class == Class::Pointer {
            64 | POINTER_WIDTH
        } else {
            scalar.size.clamp(1, 64)
        };
        compute::operand(
            undefined::used(self.site, slot.label),
            slot.value[0].into(),
            width,
        )
        .0
        .resize(64)
    }

    /// The pointer arguments, with their indices.
    pub fn pointers(self) -> impl Iterator<Item = (u32, Pointer)> {
        let indices = (0..)
            .zip(self.signature.arguments())
            .filter(|(_, scalar)| scalar.class == Class::Pointer);
        indices.map(move |(index, _)| {
            (
                index,
                Self {
                    order: None,
                    ..self
                }
                .pointer(index as usize),
            )
        })
    }

    /// Makes the first result this value, and any others zero.
    pub fn answer(self, value: Value, provenance: u64) {
        for (index, scalar) in self.signature.results().enumerate() {
            let result = match index {
                0 => slot(value.resize(scalar.size.clamp(1, 128)), provenance),
                _ => EMPTY_SLOT,
            };
            thread::results()[index].set(result);
        }
    }

    /// Loads the thread's results into registers, and gives the function that returns those.
    pub fn finish(self) -> u64 {
        let mut registers = Registers {
            integers: [0; 3],
            extended: 0,
            vectors: [0; 2],
        };
        let (mut integers, mut vectors) = (0, 0);
        // A function that builds its result in memory returns that address.
        if self
            .signature
            .arguments()
            .next()
            .is_some_and(|first| first.class == Class::Result)
        {
            registers.integers[0] = thread::arguments()[0].get().value[0];
        }
        for (index, scalar) in self.signature.results().enumerate() {
            let [low, high] = thread::results()[index].get().value;
            match scalar.class {
                Class::Extended => registers.extended += 1,
                Class::Vector => {
                    vectors += usize::from(scalar.position == 0);
                    if let Some(register) = registers.vectors.get_mut(vectors.wrapping_sub(1)) {
                        *register |= (u128::from(high) << 64 | u128::from(low))
                            << (u32::from(scalar.position % 16) * 8);
                    }
                }
                _ => {
                    for word in [low, high]
                        .into_iter()
                        .take(scalar.size.div_ceil(64) as usize)
                    {
                        if let Some(register) = registers.integers.get_mut(integers) {
                            *register = word;
                        }
                        integers += 1;
                    }
                }
            }
        }
        // SAFETY: only the caller's next instruction reads it.
        unsafe { (&raw mut __ucsan_registers).write(registers) };
        thread::returner().set(__ucsan_return as *const _);
        __ucsan_return as *const () as u64
    }
}

pub const EMPTY_SLOT: c::ucsan_slot = c::ucsan_slot {
    value: [0; 2],
    provenance: 0,
    label: 0,
};

pub fn slot(value: Value, provenance: u64) -> c::ucsan_slot {
    c::ucsan_slot {
        value: [value.get(), (value.bits >> 64) as u64],
        provenance,
        label: value.label,
    }
}

/// The slot of a scalar that is input.
pub fn input_slot(value: Value, class: Class) -> c::ucsan_slot {
    slot(
        value,
        if class == Class::Pointer {
            pointers::input_provenance(value).unwrap_or(0)
        } else {
            0
        },
    )
}
