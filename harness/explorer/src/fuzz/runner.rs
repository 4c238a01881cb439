//! Runs batches of inputs in one executable of the fast tier.
//!
//! The program under test can write anywhere in the shared memory. So all that is read back is
//! checked, and a server whose memory looks damaged is replaced.

use std::path::Path;
use std::time::Duration;

use memmap2::MmapMut;
use ucsan_runtime::abi::c::{self, ucsan_fast_shared as Shared};
use ucsan_runtime::abi::mix;

use super::owners::Number;
use crate::error::Error;
use crate::executor::{Answer, Process, anonymous_file, keyed_filter, map_zeros, write_filter};
use crate::flat::Argument;
use crate::task::Switches;

/// How long a server may show no progress, beyond what the limit of a run explains.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    /// It returned, or called `exit` or a function that nothing defines.
    Finished,
    /// `place` is the same whenever one fault happens.
    Fault {
        place: u64,
    },
    StackExhausted {
        place: u64,
    },
    CutOff,
    OutOfMemory,
    /// Its process ended without a word.
    Lost,
}

pub(super) struct Outcome<'a> {
    pub ending: Ending,
    pub nanoseconds: u64,
    /// All its features if it has news, and otherwise none.
    pub features: &'a [u32],
}

/// A run is also news if it has all the `features` that `owner` has.
#[derive(Clone, Copy, Default)]
pub(super) struct Replaces {
    pub owner: Number,
    pub features: u32,
}

pub(super) struct Runner {
    process: Process,
    map: MmapMut,
    has_served: bool,
    /// How much of each array the next batch fills.
    used: Used,
}

#[derive(Clone, Copy, Default)]
struct Used {
    runs: usize,
    arguments: usize,
    bytes: usize,
}

fn shared_in(map: &mut MmapMut) -> &mut Shared {
    // SAFETY: the map is page-aligned and of that size, and any bytes are a valid `Shared`.
    unsafe { &mut *map.as_mut_ptr().cast() }
}

impl Runner {
    /// `entry` is the key of the function to run.
    pub fn start(executable: &Path, entry: u64, switches: Switches) -> Result<Self, Error> {
        let file = anonymous_file()?;
        let mut map = map_zeros(&file, size_of::<Shared>())?;
        let shared = shared_in(&mut map);
        shared.first_guard = c::UCSAN_FAST_GUARD;
        shared.last_guard = c::UCSAN_FAST_GUARD;
        shared.entry = entry;
        if !switches.unconfined {
            shared.filter_length = write_filter(&keyed_filter()?, &mut shared.filter);
        }
        Ok(Self {
            process: Process::start(executable, &file, size_of::<Shared>() as u64, switches)?,
            map,
            has_served: false,
            used: Used::default(),
        })
    }

    fn shared(&self) -> &Shared {
        // SAFETY: as in `shared_in`.
        unsafe { &*self.map.as_ptr().cast() }
    }

    /// Tells the server that these features are no news.
    pub fn set_owner(&mut self, features: &[u32], owner: Number) {
        let known = &mut shared_in(&mut self.map).features;
        for &feature in features {
            known[feature as usize].owner = owner;
        }
    }

    /// How many runs have had a feature. Damage to this number only makes for a poorer choice.
    pub fn runs_with(&self, feature: u32) -> u32 {
        self.shared().features[feature as usize].runs
    }

