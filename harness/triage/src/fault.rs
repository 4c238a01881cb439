//! What every part of triage asks of a witness.

use ucsan_explorer::{Ending, Region, Witness};
use ucsan_runtime::abi::Code;

/// None if the program chose the code itself, by calling `exit`.
pub(crate) fn code_of(witness: &Witness) -> Option<Code> {
    match witness.ending {
        Ending::Bug | Ending::Limit => Code::from_number(witness.code),
        Ending::Returned | Ending::Exited => None,
    }
}

/// The object that the faulting pointer was derived from, if that is known.
pub(crate) fn region_of(witness: &Witness) -> Option<&Region> {
    witness.fault.as_ref()?.region.as_ref()
}
