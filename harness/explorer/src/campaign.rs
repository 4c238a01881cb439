//! What all engines of one search share: the target, the corpus, the statistics and the budget.

use std::fmt::{self, Display};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use tracing::{Level, debug};
use ucsan_model::SiteId;

use crate::corpus::{Corpus, Side};
use crate::gap::Reason;
use crate::outcome::{Ending, Event, Progress, Summary, Witness};
use crate::statistics::Statistics;
use crate::target::Target;

/// A thread that needs several locks takes its engine's first, then the corpus, then the statistics.
pub(crate) struct Campaign<'a> {
    pub target: Target<'a>,
    cancel: &'a AtomicBool,
    on_event: &'a (dyn Fn(Event<'_>) + Sync),
    started: Instant,
    /// The microseconds by which new coverage has put off the end.
    overtime: AtomicU64,
    /// The task's aims at which a fault that assumes nothing has been seen.
    aims_hit: Mutex<FxHashSet<u64>>,
    is_stopped: AtomicBool,
    corpus: Mutex<Corpus>,
    statistics: Mutex<Statistics>,
}

/// A worker that panics stops the search, and the others must still get their locks in order to end.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Campaign<'a> {
    pub fn new(
        target: Target<'a>,
        cancel: &'a AtomicBool,
        on_event: &'a (dyn Fn(Event<'_>) + Sync),
    ) -> Self {
        Self {
            target,
            cancel,
            on_event,
            started: Instant::now(),
            overtime: AtomicU64::new(0),
            aims_hit: Mutex::default(),
            is_stopped: AtomicBool::new(false),
            corpus: Mutex::default(),
            statistics: Mutex::default(),
        }
    }

    pub fn corpus(&self) -> MutexGuard<'_, Corpus> {
        lock(&self.corpus)
    }

    pub fn statistics(&self) -> MutexGuard<'_, Statistics> {
        lock(&self.statistics)
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Ends the search early, because a worker has failed or every aim has been hit.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    pub fn is_over(&self) -> bool {
        self.is_over_at(Instant::now())
    }

    pub fn is_over_at(&self, now: Instant) -> bool {
        let overtime = Duration::from_micros(self.overtime.load(Relaxed));
        now - self.started >= self.target.task.budget.saturating_add(overtime)
            || self.is_stopped.load(Relaxed)
            || self.cancel.load(Relaxed)
    }

    pub fn why_over(&self) -> Reason {
        if self.cancel.load(Relaxed) {
            Reason::Cancelled
        } else {
            Reason::Budget
        }
    }

    /// A run has covered a new branch, so the search has half a budget left, as far as overtime goes.
    pub fn extend_budget(&self) {
        let task = &self.target.task;
        if !task.overtime.is_zero() {
            let until = self.elapsed().saturating_add(task.budget / 2);
            let extra = until.saturating_sub(task.budget).min(task.overtime);
            self.overtime.fetch_max(extra.as_micros() as u64, Relaxed);
        }
    }

    /// Puts a witness in the corpus, and announces it if it is the first of its place and code.
    pub fn keep(&self, place: u64, witness: Witness, assumptions: usize) {
        let is_first = self.corpus().witnesses.keep(place, &witness, assumptions);
        if is_first {
            (self.on_event)(Event::Witness(&witness));
        }
        let aims = &self.target.task.aims;
        if witness.ending == Ending::Bug && assumptions == 0 && aims.contains(&SiteId(place)) {
            let mut hit = lock(&self.aims_hit);
            hit.insert(place);
            if hit.len() == aims.len() {
                self.stop();
            }
        }
    }

    pub fn report_progress(&self) {
        let progress = {
            let corpus = self.corpus();
            let statistics = self.statistics();
            let covered = corpus.covered.count();
            Progress {
                runs: statistics.runs,
                paths: statistics.paths(),
                covered,
                branches: covered.max(self.target.plan.coverage.sites.len() as u64 * 2),
                bugs: corpus.witnesses.bugs(),
                elapsed: self.elapsed(),
            }
        };
        (self.on_event)(Event::Progress(progress));
    }

    /// A site as `file:line:column`, for the log. Nothing is looked up until it is shown.
    pub fn at(&self, site: u64) -> impl Display {
        let program = self.target.program;
        fmt::from_fn(move |out| match program.locations(SiteId(site)).next() {
            Some(at) => write!(out, "{}:{}:{}", at.file, at.line, at.column),
            None => out.write_str("unknown"),
        })
    }

    fn log_sides_never_taken(&self) {
        let covered = &self.corpus().covered;
        for &SiteId(site) in self.target.plan.coverage.sites.keys() {
            let inputs = [false, true].map(|taken| covered.input(Side { site, taken }));
            let at = self.at(site);
            match inputs {
                [None, None] => debug!(%at, "never reached"),
                [None, Some(input)] => {
                    debug!(%at, side = false, other_side = ?input, "never taken")
                }
                [Some(input), None] => debug!(%at, side = true, other_side = ?input, "never taken"),
                [Some(_), Some(_)] => {}
            }
        }
    }

    /// Takes all that was found, once the engines have stopped.
    pub fn summarise(&self) -> Summary {
        if tracing::enabled!(Level::DEBUG) {
            self.log_sides_never_taken();
        }
        let corpus = std::mem::take(&mut *self.corpus());
        let mut statistics = std::mem::take(&mut *self.statistics());
        statistics.timing.elapsed = self.elapsed();
        statistics.summarise(&self.target, corpus)
    }
}