    /// Adds a run to the next batch, and says whether there was room.
    pub fn push(&mut self, arguments: &[Argument<'_>], replaces: Replaces) -> bool {
        let used = self.used_after(arguments, replaces);
        self.used = used.unwrap_or(self.used);
        used.is_some()
    }

    fn used_after(&mut self, arguments: &[Argument<'_>], replaces: Replaces) -> Option<Used> {
        let shared = shared_in(&mut self.map);
        let mut used = self.used;
        *shared.requests.get_mut(used.runs)? = c::ucsan_fast_request {
            first_argument: used.arguments as u32,
            argument_count: arguments.len() as u32,
            owner: replaces.owner,
            owned: replaces.features,
        };
        used.runs += 1;
        for argument in arguments {
            let slot = shared.arguments.get_mut(used.arguments)?;
            used.arguments += 1;
            match argument {
                Argument::Number(number) => {
                    slot.kind = c::UCSAN_FAST_NUMBER;
                    slot.value = *number;
                }
                Argument::Block(block) => {
                    let end = used.bytes + block.len();
                    let room = shared.bytes.get_mut(used.bytes..end)?;
                    room.copy_from_slice(block);
                    slot.kind = c::UCSAN_FAST_BUFFER;
                    slot.value = used.bytes as u64;
                    slot.length = block.len() as u32;
                    used.bytes = end;
                }
                Argument::End { of } => {
                    slot.kind = c::UCSAN_FAST_END;
                    slot.value = *of as u64;
                }
            }
        }
        Some(used)
    }

    /// Makes the first few runs of the batch, each within `limit`, and says how many. If it does not
    /// say, the server is lost or was given up on, and cannot be used again.
    pub fn run(
        &mut self,
        limit: Duration,
        give_up: &dyn Fn() -> bool,
    ) -> Result<Option<usize>, Error> {
        let count = std::mem::take(&mut self.used).runs;
        let shared = shared_in(&mut self.map);
        shared.count = count as u32;
        shared.done = 0;
        shared.comparison_count = 0;
        shared.limit_microseconds = limit.as_micros() as u32;
        let done = &raw const shared.done;
        // SAFETY: the field lies within the map, and is aligned.
        let done = || unsafe { done.read_volatile() } as usize;
        let answer = self.process.ask(PATIENCE + limit * 20, done, give_up);
        if answer == Answer::Abandoned {
            return Ok(None);
        }
        let done = done();
        let shared = self.shared();
        let has_started = self.has_served || answer == Answer::Done || shared.is_ready != 0;
        let is_whole = [shared.first_guard, shared.last_guard] == [c::UCSAN_FAST_GUARD; 2]
            && (count.min(1)..=count).contains(&done)
            && (0..done).all(|index| self.outcome(index).is_some());
        if answer == Answer::Done && is_whole {
            self.has_served = true;
            return Ok(Some(done));
        }
        self.process.stop(has_started)?;
        Ok(None)
    }

    /// Of a run that the last batch has made; none if it has been written over.
    pub fn outcome(&self, index: usize) -> Option<Outcome<'_>> {
        let shared = self.shared();
        let result = shared.results.get(index)?;
        let place = || mix(result.place, result.code.into());
        let ending = match result.ending {
            c::UCSAN_FAST_RETURNED | c::UCSAN_FAST_EXITED => Ending::Finished,
            c::UCSAN_FAST_FAULT => Ending::Fault { place: place() },
            c::UCSAN_FAST_STACK_EXHAUSTED => Ending::StackExhausted { place: place() },
            c::UCSAN_FAST_CUT_OFF => Ending::CutOff,
            c::UCSAN_FAST_OUT_OF_MEMORY => Ending::OutOfMemory,
            c::UCSAN_FAST_LOST => Ending::Lost,
            _ => return None,
        };
        let features = shared.news.get(result.first_feature as usize..)?;
        let features = features.get(..result.feature_count as usize)?;
        let exists = |&feature: &u32| (feature as usize) < shared.features.len();
        features.iter().all(exists).then_some(Outcome {
            ending,
            nanoseconds: result.nanoseconds.min(u32::MAX.into()),
            features,
        })
    }

    /// What the last run compared, if the executable logs that.
    pub fn comparisons(&self) -> &[c::ucsan_fast_comparison] {
        let shared = self.shared();
        let logged = shared.comparisons.get(..shared.comparison_count as usize);
        logged.unwrap_or_default()
    }
}
