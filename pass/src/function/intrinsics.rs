//! The intrinsics that preparation leaves, and inline assembly.

use ucsan_model::SiteKind;
use ucsan_runtime::abi::{Access, Op};

use super::provenance::only_accessed;
use super::state::{Instrumenter, Rule};
use crate::ir::Value;

/// The size of a `va_list`, and the offsets of its two pointers.
pub const LIST_SIZE: u64 = 24;
const LIST_POINTERS: [u64; 2] = [8, 16];
/// LLVM's number for `ms_abi`, whose `va_list` is one pointer.
pub const WINDOWS_CONVENTION: u32 = 79;

impl Instrumenter<'_> {
    pub(super) fn intrinsic(&mut self, name: &str, call: Value) {
        let is_pointer = |index| call.operand(index).ty().is_pointer();
        match name {
            "memcpy" | "memcpy.inline" | "memmove" if is_pointer(0) && is_pointer(1) => {
                self.copy(call, name == "memmove")
            }
            "memset" | "memset.inline" if is_pointer(0) => self.fill(call),
            "lifetime.start" | "lifetime.end" => self.scope(call, name == "lifetime.start"),
            "stackrestore" => {
                self.unwind(call.operand(0));
                self.keep(call);
            }
            "va_start" | "va_copy" => self.start_list(call),
            "va_end" => self.keep(call),
            "trap" | "debugtrap" | "ubsantrap" if self.options.explores() => {
                self.tell_here("trap", &[]);
                self.keep(call);
            }
            "sqrt" if call.ty().has_label() && call.ty().is_traced() => {
                self.keep(call);
                self.defer(call, Rule::Unary(Op::FSqrt, call.operand(0)), self.b.i64(0));
            }
            "threadlocal.address" if self.needs_thread_object(call) => self.thread_local(call),
            _ => self.native(call),
        }
    }

    /// With the checkers alone, an access by name needs no object, since it is compared with the size.
    fn needs_thread_object(&self, address: Value) -> bool {
        let variable = address.operand(0);
        !self.options.explores()
            && variable.is_variable()
            && variable.is_emitted()
            && !variable.is_replaceable()
            && only_accessed(address).is_none()
    }

    /// Each thread makes an object of its own copy when it first takes the address.
    fn thread_local(&mut self, address: Value) {
        let (b, variable) = (self.b, address.operand(0));
        let cell = format!("ucsan.provenance.{}", variable.name());
        let known = b.variable(&cell).unwrap_or_else(|| {
            let known = b.add_variable(&cell, b.i64(0)).aligned(8);
            known.set_thread_local(true);
            known
        });
        self.keep(address);
        let name = Some(self.catalogue.sites.string(&variable.name()));
        let site = self.site(SiteKind::Variable { name });
        let size = b.i64(b.size(variable.value_type()));
        let provenance = b.provenance("thread_local", &[site, address, size, known]);
        self.shadows.insert(address, self.unlabelled(provenance));
    }

    /// A length as a 64-bit value, and its label.
    fn length(&mut self, length: Value) -> [Value; 2] {
        let (b, label) = (self.b, self.label(length));
        let (bits, wide) = (length.ty().bits(), b.bits(length, 64));
        if bits == 64 {
            return [length, label];
        }
        let packed = b.i32(ucsan_runtime::abi::pack_operation(Op::ZExt, bits, 64));
        let arguments = [packed, label, wide, b.i32(0), b.i64(0), wide];
        let label = self.unless(b.is_set(label), label, |_| b.label("operation", &arguments));
        [wide, label]
    }

    fn copy(&mut self, call: Value, may_overlap: bool) {
        let b = self.b;
        let to = call.operand(0);
        let from = call.operand(1);
        let length = self.length(call.operand(2));
        if self.options.explores() {
            let mut arguments = self.access_arguments(to);
            let source = self.shadow(from);
            arguments.extend([from, source.label, source.provenance]);
            arguments.extend(length);
            b.tell(if may_overlap { "copy" } else { "copy_apart" }, &arguments);
            self.spent.push(call);
        } else {
            self.require_initialised(call.operand(2));
            self.check_range(from, length[0], Access::Read);
            self.check_range(to, length[0], Access::Write);
            if !may_overlap {
                self.check_apart(to, from, length[0]);
            }
            self.when(self.may_copy_shadows(from, length[0]), |_| {
                b.tell("copy_shadows", &[to, from, length[0]])
            });
        }
        self.keep(call);
    }

    /// With the checkers alone: whether a range may have shadows. A short one is looked at inline.
    fn may_copy_shadows(&self, from: Value, length: Value) -> Value {
        let b = self.b;
        match length.integer() {
            _ if self.options.has_labels() => b.int(1).ones(),
            Some(length @ 0..=64) => {
                let first = b.provenance_cell(from).1;
                // Where a pointer can start, if the range itself is not aligned.
                let words = if length < 8 {
                    0
                } else {
                    (length as u64).div_ceil(8)
                };
                b.is_set((0..words).fold(b.i64(0), |any, word| {
                    b.or(any, b.load_word(b.offset(first, word * 16)))
                }))
            }
            _ => b.ult(b.i64(7), length),
        }
    }

    fn fill(&mut self, call: Value) {
        let to = call.operand(0);
        let length = self.length(call.operand(2));
        if self.options.explores() {
            let byte = call.operand(1);
            let byte = [self.b.bits(byte, 32), self.label(byte)];
            let mut arguments = self.access_arguments(to);
            arguments.extend(byte.into_iter().chain(length));
            self.b.tell("fill", &arguments);
            self.spent.push(call);
        } else {
            self.require_initialised(call.operand(2));
            self.check_range(to, length[0], Access::Write);
            self.set_initialised(to, length[0]);
        }
        self.keep(call);
    }

    /// `va_start` and `va_copy`, which write a list behind the shadows' back.
    fn start_list(&mut self, call: Value) {
        if self.function.convention() == WINDOWS_CONVENTION {
            let list = self.check(call.operand(0), 8, Access::Write);
            self.set_initialised(list, self.b.i64(8));
            self.forget_pointer(list);
            self.unchecked("a variadic argument of an `ms_abi` function");
            return self.keep(call);
        }
        if call.argument_count() == 2 {
            call.set_operand(1, self.check(call.operand(1), LIST_SIZE, Access::Read));
        }
        let list = self.check(call.operand(0), LIST_SIZE, Access::Write);
        call.set_operand(0, list);
        self.set_initialised(list, self.b.i64(LIST_SIZE));
        for offset in LIST_POINTERS {
            self.forget_pointer(self.b.offset(list, offset));
        }
        self.keep(call);
    }

    /// Assembly or an intrinsic that runs as it is. What it may have written counts as initialised.
    pub(super) fn native(&mut self, call: Value) {
        let b = self.b;
        if self.options.has_labels() && call.callee().is_assembly() {
            for (index, pointer) in output_operands(call).zip(call.arguments()) {
                if pointer.ty().is_pointer()
                    && let Some(ty) = call.parameter_type(index, "elementtype")
                    && b.size(ty) <= MAX_OPERAND
                {
                    self.set_initialised(pointer, b.i64(b.size(ty)));
                }
            }
        }
        if call
            .arguments()
            .iter()
            .any(|argument| argument.ty().is_pointer())
        {
            match call.intrinsic() {
                None => self.unchecked("the memory that inline assembly touches"),
                Some(name) if name.starts_with("x86.") || name.starts_with("masked.") => {
                    self.unchecked(&format!("the memory that llvm.{name} touches"))
                }
                Some(_) => {}
            }
        }
        self.unmodelled(call);
    }
}

/// A larger memory operand only tells the compiler that anything may change.
const MAX_OPERAND: u64 = 4096;

/// The arguments of inline assembly that are addresses which it writes to. They come first.
fn output_operands(call: Value) -> std::ops::Range<u32> {
    let constraints = call.callee().assembly().1;
    0..constraints
        .split(',')
        .filter(|constraint| constraint.starts_with("=*"))
        .count() as u32
}
