//! One worker of the fast tier.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use libafl::mutators::Tokens;
use tracing::{debug, warn};
use ucsan_model::{FastProgram, Finder};
use ucsan_runtime::abi::c::UCSAN_FAST_RUNS;
use ucsan_runtime::abi::fast::entry_key;

use super::breeder::{Breeder, Mutant};
use super::comparisons::Comparisons;
use super::engine::{Engine, FIRST_INPUT};
use super::form::{Call, Form};
use super::grammar::Grammar;
use super::limits::TimeLimit;
use super::owners::{Candidate, Number};
use super::runner::{Ending, Outcome, Replaces, Runner};
use super::state::State;
use crate::corpus::{Excess, Suspicion};
use crate::error::Error;
use crate::task;

/// Long enough that asking for a batch costs little, and short enough that news is soon mutated.
const BATCH_NANOSECONDS: u64 = 3_000_000;
/// A slow parent gets only as many mutants at a time as fit in this, so that it holds up no others.
const BROOD_NANOSECONDS: u64 = 30_000_000;
/// How long a slow input stays out of the pool, since a quick mutant may soon replace it.
const TIME_TO_SPEED_UP: Duration = Duration::from_secs(1);
/// The runs for each parent after which all are weighed afresh.
const RUNS_BETWEEN_WEIGHINGS: usize = 4;

/// An input that is run as it is, under the full limit.
struct Given {
    bytes: Arc<[u8]>,
    /// Its id, if it comes from the pool.
    id: Option<u64>,
}

/// It counts its runs in `Statistics::fast_runs`.
pub(crate) struct Fuzzer<'a> {
    engine: &'a Engine<'a>,
    program: &'a FastProgram,
    form: Box<dyn Form + 'a>,
    entry: u64,
    /// Each is started when it is needed, and again after it has been lost.
    counting: Option<Runner>,
    comparing: Option<Runner>,
    can_compare: bool,
    /// How many changes to the owners the state and the counting runner have been told of.
    changes_seen: usize,
    state: State,
    breeder: Breeder<'a>,
    time_limit: TimeLimit,
    given: VecDeque<Given>,
    /// A run that breaks its server takes its whole batch with it, so batches then get shorter.
    longest_batch: usize,
    runs_since_weighing: usize,
}

impl<'a> Fuzzer<'a> {
    /// It is none if the program cannot run the entry.
    pub fn new(engine: &'a Engine<'a>, program: &'a FastProgram) -> Result<Option<Self>, Error> {
        let target = &engine.campaign.target;
        let id = target.task.entry;
        let (Some(flat), Some(function), Some(body)) = (
            &target.flat,
            target.program.function(id),
            target.program.body(id),
        ) else {
            return Ok(None);
        };
        let form = Call::new(flat, body);
        let tokens = Tokens::from(engine.words.iter().chain(&program.constants));
        let grammar = engine.campaign.resources.grammar;
        let mut first = vec![Vec::new(), FIRST_INPUT.to_vec()];
        first.extend(grammar.into_iter().flat_map(Grammar::first_inputs));
        let given = first.into_iter().map(|bytes| Given {
            bytes: bytes.into(),
            id: None,
        });
        let mut fuzzer = Self {
            engine,
            program,
            breeder: Breeder::new(&form, grammar),
            form: Box::new(form),
            entry: entry_key(&function.symbol, function.local.then_some(id.unit())),
            counting: None,
            comparing: None,
            can_compare: true,
            changes_seen: 0,
            state: State::new(RandomState::new().hash_one(()), tokens),
            time_limit: TimeLimit::new(target.task.budget),
            given: given.collect(),
            longest_batch: UCSAN_FAST_RUNS as usize,
            runs_since_weighing: 0,
        };
        match fuzzer.run_batch() {
            Ok(()) => Ok(Some(fuzzer)),
            Err(error) if target.task.engine == task::Engine::Fuzz => Err(error),
            Err(error) => {
                engine.warn(&error);
                Ok(None)
            }
        }
    }

    /// Works until the deadline, or until the search is over.
    pub fn run_until(&mut self, deadline: Instant) -> Result<(), Error> {
        while Instant::now() < deadline && !self.engine.campaign.is_over() {
            self.run_batch()?;
        }
        self.engine.save_changes(TIME_TO_SPEED_UP);
        Ok(())
    }

