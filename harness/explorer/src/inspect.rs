//! Runs the inputs of the pool in the exploring build, for the branches that they take and the
//! faults that they cause.
//!
//! These runs trace nothing. Only an input with a new fault runs once more, as its replay will, so
//! every finding has a seed that reproduces it.
//!
//! Beside the fast tier, inputs with no known fault get a twelfth of the time: 10 ms each at first, and half
//! a second when no other waits.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use tracing::debug;
use ucsan_model::Finder;
use ucsan_runtime::abi::{Code, EventKind};

use crate::campaign::{Campaign, lock};
use crate::corpus::{Cursor, Kept, Side, Suspicion};
use crate::error::Error;
use crate::executor::{BatchEnd, RawInput, Run, RunLimits, Trace, limits};
use crate::flat::Flat;
use crate::gap::Reason;
use crate::outcome::Ending;
use crate::symbolic::runner::{Ran, Runner};
use crate::symbolic::witness;

const BATCH: usize = 16;
/// An input on which the fast tier saw no fault gets this long.
const ORDINARY_TIME: Duration = Duration::from_millis(500);
/// One that the fast tier has just found gets less at first, so that slow ones hold up no others.
const FIRST_TIME: Duration = Duration::from_millis(10);
/// Of those that need more, the newest so many wait for it.
const MOST_SLOW: usize = 256;
/// Beside the fast tier, inputs with no known fault may take this long, and then a part of the time.
const FIRST_ALLOWANCE: Duration = Duration::from_millis(200);
const ONE_PART_IN: u32 = 12;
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
    slow: VecDeque<Inspection>,
    /// The time that it has taken from the fast tier.
    spent: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    Sparing,
    Finishing,
}

#[derive(Clone)]
struct Inspection {
    input: RawInput,
    /// Those of its replay.
    limits: RunLimits,
    /// How long its untraced run may take, if that is less than its replay may.
    time: Option<Duration>,
    finder: Finder,
    /// Its id in the pool. A suspect has none.
    id: Option<u64>,
}

impl Inspection {
    fn untraced(&self) -> Run<'_> {
        let mut limits = self.limits.untraced();
        limits.ticks = self.time.map_or(limits.ticks, limits::ticks);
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
            slow: VecDeque::new(),
            spent: Duration::ZERO,
        }
    }

    /// Runs the suspects and then the new inputs, until the deadline or until none is due. It says
    /// whether none is.
    pub fn run_until(&mut self, deadline: Instant) -> Result<bool, Error> {
        self.work(deadline, Pace::Sparing)
    }

    /// Runs what still waits at the end of a search. The deadline may lie past that of the budget.
    pub fn finish(&mut self, deadline: Instant) -> Result<(), Error> {
        self.work(deadline, Pace::Finishing).map(drop)
    }

    fn work(&mut self, deadline: Instant, pace: Pace) -> Result<bool, Error> {
        let campaign = self.campaign;
        let Some(flat) = &campaign.target.flat else {
            return Ok(true);
        };
        let give_up = || {
            campaign.resources.cancel.load(Relaxed)
                || (campaign.is_over() && Instant::now() > deadline + ORDINARY_TIME)
        };
        while Instant::now() < deadline && !give_up() {
            let started = Instant::now();
            let batch = self.take(flat, pace);
            if batch.is_empty() {
                return Ok(true);
            }
            self.inspect(&batch, &give_up)?;
            if campaign.has_fast_tier() {
                self.spent += started.elapsed();
            }
        }
        Ok(false)
    }

    /// One suspect, or else some new inputs of the pool, or else one that was too slow before.
    fn take(&mut self, flat: &Flat, pace: Pace) -> Vec<Inspection> {
        let campaign = self.campaign;
        let mut limits = campaign.target.widest_limits();
        let suspect = campaign.corpus().pool.take_suspect();
        if let Some((bytes, suspicion)) = suspect {
            if suspicion == Suspicion::StackExhausted {
                limits = limits.with_native_stack();
            }
            return vec![Inspection {
                input: flat.decode(&bytes),
                limits,
                time: None,
                finder: Finder::Fuzz,
                id: None,
            }];
        }
        if pace == Pace::Sparing && self.spent > FIRST_ALLOWANCE + campaign.elapsed() / ONE_PART_IN
        {
            return Vec::new();
        }
        let inspections = self.new_inputs().into_iter().map(|kept| Inspection {
            input: flat.decode(&kept.bytes),
            limits,
            time: Some(match kept.finder {
                Finder::Fuzz => FIRST_TIME,
                _ => ORDINARY_TIME,
            }),
            finder: kept.finder,
            id: Some(kept.id),
        });
        let mut batch: Vec<_> = inspections.collect();
        if batch.is_empty() && !campaign.is_over() {
            batch.extend(self.slow.pop_back());
        }
        batch
    }

    fn new_inputs(&self) -> Vec<Kept> {
        let mut cursor = lock(&self.queue.0);
        let pool = &mut self.campaign.corpus().pool;
        let mut new = Vec::new();
        while new.len() < BATCH
            && let Some(kept) = pool.next(&mut cursor)
        {
            match kept.finder {
                // The solver's own inputs have been through the exploring build already.
                Finder::Concolic => {}
                // Smaller inputs with the same features have come since.
                Finder::Fuzz if pool.is_retired(kept.id) => pool.inspected(kept.id, false),
                Finder::Fuzz | Finder::Earlier => new.push(kept),
            }
        }
        new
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
                let Ok(trace) = executor.trace(index) else {
                    continue;
                };
                record(self.campaign, inspection, trace);
                let (ending, code) = trace.result();
                let place = witness::place(self.campaign.target.program, &trace);
                if is_worth_a_seed(ending, code) {
                    faults.push((inspection, (place, code)));
                } else if code == Code::Timeout as u8 && inspection.time == Some(FIRST_TIME) {
                    self.slow.drain(..self.slow.len().saturating_sub(MOST_SLOW));
                    self.slow.push_back(Inspection {
                        time: Some(ORDINARY_TIME),
                        ..inspection.clone()
                    });
                } else if code != 0 && code != Code::AssumptionFalse as u8 {
                    let gap = Reason::of_limit(code).at(place);
                    self.campaign.statistics().gaps.insert(gap);
                }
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

/// Takes in the sides of an untraced run.
fn record(campaign: &Campaign, inspection: &Inspection, trace: Trace) {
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
}
