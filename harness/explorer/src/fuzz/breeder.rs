//! Makes the mutants of an input that the scheduler has chosen.

use std::ops::RangeInclusive;

use libafl::Error;
use libafl::inputs::BytesInput;
use libafl::state::{HasMaxSize, HasRand};
use libafl_bolts::rands::Rand;

use super::comparisons::{Comparisons, Operands};
use super::form::Form;
use super::grammar::{self, Grammar};
use super::limits::LengthLimit;
use super::mutators::{self, Mix};
use super::owners::{Number, Owner};
use super::state::State;

/// The least number of mutants for each choice of a parent.
const BROOD: usize = 32;
/// A choice takes time in proportion to the number of parents, so with more it makes more mutants.
const PARENTS_FOR_A_MUTANT: usize = 32;
/// Single mutations find most, until a parent has had this many mutants.
const MUTANTS_WHILE_FRESH: u64 = 4096;
/// A parent's comparisons are logged again after this many mutants, and then ever less often.
const MUTANTS_BETWEEN_LOGS: u64 = 2048;
/// How often each open comparison of a parent is tried, and the most tries for all of a new parent's.
const TRIES_FOR_A_COMPARISON: usize = 3;
const MOST_REPLACEMENTS: usize = 64;
/// Of the open comparisons and of the others, a parent remembers this many.
const COMPARISONS_KEPT: usize = 64;

pub(super) struct Mutant {
    pub bytes: Vec<u8>,
    pub parent: Number,
}

pub(super) struct Breeder<'a> {
    grammar: Option<&'a dyn Grammar>,
    pub length_limit: LengthLimit,
    lengths: RangeInclusive<usize>,
    havoc: Mix,
    replacements: Mix,
    deepenings: Mix,
}

impl<'a> Breeder<'a> {
    pub fn new(form: &dyn Form, grammar: Option<&'a dyn Grammar>) -> Self {
        Self {
            grammar,
            length_limit: LengthLimit::new(),
            lengths: form.lengths(),
            havoc: form.mutations(),
            replacements: mutators::replacements(),
            deepenings: mutators::deepenings(),
        }
    }

    /// An owner's bytes, with the zeros that its missing scalars stand for.
    pub fn padded(&self, owner: &Owner) -> Vec<u8> {
        let mut bytes = owner.bytes.to_vec();
        bytes.resize(bytes.len().max(*self.lengths.start()), 0);
        bytes
    }

    /// What mutators take pieces of, for the mutants of other owners.
    pub fn material(&self, owner: &Owner) -> Vec<u8> {
        match self.grammar {
            Some(grammar) => grammar.material(&owner.bytes),
            None => owner.bytes.to_vec(),
        }
    }

    /// Sets the length limit for a parent's mutants, and returns its bytes.
    fn begin(&self, state: &mut State, number: Number) -> BytesInput {
        let parent = state.parent(number);
        let bytes = self.padded(&parent.owner);
        // It takes far longer inputs to exhaust the stack than the limit ever reaches.
        let length = parent.material_length.max(*self.lengths.start());
        let own = if parent.is_deep() { length * 2 } else { length };
        let limit = own.max(self.lengths.start() + self.length_limit.bytes());
        state.set_max_size(limit.min(*self.lengths.end()).max(length));
        bytes.into()
    }

    /// Makes mutants that each turn one open comparison, and leaves the parent some comparisons for
    /// later ones.
    pub fn replace_operands(
        &mut self,
        state: &mut State,
        parent: Number,
        comparisons: Comparisons,
        mutants: &mut Vec<Mutant>,
    ) -> Result<(), Error> {
        let Comparisons { mut open, others } = comparisons;
        let original = self.begin(state, parent);
        let count = open.numbers.len() + open.texts.len();
        let most = MOST_REPLACEMENTS + state.parent(parent).mutants.isqrt() as usize * 4;
        let tries = most.min(count * TRIES_FOR_A_COMPARISON);
        state.swap_operands(&mut open);
        for _ in 0..tries {
            mutants.extend(mutant(
                self.grammar,
                &mut self.replacements,
                state,
                parent,
                &original,
            )?);
        }
        state.swap_operands(&mut open);
        let kept = Operands {
            numbers: [open.numbers, others.numbers]
                .map(|all| sample(state, all))
                .concat(),
            texts: [open.texts, others.texts]
                .map(|all| sample(state, all))
                .concat(),
        };
        let parent = state.parent(parent);
        parent.operands = kept;
        parent.next_logging = parent.mutants * 2 + MUTANTS_BETWEEN_LOGS;
        Ok(())
    }

    /// Makes longer mutants of a parent that recurses deeply, on the way to exhausting the stack.
    pub fn deepen(
        &mut self,
        state: &mut State,
        parent: Number,
        mutants: &mut Vec<Mutant>,
    ) -> Result<(), Error> {
        const TRIES: usize = 8;
        let original = self.begin(state, parent);
        for _ in 0..TRIES {
            mutants.extend(mutant(
                self.grammar,
                &mut self.deepenings,
                state,
                parent,
                &original,
            )?);
        }
        Ok(())
    }

    /// Makes mutants by any of the form's mutations. Some are a mutation of the one before.
    pub fn havoc(
        &mut self,
        state: &mut State,
        parent: Number,
        mutants: &mut Vec<Mutant>,
    ) -> Result<(), Error> {
        let original = self.begin(state, parent);
        let mut operands = std::mem::take(&mut state.parent(parent).operands);
        state.swap_operands(&mut operands);
        let mut input = original.clone();
        let is_fresh = state.parent(parent).mutants < MUTANTS_WHILE_FRESH;
        let chance_to_go_on = if is_fresh { 0.125 } else { 0.5 };
        for _ in 0..BROOD.max(state.parents().len() / PARENTS_FOR_A_MUTANT) {
            mutate(self.grammar, &mut self.havoc, state, &mut input)?;
            let bytes = input.as_ref().clone();
            mutants.push(Mutant { bytes, parent });
            if !state.rand_mut().coinflip(chance_to_go_on) {
                input.as_mut().clone_from(original.as_ref());
            }
        }
        state.swap_operands(&mut operands);
        state.parent(parent).operands = operands;
        Ok(())
    }
}

fn mutate(
    grammar: Option<&dyn Grammar>,
    mix: &mut Mix,
    state: &mut State,
    input: &mut BytesInput,
) -> Result<bool, Error> {
    match grammar {
        Some(grammar) => grammar::mutate(grammar, mix, state, input),
        None => mix.mutate(state, input),
    }
}

fn mutant(
    grammar: Option<&dyn Grammar>,
    mix: &mut Mix,
    state: &mut State,
    parent: Number,
    original: &BytesInput,
) -> Result<Option<Mutant>, Error> {
    let mut input = original.clone();
    let has_changed = mutate(grammar, mix, state, &mut input)?;
    let bytes = input.into_inner();
    Ok(has_changed.then_some(Mutant { bytes, parent }))
}

fn sample<T>(state: &mut State, mut comparisons: Vec<T>) -> Vec<T> {
    while comparisons.len() > COMPARISONS_KEPT {
        comparisons.swap_remove(state.rand_mut().below_or_zero(comparisons.len()));
    }
    comparisons
}
