//! The arguments and results of a call that the runtime answers itself.

use super::expr::Value;
use super::locate::Pointer;
use super::{inputs, pointers};
use crate::abi::{Action, Class, POINTER_WIDTH, Scalar, c, mask, option};
use crate::objects::Object;
use crate::signature::Signature;
use crate::{compute, fault, thread, undefined};

/// What `__ucsan_return` loads into the registers that hold results.
#[derive(Default)]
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

const LEFT_OUT: Scalar = Scalar {
    class: Class::Integer,
    position: 0,
    offset: 0,
    size: 64,
};

/// A result, with its provenance.
pub type Answer = (Value, u64);

pub const ZERO: Answer = (Value::word(0), 0);

pub fn start_of(object: Object) -> Answer {
    (Value::word(object.base()), object.provenance())
}

impl Call {
    /// An argument that the caller left out is a concrete zero.
    pub fn argument(self, index: usize) -> (Scalar, c::ucsan_slot) {
        let index = self.order.map_or(index, |order| {
            order.get(index).map_or(usize::MAX, |&from| from.into())
        });
        match self.signature.arguments().nth(index) {
            Some(scalar) => (scalar, thread::arguments()[index].get()),
            None => (LEFT_OUT, c::ucsan_slot::default()),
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
        let label = undefined::used(self.site, slot.label);
        let (value, _) = compute::operand(label, slot.value[0].into(), width);
        value.resize(64)
    }

    /// Reports a first argument that is wholly uninitialised, and for a model a second. A later one may
    /// be part of a struct, or be passed for form's sake, as the mode of `open` is.
    pub fn use_first_arguments(self, action: Action) {
        // A function of libm such as `pow` uses all of its arguments.
        let has_pointers = self.pointers().next().is_some();
        let count = match action {
            Action::Model => 2,
            Action::Pure if !has_pointers => 3,
            _ => 1,
        };
        for (scalar, slot) in self
            .signature
            .arguments()
            .zip(thread::arguments())
            .take(count)
        {
            if is_uninitialised(scalar, slot.get()) {
                fault::uninitialised(self.site);
            }
        }
    }

    /// Whether an argument that is no pointer is wholly uninitialised.
    pub fn has_uninitialised_number(self) -> bool {
        let mut arguments = self.signature.arguments().zip(thread::arguments());
        arguments.any(|(scalar, slot)| {
            matches!(scalar.class, Class::Integer | Class::Vector)
                && is_uninitialised(scalar, slot.get())
        })
    }

    /// The pointer arguments, with their indices.
    pub fn pointers(self) -> impl Iterator<Item = (u32, Pointer)> {
        let unordered = Self {
            order: None,
            ..self
        };
        (0..)
            .zip(self.signature.arguments())
            .filter(|(_, scalar)| scalar.class == Class::Pointer)
            .map(move |(index, _)| (index, unordered.pointer(index as usize)))
    }

    /// Makes the first result this value, and any others zero.
    pub fn answer(self, value: Value, provenance: u64) {
        for (index, scalar) in self.signature.results().enumerate() {
            let result = match index {
                0 => slot(value.resize(scalar.size.clamp(1, 128)), provenance),
                _ => c::ucsan_slot::default(),
            };
            thread::results()[index].set(result);
        }
    }

    /// Loads the thread's results into registers, and gives the function that returns those.
    pub fn finish(self) -> u64 {
        let mut registers = Registers::default();
        let (mut integers, mut vectors) = (0, 0);
        // A function that builds its result in memory returns that address.
        if self.signature.result_address().is_some() {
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
                    let words = scalar.size.div_ceil(64) as usize;
                    for word in [low, high].into_iter().take(words) {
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

/// Whether no bit of an argument is initialised, and that is checked.
fn is_uninitialised(scalar: Scalar, slot: c::ucsan_slot) -> bool {
    let all = mask(scalar.size.clamp(1, 128));
    undefined::split(slot.label).1 & all == all && fault::reports(option::UNINITIALISED)
}

pub fn slot(value: Value, provenance: u64) -> c::ucsan_slot {
    c::ucsan_slot {
        value: [value.get(), (value.bits >> 64) as u64],
        provenance,
        label: value.label,
    }
}

/// The slot of a scalar that the program receives from an input record.
pub fn input_slot(record: u32, scalar: Scalar) -> c::ucsan_slot {
    let value = inputs::receive(record, scalar.offset.into(), scalar.size.clamp(1, 128));
    match scalar.class {
        Class::Pointer => slot(value, pointers::input_provenance(value).unwrap_or(0)),
        _ => slot(value, 0),
    }
}
