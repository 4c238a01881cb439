//! Runs the inputs of the pool in the exploring build, for the branches that they take and the
//! faults that they cause.
//!
//! These runs trace nothing. Only an input with a new fault runs once more, as its replay will, so
//! every finding has a seed that reproduces it.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use tracing::debug;
use ucsan_model::Finder;
use ucsan_runtime::abi::{Code, EventKind};

use crate::campaign::{Campaign, lock};
use crate::corpus::{Cursor, Side, Suspicion};
use crate::error::Error;
use crate::executor::{BatchEnd, RawInput, Run, RunLimits, Trace, limits};
use crate::flat::Flat;
use crate::gap::Reason;
use crate::outcome::Ending;
use crate::symbolic::runner::{Ran, Runner};
use crate::symbolic::witness;

const BATCH: usize = 32;
/// An input on which the fast tier saw no fault gets this long.
const ORDINARY_TIME: Duration = Duration::from_millis(500);
/// How many inputs are replayed for one code at one place, if none of them gives a witness there.
const REPLAYS: u32 = 4;

/// What the inspectors of all workers share, so that each input is run once.
#[derive(Default)]
pub(crate) struct Queue(Mutex<Cursor>);

pub(crate) struct Inspector<'a> {
    campaign: &'a Campaign<'a>,
    queue: &'a Queue,
    runner: Runner<'a>,
    /// How many replays there have been, by the place and the code that led to them.
    replays: FxHashMap<(u64, u8), u32>,
}

struct Inspection {
    input: RawInput,
    /// Those of its replay.
    limits: RunLimits,
    finder: Finder,
    /// Its id in the pool. A suspect has none.
    id: Option<u64>,
}

impl Inspection {
    fn untraced(&self) -> Run<'_> {
        let mut limits = self.limits.untraced();
        if self.id.is_some() {
            limits.ticks = limits::ticks(ORDINARY_TIME);
        }
        Run {
            input: &self.input,
            limits,
        }
    }
}

impl<'a> Inspector<'a> {
    pub fn new(campaign: &'a Campaign<'a>, queue: &'a Queue) -> Self {
        Self {
            campaign,
            queue,
            runner: Runner::new(&campaign.target),
            replays: FxHashMap::default(),
        }
    }

    /// Runs the suspects and then the new inputs, until none is left or the deadline has passed.
    /// That may lie past the end of the budget. It says whether it has caught up.
    pub fn run_until(&mut self, deadline: Instant) -> Result<bool, Error> {
        let campaign = self.campaign;
        let Some(flat) = &campaign.target.flat else {
            return Ok(true);
        };
        let give_up = || {
            campaign.resources.cancel.load(Relaxed)
                || (campaign.is_over() && Instant::now() > deadline + ORDINARY_TIME)
        };
        while Instant::now() < deadline && !give_up() {
            let batch = self.take(flat);
            if batch.is_empty() {
                return Ok(true);
            }
            self.inspect(&batch, &give_up)?;
        }
        Ok(false)
    }

    /// One suspect, or else some inputs of the pool.
    fn take(&self, flat: &Flat) -> Vec<Inspection> {
        let mut limits = self.campaign.target.widest_limits();
        let mut cursor = lock(&self.queue.0);
        let mut corpus = self.campaign.corpus();
        if let Some((bytes, suspicion)) = corpus.pool.take_suspect() {
            if suspicion == Suspicion::StackExhausted {
                limits = limits.with_native_stack();
            }
            return vec![Inspection {
                input: flat.decode(&bytes),
                limits,
                finder: Finder::Fuzz,
                id: None,
            }];
        }
        let all = std::iter::from_fn(|| corpus.pool.next(&mut cursor));
        // The solver's own inputs have been through the exploring build already.
        let new = all.filter(|kept| kept.finder != Finder::Concolic);
        let new: Vec<_> = new.take(BATCH).collect();
        drop((corpus, cursor));
        let inspections = new.into_iter().map(|kept| Inspection {
            input: flat.decode(&kept.bytes),
            limits,
            finder: kept.finder,
            id: Some(kept.id),
        });
        inspections.collect()
    }

    fn inspect(
        &mut self,
        mut batch: &[Inspection],
        give_up: &dyn Fn() -> bool,
    ) -> Result<(), Error> {
        while !batch.is_empty() {
            let executor = &mut self.runner.executor;
            let end = executor.run(batch.iter().map(Inspection::untraced), give_up)?;
            let (BatchEnd::Done(done) | BatchEnd::Lost(done)) = end else {
                return Ok(());
            };
            let mut faults = Vec::new();
            for (index, inspection) in batch[..done].iter().enumerate() {
                let trace = executor.trace(index).ok();
                let fault = trace.and_then(|trace| record(self.campaign, inspection, trace));
                faults.extend(fault.map(|fault| (inspection, fault)));
            }
            for (inspection, fault) in faults {
                self.replay(inspection, fault, give_up)?;
            }
            let lost = usize::from(matches!(end, BatchEnd::Lost(_)));
            batch = batch.get(done + lost..).unwrap_or_default();
        }
        Ok(())
    }

    /// Makes the witness of an input whose run ended with a code at a place, if there is need of one.
    fn replay(
        &mut self,
        inspection: &Inspection,
        fault: (u64, u8),
        give_up: &dyn Fn() -> bool,
    ) -> Result<(), Error> {
        let campaign = self.campaign;
        let replays = self.replays.entry(fault).or_default();
        if *replays >= REPLAYS || !campaign.corpus().witnesses.needs(fault.0, fault.1) {
            return Ok(());
        }
        *replays += 1;
        let input = inspection.input.clone();
        let ran = (self.runner).run(&campaign.target, input, inspection.limits, give_up)?;
        let found = match ran {
            Ran::Witnessed(found) if is_worth_a_seed(found.witness.ending, found.witness.code) => {
                found
            }
            _ => {
                debug!(at = %campaign.at(fault.0), code = fault.1, "a fault did not replay");
                return Ok(());
            }
        };
        let code = found.witness.code;
        let is_better =
            (campaign.corpus().witnesses).challenge(found.place, code, found.assumptions);
        if is_better {
            campaign.keep(found.place, found.witness, found.assumptions);
        }
        let mut statistics = campaign.statistics();
        statistics.runs += 1;
        statistics.count(code, None);
        Ok(())
    }
}

fn is_worth_a_seed(ending: Ending, code: u8) -> bool {
    code != 0 && ending != Ending::Limit
}

/// Takes in an untraced run. It returns the place and the code of a fault or an exit.
fn record(campaign: &Campaign, inspection: &Inspection, trace: Trace) -> Option<(u64, u8)> {
    // What stubs and models deliver is still traced, so there may be branches on that.
    let events = [EventKind::Cover, EventKind::Branch].map(|kind| trace.events_of(kind));
    let sides = events.into_iter().flatten().map(Side::of);
    let covers = campaign.cover(&inspection.input, sides, inspection.finder);
    if covers {
        campaign.extend_budget();
    }
    if let Some(id) = inspection.id {
        campaign.corpus().pool.inspected(id, covers);
    }
    let (ending, code) = trace.result();
    let place = witness::place(campaign.target.program, &trace);
    if ending == Ending::Limit && code != Code::AssumptionFalse as u8 {
        let gap = Reason::of_limit(code).at(place);
        campaign.statistics().gaps.insert(gap);
    }
    is_worth_a_seed(ending, code).then_some((place, code))
}
