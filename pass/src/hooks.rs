//! The runtime as instrumented code sees it: its hooks, its thread block and its shadows.

use std::mem::offset_of;

use ucsan_runtime::abi::layout::{PLACES, PROVENANCES, SHADOW_MASK, STATES};
use ucsan_runtime::abi::{POINTER_WIDTH, c};

use crate::ir::{Builder, Type, Value};
use crate::options::Options;

/// The address of a field of `ucsan_thread`.
macro_rules! thread {
    ($hooks:expr, $field:ident) => {
        $hooks.thread(std::mem::offset_of!(
            ucsan_runtime::abi::c::ucsan_thread,
            $field
        ))
    };
}
pub(crate) use thread;

const NO_RETURN: &[&str] = &[
    "bad_access",
    "bad_division",
    "overlap",
    "misaligned",
    "unreachable",
    "trap",
];

#[derive(Clone, Copy)]
pub struct Hooks {
    pub builder: Builder,
    thread: Value,
    explores: bool,
}

/// The addresses of a `ucsan_slot`'s fields.
pub struct Slot {
    pub value: Value,
    pub provenance: Value,
    pub label: Value,
}

impl std::ops::Deref for Hooks {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl Hooks {
    pub fn new(builder: Builder, options: &Options) -> Self {
        let ty = builder.int(8).array(size_of::<c::ucsan_thread>() as u64);
        let thread = builder.declare_variable("__ucsan_thread", ty).aligned(8);
        thread.set_thread_local(!options.explores());
        if options.has_fixed_address() {
            thread.set_dso_local();
        }
        Self {
            builder,
            thread,
            explores: options.explores(),
        }
    }

    /// Calls `__ucsan_NAME`, which `hooks.h` declares. An `address_t` may be given as a pointer.
    pub fn ask(self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let call = self.call_named(&format!("__ucsan_{name}"), result, arguments);
        let hook = call.callee();
        if hook.users().nth(1).is_none() {
            hook.add_attribute("nounwind");
            if NO_RETURN.contains(&name) {
                hook.add_attribute("noreturn");
                hook.add_attribute("cold");
            }
            if self.explores {
                hook.set_dso_local();
            }
        }
        call
    }

    /// Calls a hook that returns nothing.
    pub fn tell(self, name: &str, arguments: &[Value]) {
        self.ask(name, self.void(), arguments);
    }

    /// Calls a hook that returns a label.
    pub fn label(self, name: &str, arguments: &[Value]) -> Value {
        self.ask(name, self.int(32), arguments)
    }

    /// Calls a hook that returns a provenance.
    pub fn provenance(self, name: &str, arguments: &[Value]) -> Value {
        self.ask(name, self.int(64), arguments)
    }

    pub fn thread(self, offset: usize) -> Value {
        self.offset(self.thread, offset as u64)
    }

    pub fn argument(self, index: usize) -> Option<Slot> {
        (index < c::UCSAN_ARGUMENTS as usize)
            .then(|| self.slot(offset_of!(c::ucsan_thread, arguments), index))
    }

    pub fn result(self, index: usize) -> Option<Slot> {
        (index < c::UCSAN_RESULTS as usize)
            .then(|| self.slot(offset_of!(c::ucsan_thread, results), index))
    }

    fn slot(self, array: usize, index: usize) -> Slot {
        let field = |offset| self.thread(array + index * size_of::<c::ucsan_slot>() + offset);
        Slot {
            value: field(offset_of!(c::ucsan_slot, value)),
            provenance: field(offset_of!(c::ucsan_slot, provenance)),
            label: field(offset_of!(c::ucsan_slot, label)),
        }
    }

    /// Writes a scalar to a slot.
    pub fn store_value(self, value: Value, slot: &Slot) {
        let bits = match value.ty().bits() {
            0 => self.i64(0),
            64 => value,
            1..64 => self.bits(value, 64),
            _ => self.bits(value, 128),
        };
        self.store(bits, slot.value).aligned(8);
    }

    fn region(self, start: u64, offset: Value) -> Value {
        self.reinterpret(self.add(offset, self.i64(start)), self.pointer())
    }

    /// The address of the state of the byte at `address`.
    pub fn states(self, address: Value) -> Value {
        let index = self.and(self.bits(address, 64), self.i64(SHADOW_MASK));
        self.region(STATES, index)
    }

    /// The addresses of the last pointer stored at `address`, and of its provenance.
    pub fn provenance_cell(self, address: Value) -> (Value, Value) {
        // The fields of a struct share the computation, since their cells lie in the same order.
        let (base, offset) = match self.base_and_offset(address) {
            (base, offset @ 0..0x1_0000) if offset % 8 == 0 && !self.explores => (base, offset),
            _ => (address, 0),
        };
        let word = self.and(self.bits(base, 64), self.i64(SHADOW_MASK & !7));
        let first = self.region(PROVENANCES, self.shl(word, self.i64(1)));
        let cell = self.offset(first, offset as u64 * 2);
        (cell, self.offset(cell, 8))
    }

    /// The address of a provenance's `ucsan_places`.
    pub fn places(self, provenance: Value) -> Value {
        self.region(PLACES, self.bits(self.bits(provenance, 32), 64))
    }
}

/// The width of a scalar, as the hooks take it.
pub fn width(ty: Type) -> u32 {
    if ty.is_pointer() {
        64 | POINTER_WIDTH
    } else {
        ty.bits()
    }
}
