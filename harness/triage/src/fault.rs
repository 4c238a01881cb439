//! What every part of triage asks of a witness.

use itertools::Itertools;
use ucsan_explorer::{Ending, Region, Storage, Witness};
use ucsan_runtime::abi::Code;

/// There is none if the program chose the code itself, by calling `exit`.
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

/// The index of the input object that the faulting pointer was derived from.
pub(crate) fn faulting_object(witness: &Witness) -> Option<usize> {
    match region_of(witness)?.storage {
        Storage::Input(index) if index < witness.input.objects.len() => Some(index),
        _ => None,
    }
}

/// The indices of the conditions that are branches of the code, and not checks.
pub(crate) fn branches(witness: &Witness) -> Vec<usize> {
    let conditions = witness.conditions.iter();
    conditions.positions(|test| test.taken.is_some()).collect()
}
