//! The mutations of a string of bytes: LibAFL's, and the few that it lacks.

use std::borrow::Cow;
use std::ops::Range;

use libafl::corpus::CorpusId;
use libafl::inputs::BytesInput;
use libafl::mutators::*;
use libafl::observers::{CmpValues, CmpValuesMetadata};
use libafl::state::{HasMaxSize, HasRand};
use libafl::{Error, HasMetadata};
use libafl_bolts::Named;
use libafl_bolts::rands::Rand;
use memchr::memmem;

use super::comparisons::Texts;
use super::state::State;

/// Mutations, of which each call makes one.
#[derive(Default)]
pub(super) struct Mix {
    mutators: Vec<Box<dyn Mutator<BytesInput, State>>>,
    /// The index of each mutator, as many times as its weight.
    lots: Vec<usize>,
    /// Whether a grammar may change an input's structure in place of one of these.
    pub may_restructure: bool,
}

impl Mix {
    fn with(mut self, weight: usize, mutator: impl Mutator<BytesInput, State> + 'static) -> Self {
        self.lots.extend(vec![self.mutators.len(); weight]);
        self.mutators.push(Box::new(mutator));
        self
    }

    /// Says whether one of a few tries has changed the input.
    pub fn mutate(&mut self, state: &mut State, input: &mut BytesInput) -> Result<bool, Error> {
        const TRIES: usize = 8;
        for _ in 0..TRIES {
            let lot = self.lots[below(state, self.lots.len())];
            if self.mutators[lot].mutate(state, input)? == MutationResult::Mutated {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// All that is tried on bytes.
pub(super) fn havoc() -> Mix {
    let mix = Mix {
        may_restructure: true,
        ..Mix::default()
    };
    mix.with(6, BitFlipMutator::new())
        .with(6, ByteRandMutator::new())
        .with(2, ByteAddMutator::new())
        .with(1, ByteIncMutator::new())
        .with(1, ByteDecMutator::new())
        .with(1, WordAddMutator::new())
        .with(1, DwordAddMutator::new())
        .with(1, QwordAddMutator::new())
        .with(2, ByteInterestingMutator::new())
        .with(1, WordInterestingMutator::new())
        .with(1, DwordInterestingMutator::new())
        .with(4, BytesDeleteMutator::new())
        .with(1, BytesExpandMutator::new())
        .with(1, BytesInsertMutator::new())
        .with(2, BytesRandInsertMutator::new())
        .with(1, BytesSetMutator::new())
        .with(1, BytesRandSetMutator::new())
        .with(3, BytesCopyMutator::new())
        .with(4, BytesInsertCopyMutator::new())
        .with(1, BytesSwapMutator::new())
        .with(6, CrossoverInsertMutator::new())
        .with(4, CrossoverReplaceMutator::new())
        .with(2, SpliceMutator::new())
        .with(4, TokenInsert::new())
        .with(2, TokenReplace::new())
        .with(4, I2SRandReplace::new())
        .with(4, Edit(insert_operand))
        .with(3, Edit(replace_text))
        .with(4, Edit(insert_byte))
        .with(3, Edit(delete_few))
        .with(3, Edit(truncate))
        .with(2, Edit(repeat))
}

/// Input-to-state replacement alone: it writes one operand of a comparison where the other is.
pub(super) fn replacements() -> Mix {
    Mix::default()
        .with(3, I2SRandReplace::new())
        .with(1, Edit(insert_operand))
        .with(1, Edit(replace_text))
}

/// What makes a recursion go deeper.
pub(super) fn deepenings() -> Mix {
    Mix::default().with(1, Edit(fill))
}

/// A mutation that keeps nothing between calls. It gives nothing if it does not apply.
struct Edit(fn(&mut State, &mut Vec<u8>) -> Option<()>);

impl Named for Edit {
    fn name(&self) -> &Cow<'static, str> {
        &Cow::Borrowed("Edit")
    }
}

impl Mutator<BytesInput, State> for Edit {
    fn mutate(
        &mut self,
        state: &mut State,
        input: &mut BytesInput,
    ) -> Result<MutationResult, Error> {
        Ok(match self.0(state, input.as_mut()) {
            Some(()) => MutationResult::Mutated,
            None => MutationResult::Skipped,
        })
    }

    fn post_exec(&mut self, _: &mut State, _: Option<CorpusId>) -> Result<(), Error> {
        Ok(())
    }
}

fn below(state: &mut State, bound: usize) -> usize {
    state.rand_mut().below_or_zero(bound)
}

/// Up to `longest` bytes of an input, if it has any.
fn some_range(state: &mut State, bytes: &[u8], longest: usize) -> Option<Range<usize>> {
    let start = below(state, bytes.len());
    let end = bytes.len().min(start + 1 + below(state, longest));
    (start < end).then_some(start..end)
}

fn replace(state: &State, bytes: &mut Vec<u8>, range: Range<usize>, new: &[u8]) -> Option<()> {
    let fits = bytes.len() - range.len() + new.len() <= state.max_size();
    fits.then(|| drop(bytes.splice(range, new.iter().copied())))
}

/// LibAFL inserts runs of up to 16 bytes, which seldom leave text valid.
fn insert_byte(state: &mut State, bytes: &mut Vec<u8>) -> Option<()> {
    let at = below(state, bytes.len() + 1);
    let byte = state.rand_mut().next() as u8;
    replace(state, bytes, at..at, &[byte])
}

/// LibAFL deletes ranges of any length, and nothing from the shortest inputs.
fn delete_few(state: &mut State, bytes: &mut Vec<u8>) -> Option<()> {
    let range = some_range(state, bytes, 3)?;
    replace(state, bytes, range, &[])
}

/// A parser that forgets to test for the end does so at one point of its input, with no branch to
/// lead there. That point is most often near the end of what has covered the code.
fn truncate(state: &mut State, bytes: &mut Vec<u8>) -> Option<()> {
    let most = if state.rand_mut().coinflip(0.5) {
        4
    } else {
        bytes.len()
    };
    let length = bytes.len().checked_sub(1 + below(state, most))?;
    bytes.truncate(length);
    Some(())
}

/// Makes copies of a piece, for long lists and deep nesting.
fn repeat(state: &mut State, bytes: &mut Vec<u8>) -> Option<()> {
    let room = state.max_size().checked_sub(bytes.len())?;
    let halvings = below(state, room.checked_ilog2()? as usize + 1);
    repeat_within(state, bytes, room >> halvings)
}

/// Makes as many copies of a piece as the length limit allows.
fn fill(state: &mut State, bytes: &mut Vec<u8>) -> Option<()> {
    repeat_within(state, bytes, state.max_size().checked_sub(bytes.len())?)
}

fn repeat_within(state: &mut State, bytes: &mut Vec<u8>, room: usize) -> Option<()> {
    let longest = 1 << below(state, 6);
    let piece = some_range(state, bytes, longest.min(room))?;
    let copies = bytes[piece.clone()].repeat(room / piece.len());
    if copies.is_empty() {
        return None;
    }
    replace(state, bytes, piece.end..piece.end, &copies)
}

/// Where `found` is in an input, looking from `from` on and then from the start.
fn find(bytes: &[u8], from: usize, found: &[u8]) -> Option<usize> {
    let later = memmem::find(&bytes[from..], found).map(|at| from + at);
    later.or_else(|| memmem::find(bytes, found))
}

/// Inserts the byte that a comparison wanted in front of the one that it found.
fn insert_operand(state: &mut State, bytes: &mut Vec<u8>) -> Option<()> {
    let count = state.metadata_map().get::<CmpValuesMetadata>()?.len();
    let index = below(state, count);
    let numbers = state.metadata_map().get::<CmpValuesMetadata>()?;
    let &CmpValues::U8((wanted, found, _)) = numbers.get(index)? else {
        return None;
    };
    let from = below(state, bytes.len() + 1);
    let at = find(bytes, from, &[found]).unwrap_or(from);
    replace(state, bytes, at..at, &[wanted])
}

/// Writes the text that a comparison wanted in place of what it found, or now and then in front.
fn replace_text(state: &mut State, bytes: &mut Vec<u8>) -> Option<()> {
    let index = below(state, state.texts.len());
    let from = below(state, bytes.len() + 1);
    let keeps_found = state.rand_mut().coinflip(0.25);
    let Texts { wanted, found } = state.texts.get(index)?;
    let at = find(bytes, from, found)?;
    let end = if keeps_found { at } else { at + found.len() };
    replace(state, bytes, at..end, wanted)
}