    fn start(&self, executable: &Path) -> Result<Runner, Error> {
        let switches = self.engine.campaign.target.task.switches;
        Runner::start(executable, self.entry, switches)
    }

    fn run_batch(&mut self) -> Result<(), Error> {
        let mut runner = match self.counting.take() {
            Some(runner) => runner,
            None => {
                let mut runner = self.start(&self.program.counting)?;
                for (number, parent) in (0..).zip(self.state.parents()) {
                    runner.set_owner(&parent.owner.features, number);
                }
                runner
            }
        };
        self.catch_up(&mut runner)?;
        let done = if self.given.is_empty() {
            self.run_mutants(&mut runner)?
        } else {
            self.run_given(&mut runner)?
        };
        let Some(done) = done else {
            debug!("the fast tier has lost its server");
            self.longest_batch = self.longest_batch.div_ceil(2);
            return Ok(());
        };
        self.longest_batch = (self.longest_batch + 1).min(UCSAN_FAST_RUNS as usize);
        self.runs_since_weighing += done;
        self.engine.campaign.statistics().fast_runs += done as u64;
        self.counting = Some(runner);
        Ok(())
    }

    /// Takes in what all workers and the solver have found since the last batch.
    fn catch_up(&mut self, runner: &mut Runner) -> Result<(), Error> {
        let owners = self.engine.owners();
        for &number in owners.changes_since(self.changes_seen) {
            let owner = owners.get(number).clone();
            runner.set_owner(&owner.features, number);
            let material = self.breeder.material(&owner);
            self.state.update(number, owner, material)?;
            self.changes_seen += 1;
        }
        drop(owners);
        if self.runs_since_weighing > RUNS_BETWEEN_WEIGHINGS * self.state.parents().len() {
            self.runs_since_weighing = 0;
            let runs_with = |feature| runner.runs_with(feature);
            self.state.reweigh_all(runs_with)?;
        }
        while self.given.len() < self.longest_batch
            && let Some(input) = self.engine.next_import()
        {
            if input.finder == Finder::Earlier {
                self.breeder.length_limit.allow(input.bytes.len());
            }
            self.given.push_back(Given {
                bytes: input.bytes,
                id: Some(input.id),
            });
        }
        Ok(())
    }

    fn run(&self, runner: &mut Runner, limit: Duration) -> Result<Option<usize>, Error> {
        runner.run(limit, &|| self.engine.campaign.is_over())
    }

    fn run_given(&mut self, runner: &mut Runner) -> Result<Option<usize>, Error> {
        let inputs = self.given.iter().take(self.longest_batch);
        let fits =
            |given: &&Given| runner.push(&self.form.arguments(&given.bytes), Replaces::default());
        let count = inputs.take_while(fits).count();
        let limit = self.time_limit.full;
        let done = self.run(runner, limit)?;
        // An input that breaks the server by itself, or is too large to ask for, cannot be used.
        if count == 0 || count == 1 && done.is_none() {
            self.given.pop_front();
        }
        for outcome in (0..done.unwrap_or(0)).filter_map(|index| runner.outcome(index)) {
            let Some(Given { bytes, id }) = self.given.pop_front() else {
                break;
            };
            self.take_ending(&bytes, &outcome, limit);
            let candidate = candidate(&bytes, &outcome, None);
            match id {
                Some(id) => self.engine.offer_import(id, &candidate),
                None => self.engine.offer_mutant(&candidate),
            }
        }
        Ok(done)
    }

