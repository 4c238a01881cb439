//! Loads and stores, and the shadows that move with them.

use ucsan_runtime::abi::Access;

use super::state::Instrumenter;
use crate::hooks::{thread, width};
use crate::ir::{Opcode, Type, Value};

impl Instrumenter<'_> {
    /// Whether one hook does all for an access of this type.
    fn is_simple(&self, ty: Type) -> bool {
        self.options.explores() && (1..=64).contains(&ty.bits())
    }

    /// Calls that hook, and returns the address at which to make the access.
    fn simple_access(&mut self, hook: &str, pointer: Value, ty: Type, stored: &[Value]) -> Value {
        let b = self.b;
        self.note_if_under_aligned(pointer);
        let mut arguments = self.access_arguments(pointer);
        let must_align = self.checks_undefined && self.current.alignment() >= ty.bits() / 8;
        let aligned = if must_align { "_aligned" } else { "" };
        let hook = match ty.bits() {
            _ if ty.is_pointer() => format!("{hook}{aligned}_pointer"),
            8 => format!("{hook}_8"),
            bits @ (16 | 32 | 64) => format!("{hook}{aligned}_{bits}"),
            bits => {
                arguments.push(b.i32(bits));
                hook.to_owned()
            }
        };
        arguments.extend(stored);
        b.ask(&hook, b.pointer(), &arguments)
    }

    /// An integer as wide as the states of a scalar.
    fn states_type(&self, ty: Type) -> Type {
        self.b.int(ty.bits().next_multiple_of(8))
    }

    fn has_states(&self, address: Value, ty: Type) -> Value {
        let states = self.b.load(self.states_type(ty), self.b.states(address));
        self.b.is_set(states.aligned(1))
    }

    fn clear_states(&self, address: Value, ty: Type) {
        let plain = self.states_type(ty).zero();
        self.b.store(plain, self.b.states(address)).aligned(1);
    }

    pub(super) fn load(&mut self, load: Value) {
        let (b, ty, pointer) = (self.b, load.ty(), load.operand(0));
        if !pointer.ty().is_pointer() {
            return self.unmodelled(load);
        }
        let leaves = b.leaves(ty);
        let mut shadows = vec![self.no_shadow(); leaves.len()];
        let address;
        if self.is_simple(ty) {
            address = self.simple_access("load", pointer, ty, &[]);
            shadows[0].label = b.load(b.int(32), thread!(b, loaded));
        } else {
            address = self.check(pointer, b.stored_size(ty), Access::Read);
            self.check_aligned(load, pointer, ty, Access::Read);
            for (leaf, shadow) in leaves.iter().zip(&mut shadows) {
                shadow.label = self.label_at(b.offset(address, leaf.offset), leaf.ty);
            }
        }
        load.set_operand(0, address);
        self.keep(load);
        if let [shadow] = shadows[..] {
            self.note_if_bool(load, shadow.label);
        }
        // Another thread may be between writing an atomic and writing its shadow.
        let is_shadowed = self.options.explores() || !load.is_atomic();
        for (leaf, shadow) in leaves.iter().zip(&mut shadows) {
            if is_shadowed && leaf.ty.has_provenance() {
                let at = b.offset(address, leaf.offset);
                shadow.provenance = self.provenance_at(at, b.leaf(load, leaf));
            }
        }
        self.shadows.insert(load, shadows);
    }

    /// The label of a scalar in memory that has been checked.
    fn label_at(&mut self, address: Value, ty: Type) -> Value {
        let b = self.b;
        if self.options.has_labels() && ty.has_label() {
            return self.unless(self.has_states(address, ty), b.i32(0), |_| {
                b.label("label_at", &[address, b.i32(width(ty))])
            });
        }
        if self.options.explores() {
            let words = (0..u64::from(ty.bits() / 64))
                .map(|word| self.label_at(b.offset(address, word * 8), b.int(64)));
            let labels = words.collect();
            self.lose(labels, || format!("a {}-bit number", ty.bits()));
        }
        b.i32(0)
    }

    fn provenance_at(&self, address: Value, value: Value) -> Value {
        let b = self.b;
        let (last, provenance) = b.provenance_cell(address);
        let is_current = b.eq(b.load_word(last), b.bits(value, 64));
        b.select(is_current, b.load_word(provenance), b.i64(0))
    }

    pub(super) fn store(&mut self, store: Value) {
        let (b, value, pointer) = (self.b, store.operand(0), store.operand(1));
        if !pointer.ty().is_pointer() {
            return self.unmodelled(store);
        }
        let (ty, shadows, leaves) = (value.ty(), self.shadows(value), b.leaves(value.ty()));
        let address = if self.is_simple(ty) {
            self.simple_access("store", pointer, ty, &[shadows[0].label, b.bits(value, 64)])
        } else {
            let address = self.check(pointer, b.stored_size(ty), Access::Write);
            self.check_aligned(store, pointer, ty, Access::Write);
            if self.options.has_labels() {
                for (leaf, shadow) in leaves.iter().zip(&shadows) {
                    let at = b.offset(address, leaf.offset);
                    self.set_label_at(at, b.leaf(value, leaf), shadow.label);
                }
            }
            address
        };
        let scalars = leaves.iter().zip(shadows);
        for (leaf, shadow) in scalars.filter(|(leaf, _)| leaf.ty.has_provenance()) {
            let at = b.offset(address, leaf.offset);
            if store.is_atomic() && !self.options.explores() {
                self.forget_pointer(at);
            } else {
                self.set_provenance_at(at, b.leaf(value, leaf), shadow.provenance);
            }
        }
        store.set_operand(1, address);
        self.keep(store);
    }

    fn set_label_at(&self, address: Value, value: Value, label: Value) {
        let (b, ty) = (self.b, value.ty());
        if !ty.has_label() {
            self.set_initialised(address, b.i64(b.stored_size(ty)));
        } else if label.is_zero() {
            self.clear_states(address, ty);
        } else {
            let detour = b.detour(b.is_set(label));
            let bits = b.bits(value, 64);
            b.tell("set_label", &[address, b.i32(width(ty)), label, bits]);
            let detour = detour.otherwise();
            self.clear_states(address, ty);
            detour.join();
        }
    }

    fn set_provenance_at(&mut self, address: Value, value: Value, provenance: Value) {
        let b = self.b;
        let write = |_: &mut Self| {
            let cell = b.provenance_cell(address);
            b.store(b.bits(value, 64), cell.0);
            b.store(provenance, cell.1);
        };
        // Most integers are no pointers, and the shadow's pages stay untouched for them.
        if value.ty().is_pointer() {
            write(self)
        } else {
            self.when(b.is_set(self.at_least(provenance)), write)
        }
    }

    /// A value that is set whenever a provenance is, and is quicker to find.
    fn at_least(&self, provenance: Value) -> Value {
        if self.options.is_tuned()
            && provenance.is(Opcode::LLVMSelect)
            && provenance.operand(2).is_zero()
        {
            self.at_least(provenance.operand(1))
        } else {
            provenance
        }
    }

    /// Says that the pointer at an address is of unknown origin.
    pub(super) fn forget_pointer(&self, address: Value) {
        self.b
            .store(self.b.i64(0), self.b.provenance_cell(address).1);
    }

    /// Says that native code has written memory that has been checked.
    pub(super) fn set_initialised(&self, address: Value, length: Value) {
        if self.options.has_labels() {
            self.b
                .tell("set_initialised", &[address, length, self.b.i32(1)]);
        }
    }

    /// With the checkers alone; for exploration these have become loads and stores.
    pub(super) fn atomic(&mut self, instruction: Value) {
        let (pointer, ty) = (instruction.operand(0), instruction.operand(1).ty());
        if pointer.ty().is_pointer() {
            let length = self.b.stored_size(ty);
            self.check(pointer, length, Access::Write);
            self.set_initialised(pointer, self.b.i64(length));
            if ty.is_pointer() {
                self.forget_pointer(pointer);
            }
        }
        self.keep(instruction);
    }
}
