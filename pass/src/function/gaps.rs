//! For exploration: says where a path goes through something that is not checked.

use ucsan_model::SiteKind;
use ucsan_runtime::abi::layout::UNDEFINED;

use super::state::Instrumenter;
use crate::hooks::thread;
use crate::ir::{Opcode, Value};
use crate::{prepare, rust};

impl Instrumenter<'_> {
    /// `what` is the subject of "is not checked".
    pub(super) fn unchecked(&mut self, what: &str) {
        if self.options.explores() {
            let what = self.catalogue.sites.string(what);
            let site = self.site(SiteKind::Unmodelled { what });
            self.b.tell("unchecked", &[site]);
        }
    }

    /// Clang loads a `bool` as a byte, and truncates that.
    pub(super) fn note_if_bool(&mut self, load: Value, label: Value) {
        let b = self.b;
        let truncates = |user: Value| user.is(Opcode::LLVMTrunc) && user.ty() == b.int(1);
        if self.checks_undefined && load.ty() == b.int(8) && load.users().any(truncates) {
            let byte = b.bits(load, 32);
            self.when(b.or(b.is_set(label), b.ult(b.i32(1), byte)), |this| {
                this.tell_here("bool", &[label, byte])
            });
        }
    }

    /// An access to the first field of a struct has the alignment of the whole struct.
    pub(super) fn note_if_under_aligned(&mut self, address: Value) {
        let (b, alignment) = (self.b, u64::from(self.current.alignment()));
        let base = prepare::origin(address);
        if self.checks_undefined
            && alignment >= 16
            && !base.is_global()
            && !base.is(Opcode::LLVMAlloca)
        {
            let provenance = self.provenance(address);
            let excess = b.and(b.bits(address, 64), b.i64(alignment - 1));
            self.when(b.is_set(excess), |this| {
                this.tell_here("under_aligned", &[provenance])
            });
        }
    }

    /// For a call whose callee is of another type, or whose argument is uninitialised.
    pub(super) fn note_if_misused(&mut self, call: Value, site: Value) {
        if !self.checks_undefined {
            return;
        }
        let b = self.b;
        if may_mistake_type(call) {
            let type_hash = b.i64(call.called_type().fingerprint());
            b.tell("indirect_call", &[site, call.callee(), type_hash]);
        }
        let mut is_undefined = b.int(1).zero();
        for argument in call.arguments() {
            if let [shadow] = self.shadows(argument)[..]
                && !shadow.label.is_zero()
            {
                is_undefined = b.or(is_undefined, b.eq(shadow.label, b.i32(UNDEFINED)));
            }
        }
        self.when(is_undefined, |_| b.tell("uninitialised_argument", &[site]));
    }

    /// Whether no explored function has called this one.
    pub(super) fn is_entry(&self) -> Value {
        let b = self.b;
        b.eq(b.load_word(thread!(b, depth)), b.i64(1))
    }

    /// Clang's optimiser deletes accesses that it can show to be undefined. Rust has checks of its own
    /// put in before it is optimised.
    pub(super) fn note_if_optimised(&mut self) {
        let function = self.function;
        if self.options.explores()
            && function.scope().is_some()
            && prepare::is_optimised(function)
            && !rust::is_rust(function)
        {
            self.when(self.is_entry(), |this| {
                this.unchecked("what clang's -O has removed")
            });
        }
    }
}

/// Whether a call may pass or expect what its callee does not. One with no prototype is variadic in the IR.
fn may_mistake_type(call: Value) -> bool {
    let (callee, ty) = (call.callee(), call.called_type());
    !ty.is_variadic() && (!callee.is_global() || callee.is_function() && callee.value_type() != ty)
}
