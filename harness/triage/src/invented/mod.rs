//! What the input of a search from one function has that no caller is known to provide.
//!
//! These are facts about that input alone. Whether callers can really lead to a fault is for programs
//! of public calls to show, in `calls`.

mod arguments;
mod facts;
mod standard;
mod state;

use ucsan_model::{Finding, Language};
use ucsan_runtime::abi::Code;

use crate::fault::code_of;
pub(crate) use facts::Facts;

impl Facts<'_> {
    /// Adds to a finding in C or C++ what it assumes of its arguments, and of the state behind them.
    pub fn grade(&self, finding: &mut Finding) {
        let outermost = self.witness.stack.last();
        let unit = outermost.and_then(|site| self.view.program.unit(site.unit()));
        if unit.is_some_and(|unit| unit.language == Language::Rust) {
            return;
        }
        let deciding = match code_of(self.witness) {
            Some(Code::NullDereference) => self.beside_the_null_test(finding),
            Some(Code::OutOfBounds | Code::DivisionByZero | Code::DivisionOverflow) => {
                self.decisive()
            }
            _ => self.needed.keys().copied().collect(),
        };
        finding.evident =
            self.is_led_by_data() || self.region().is_some_and(|region| !region.freed.is_empty());
        self.grade_arguments(finding, &deciding);
        self.grade_state(finding, &deciding);
        self.grade_standard(finding, &deciding);
    }
}
