//! The functions that make a program a harness for libFuzzer or AFL++.

use crate::caller::PROGRAM_ENTRY;
use crate::ids::FunctionId;
use crate::program::Program;

/// The entry of a harness.
pub const HARNESS: &str = "LLVMFuzzerTestOneInput";
/// A harness may define this, to have it called before any input.
pub const HARNESS_INITIALISER: &str = "LLVMFuzzerInitialize";

impl Program {
    /// Whether an entry is that of a harness or a driver, and takes a buffer and its size as one must.
    pub fn is_harness(&self, entry: FunctionId) -> bool {
        let takes_two = self
            .body(entry)
            .is_some_and(|body| body.arguments.len() == 2);
        takes_two && [HARNESS, PROGRAM_ENTRY].contains(&self.symbol(entry))
    }

    /// The function to call before an entry, if that is a harness which has one.
    pub fn harness_initialiser(&self, entry: FunctionId) -> Option<FunctionId> {
        let initialiser = self.definition_of(HARNESS_INITIALISER)?;
        (self.is_harness(entry) && self.symbol(entry) == HARNESS).then_some(initialiser)
    }
}
