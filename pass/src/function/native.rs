//! With the checkers alone: what is made good after a call that went to uninstrumented code.

use super::state::Instrumenter;
use crate::hooks::thread;
use crate::ir::Value;

impl Instrumenter<'_> {
    pub(super) fn after_native_call(&mut self, call: Value) {
        let b = self.b;
        let is_literal = |pointer: Value| {
            let base = b.base_and_offset(pointer).0;
            base.is_variable() && base.is_read_only()
        };
        let pointers: Vec<_> = (call.arguments().into_iter())
            .filter(|&argument| argument.ty().is_pointer() && !is_literal(argument))
            .map(|pointer| (pointer, self.provenance(pointer)))
            .filter(|(_, provenance)| !provenance.is_zero())
            .collect();
        let has_result = call.ty().is_pointer() && self.shadows.contains_key(&call);
        if pointers.is_empty() && !has_result || call.has_attribute("noreturn") {
            return;
        }
        let is_native = b.ne(b.load(b.pointer(), thread!(b, returner)), call.callee());
        let usual = if has_result {
            self.provenance(call)
        } else {
            b.i64(0)
        };
        let provenance = self.unless(is_native, usual, |this| {
            let result = if has_result { call } else { b.pointer().zero() };
            let mut found = usual;
            if has_result {
                found = b.provenance("native_result", &[call]);
            }
            for (pointer, provenance) in pointers {
                this.require_initialised(pointer);
                found = b.provenance("native_argument", &[pointer, provenance, result, found]);
            }
            found
        });
        if has_result {
            self.shadows
                .entry(call)
                .and_modify(|shadows| shadows[0].provenance = provenance);
        }
    }

    /// Whether a caller may need to learn that this function is instrumented, whatever its result.
    pub(super) fn must_identify_itself(&self) -> bool {
        let function = self.function;
        let is_pointer = |parameter: &Value| parameter.ty().is_pointer();
        !self.options.explores()
            && (function.value_type().is_variadic() || function.parameters().iter().any(is_pointer))
            && self.frame.is_exposed
    }
}
