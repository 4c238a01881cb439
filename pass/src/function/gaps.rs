//! For exploration: says where a path goes through something that is not checked.

use ucsan_model::SiteKind;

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
