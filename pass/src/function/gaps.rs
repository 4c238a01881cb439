//! For exploration: says where a path goes through something that is not checked.

use ucsan_model::SiteKind;

use super::state::Instrumenter;
use crate::hooks::thread;
use crate::ir::Value;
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
