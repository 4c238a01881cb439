//! Applies each rule that bears on the kind of fault.

use ucsan_model::AssumptionKind::Precondition;
use ucsan_model::{Finding, Language};
use ucsan_runtime::abi::Code;

use super::facts::Beliefs;
use crate::codebase::Codebase;
use crate::fault::code_of;
use crate::scale::Grading;

impl Beliefs<'_> {
    pub fn grade(&self, finding: &mut Finding, codebase: &Codebase) {
        let outermost = self.witness.stack.last();
        let unit = outermost.and_then(|site| self.view.program.unit(site.unit()));
        if unit.is_some_and(|unit| unit.language == Language::Rust) {
            return;
        }
        let code = code_of(self.witness);
        let is_wild = matches!(code, Some(Code::NullDereference | Code::Signal));
        if is_wild && let Some((pointer, length)) = self.null_buffer() {
            let text = format!("`{pointer}` can be null although `{length}` is not 0");
            finding.assume(Precondition, text);
        }
        if is_wild && self.entry().is_some_and(|entry| entry.variadic) {
            let text = "a caller passes nothing for `...`, whatever the other arguments ask for";
            finding.assume(Precondition, text);
        }
        let mut deciding: Vec<usize> = self.needed.keys().copied().collect();
        match code {
            Some(Code::Abort) if self.is_precondition() => {
                finding.assume(
                    Precondition,
                    "a caller breaks what the assertion requires of it",
                );
            }
            Some(Code::NullDereference) => deciding = self.beside_the_null_test(finding),
            Some(Code::OutOfBounds) if self.is_near_miss() || self.is_wrapped_size() => {
                finding.evident = true;
                return self.grade_standard(finding, &self.decisive());
            }
            Some(Code::OutOfBounds | Code::DivisionByZero | Code::DivisionOverflow) => {
                deciding = self.decisive();
            }
            _ => {}
        }
        finding.evident =
            self.is_led_by_data() || self.region().is_some_and(|region| !region.freed.is_empty());
        if let Some(text) = self.inner_pointer() {
            finding.assume(Precondition, text);
        }
        self.grade_state(finding, &deciding, codebase);
        self.grade_standard(finding, &deciding);
    }
}
