//! Inputs with a structure that the caller of a search knows, such as programs of API calls.

use std::time::Duration;

use libafl::Error;
use libafl::inputs::BytesInput;
use libafl::state::{HasMaxSize, HasRand};
use libafl_bolts::rands::Rand;

use super::mutators::Mix;
use super::state::State;
use crate::flat::LONGEST_INPUT;

/// Mutates plain bytes, and says whether it has changed them.
pub type Edit<'a> = dyn FnMut(&mut Vec<u8>) -> bool + 'a;

/// How a run of the fast tier has failed.
#[derive(Clone, Copy, Debug)]
pub struct FastFault {
    /// It is the same whenever one fault happens.
    pub place: u64,
    pub has_exhausted_stack: bool,
}

/// Says what the bytes of a harness mean. The fast tier then leaves their structure to it.
pub trait Grammar: Sync {
    fn first_inputs(&self) -> Vec<Vec<u8>>;

    /// `donor` is another input, to take parts from. Without one, only plain data may change, by `edit`.
    fn mutate(
        &self,
        input: &[u8],
        seed: u64,
        edit: &mut Edit<'_>,
        donor: Option<&[u8]>,
    ) -> Option<Vec<u8>>;

    /// The plain data of an input, of which edits insert pieces into others.
    fn material(&self, input: &[u8]) -> Vec<u8>;

    /// Takes an input that faults, in place of the search. Many may be for one place, and only the
    /// grammar can tell which of them matter.
    fn note_fault(&self, input: &[u8], fault: FastFault, found_after: Duration);
}

/// Changes an input as its grammar allows, with `mix` for its plain data. No piece of that grows past
/// the state's limit on sizes.
pub(super) fn mutate(
    grammar: &dyn Grammar,
    mix: &mut Mix,
    state: &mut State,
    input: &mut BytesInput,
) -> Result<bool, Error> {
    const TRIES: usize = 4;
    let limit = state.max_size();
    let mut failure = None;
    for _ in 0..TRIES {
        let seed = state.rand_mut().next();
        let donor = state
            .parents()
            .get(seed as usize % state.parents().len().max(1));
        let donor = donor
            .filter(|_| mix.may_restructure)
            .map(|parent| parent.owner.bytes.clone());
        let mut edit = |bytes: &mut Vec<u8>| {
            state.set_max_size(limit.max(bytes.len()));
            let mut piece = BytesInput::new(std::mem::take(bytes));
            let outcome = mix.mutate(state, &mut piece);
            *bytes = piece.into_inner();
            outcome.unwrap_or_else(|error| failure.replace(error).is_some())
        };
        let mutant = grammar.mutate(input.as_ref(), seed, &mut edit, donor.as_deref());
        state.set_max_size(limit);
        if let Some(mutant) =
            mutant.filter(|mutant| mutant != input.as_ref() && mutant.len() <= LONGEST_INPUT)
        {
            *input = mutant.into();
            return failure.map_or(Ok(true), Err);
        }
    }
    failure.map_or(Ok(false), Err)
}