    fn run_mutants(&mut self, runner: &mut Runner) -> Result<Option<usize>, Error> {
        let mut mutants = Vec::new();
        let (mut expected_nanoseconds, mut slowest) = (0, 0);
        while expected_nanoseconds < BATCH_NANOSECONDS && mutants.len() < self.longest_batch {
            let number = self.state.choose()?;
            let count_before = mutants.len();
            let parent = self.state.parent(number);
            if parent.mutants >= parent.next_logging {
                if parent.is_deep() {
                    self.breeder.deepen(&mut self.state, number, &mut mutants)?;
                }
                let comparisons = self.comparisons(number);
                (self.breeder).replace_operands(
                    &mut self.state,
                    number,
                    comparisons,
                    &mut mutants,
                )?;
            }
            self.breeder.havoc(&mut self.state, number, &mut mutants)?;
            let parent = self.state.parent(number);
            let affordable = BROOD_NANOSECONDS / parent.nanoseconds_a_run().max(1);
            mutants.truncate(count_before + affordable.max(1) as usize);
            slowest = parent.owner.nanoseconds.max(slowest);
            let count = (mutants.len() - count_before) as u64;
            parent.mutants += count;
            expected_nanoseconds += count * parent.nanoseconds_a_run();
            self.state.reweigh(number)?;
        }
        for Mutant { bytes, parent } in mutants.iter().take(self.longest_batch) {
            let owner = &self.state.parent(*parent).owner;
            let mut replaces = Replaces::default();
            if owner.may_give_way_to(bytes.len()) {
                replaces.owner = *parent;
                replaces.features = owner.features.len() as u32;
            }
            if !runner.push(&self.form.arguments(bytes), replaces) {
                break;
            }
        }
        let limit = self
            .time_limit
            .for_mutants(self.state.usual_run(), Duration::from_nanos(slowest));
        let done = self.run(runner, limit)?;
        let outcomes = (0..done.unwrap_or(0)).filter_map(|index| runner.outcome(index));
        for (mutant, outcome) in mutants.iter().zip(outcomes) {
            let parent = self.state.parent(mutant.parent);
            parent.runs += 1;
            parent.nanoseconds += outcome.nanoseconds;
            let is_news = !outcome.features.is_empty();
            self.breeder.length_limit.count_run(is_news);
            self.take_ending(&mutant.bytes, &outcome, limit);
            if is_news {
                let candidate = candidate(&mutant.bytes, &outcome, Some(mutant.parent));
                self.engine.offer_mutant(&candidate);
            }
        }
        Ok(done)
    }

    /// What an owner's run compares. Mutation goes on without that if it cannot be logged.
    fn comparisons(&mut self, number: Number) -> Comparisons {
        if !self.can_compare {
            return Comparisons::default();
        }
        self.log_comparisons(number).unwrap_or_else(|error| {
            warn!("comparisons cannot be logged: {error}");
            self.can_compare = false;
            Comparisons::default()
        })
    }

    /// Runs an owner in the executable that logs comparisons.
    fn log_comparisons(&mut self, number: Number) -> Result<Comparisons, Error> {
        /// That executable is not optimised.
        const SLOWER: u32 = 10;
        let mut runner = match self.comparing.take() {
            Some(runner) => runner,
            None => self.start(&self.program.comparing)?,
        };
        let bytes = self.breeder.padded(&self.state.parent(number).owner);
        runner.push(&self.form.arguments(&bytes), Replaces::default());
        let own = Duration::from_nanos(self.state.parent(number).owner.nanoseconds);
        let limit = self.time_limit.for_mutants(self.state.usual_run(), own) * SLOWER;
        if self.run(&mut runner, limit.min(self.time_limit.full))? != Some(1) {
            return Ok(Comparisons::default());
        }
        let comparisons = Comparisons::new(runner.comparisons(), &bytes);
        self.comparing = Some(runner);
        Ok(comparisons)
    }

    /// Passes on a run that did not finish. `limit` is the time that it was allowed.
    fn take_ending(&mut self, bytes: &[u8], outcome: &Outcome<'_>, limit: Duration) {
        let engine = self.engine;
        let set_aside = |excess| engine.campaign.corpus().pool.set_aside(bytes, excess);
        (self.time_limit).count_run(Duration::from_nanos(outcome.nanoseconds));
        match outcome.ending {
            Ending::Finished | Ending::Lost => {}
            Ending::Fault { place } => engine.suspect(bytes, Suspicion::Fault, place),
            Ending::StackExhausted { place } => {
                engine.suspect(bytes, Suspicion::StackExhausted, place)
            }
            Ending::OutOfMemory => set_aside(Excess::Memory),
            Ending::CutOff => {
                self.time_limit.count_cut_off(limit);
                if limit == self.time_limit.full {
                    set_aside(Excess::Time);
                } else if self.given.is_empty() && self.time_limit.can_run_in_full() {
                    let bytes = bytes.into();
                    self.given.push_back(Given { bytes, id: None });
                }
            }
        }
    }
}

impl Drop for Fuzzer<'_> {
    fn drop(&mut self) {
        self.engine.save_changes(Duration::ZERO);
    }
}

fn candidate<'a>(bytes: &'a [u8], outcome: &Outcome<'a>, parent: Option<Number>) -> Candidate<'a> {
    Candidate {
        bytes,
        features: outcome.features,
        nanoseconds: outcome.nanoseconds,
        parent,
    }
}
