//! One thread of a search, which gives slices of its time to the engines.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::campaign::{Campaign, lock};
use crate::concolic;
use crate::error::{Error, TaskError};
use crate::fuzz::{self, Fuzzer};
use crate::gap::Reason;
use crate::inspect::{self, Inspector};
use crate::schedule::{Purpose, Schedule, Turn};
use crate::task::Engine;

const SLICE: Duration = Duration::from_millis(50);
/// The solver has most functions finished by then, which saves the build for the fast tier. Under a
/// short budget it has a quarter of that instead.
const HEAD_START: Duration = Duration::from_secs(1);
/// The fast tier is stagnant once it has found nothing in the latter half of the search, and this long.
const STAGNANT: Duration = Duration::from_millis(500);
/// How long the inputs that the budget's last moments found may still be inspected.
const GRACE: Duration = Duration::from_secs(2);

/// What the threads of one search share.
pub(crate) struct Engines<'a> {
    campaign: &'a Campaign<'a>,
    concolic: concolic::Engine<'a>,
    fuzz: fuzz::Engine<'a>,
    inspections: inspect::Queue,
    schedule: Mutex<Schedule>,
}

impl<'a> Engines<'a> {
    pub fn new(campaign: &'a Campaign<'a>) -> Result<Self, Error> {
        Ok(Self {
            campaign,
            concolic: concolic::Engine::new(campaign),
            fuzz: fuzz::Engine::new(campaign)?,
            inspections: inspect::Queue::default(),
            schedule: Mutex::new(Schedule::new(campaign.target.purpose())),
        })
    }

    /// Stops the search after a thread has failed, so that no other waits for it.
    pub fn abandon(&self) {
        self.concolic.abandon();
    }

    /// Works until the search is over.
    pub fn work(&'a self) -> Result<(), Error> {
        let campaign = self.campaign;
        let target = &campaign.target;
        let mut solver = concolic::Worker::new(&self.concolic);
        let mut inspector = Inspector::new(campaign, &self.inspections);
        // What earlier searches have covered is no work for this one.
        while !inspector.run_until(Instant::now() + SLICE)? && !campaign.is_over() {}

        if target.task.engine == Engine::Fuzz {
            let mut fuzzer = self.fuzzer()?.ok_or(TaskError::CannotFuzz)?;
            while !campaign.is_over() {
                self.fuzz_until(&mut fuzzer, Instant::now() + SLICE)?;
                inspector.run_until(Instant::now() + SLICE)?;
            }
            let gap = campaign.why_over().anywhere();
            campaign.statistics().gaps.insert(gap);
        } else {
            if target.uses_fast_tier() {
                self.alternate(&mut solver, &mut inspector)?;
            }
            solver.run_to_end()?;
        }
        if campaign.why_over() != Reason::Cancelled {
            inspector.finish(Instant::now() + GRACE)?;
        }
        solver.finish();
        Ok(())
    }

    fn fuzzer(&'a self) -> Result<Option<Fuzzer<'a>>, Error> {
        if !self.campaign.target.uses_fast_tier() {
            return Ok(None);
        }
        let program = self.campaign.fast_program();
        program.map_or(Ok(None), |program| Fuzzer::new(&self.fuzz, program))
    }

    fn fuzz_until(&self, fuzzer: &mut Fuzzer<'a>, deadline: Instant) -> Result<(), Error> {
        let started = Instant::now();
        fuzzer.run_until(deadline)?;
        self.campaign.statistics().timing.fuzzing += started.elapsed();
        Ok(())
    }

    /// Runs both engines, until the fast tier has no more to add.
    fn alternate(
        &'a self,
        solver: &mut concolic::Worker<'a>,
        inspector: &mut Inspector<'a>,
    ) -> Result<(), Error> {
        let campaign = self.campaign;
        let target = &campaign.target;
        if !target.is_harness() {
            let head_start = HEAD_START.min(target.task.budget / 4);
            while campaign.elapsed() < head_start
                && !campaign.is_over()
                && !self.concolic.is_exhausted()
            {
                solver.run_until(Instant::now() + SLICE)?;
                self.concolic
                    .wait_for_jobs(head_start.saturating_sub(campaign.elapsed()));
            }
        }
        if campaign.is_over() || self.is_settled(None) {
            return Ok(());
        }
        let Some(mut fuzzer) = self.fuzzer()? else {
            return Ok(());
        };
        let began = campaign.elapsed();
        while !campaign.is_over() && !self.is_settled(Some(began)) {
            let turn = lock(&self.schedule).next(campaign.elapsed(), self.fuzz.owners().new_edges);
            let started = Instant::now();
            if turn == Turn::Concolic {
                solver.run_until(started + SLICE)?;
            }
            // The fast tier also gets what the solver leaves of its slice.
            let used = started.elapsed();
            self.fuzz_until(&mut fuzzer, started + SLICE)?;
            let mut schedule = lock(&self.schedule);
            schedule.charge(Turn::Concolic, used);
            schedule.charge(Turn::Fuzz, started.elapsed() - used);
            drop(schedule);
            // Inspection has an allowance of its own, and is charged to neither engine.
            inspector.run_until(Instant::now() + SLICE)?;
        }
        Ok(())
    }

    /// Whether the solver has run out of paths, and mutation is not worth going on with. `began` is
    /// when the fast tier started, if it has.
    fn is_settled(&self, began: Option<Duration>) -> bool {
        let campaign = self.campaign;
        let target = &campaign.target;
        // The solver changes no structure, so it can rule out nothing under a grammar.
        if !self.concolic.is_exhausted() || campaign.resources.grammar.is_some() {
            return false;
        }
        if campaign.statistics().gaps.is_empty() {
            return true;
        }
        if target.purpose() == Purpose::Coverage {
            return false;
        }
        let latest = campaign.corpus().timeline.latest();
        let Some(began) = began else {
            // The solver cannot aim at a check that lies behind native code, whatever it has covered.
            let is_blind = (campaign.statistics().gaps.iter()).any(|gap| {
                matches!(
                    gap.reason,
                    Reason::NativeCall(_) | Reason::NativeInstruction(_)
                )
            });
            return !is_blind && latest.total() >= 2 * target.plan.coverage.sites.len() as u64;
        };
        let news = began.max(Duration::from_secs_f64(latest.seconds));
        campaign.elapsed() > news + news.max(STAGNANT)
    }
}
