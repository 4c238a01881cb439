//! What all engines of one search share: the target, the corpus, the statistics and the budget.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use tracing::{Level, debug};
use ucsan_model::{FastProgram, Finder, SiteId};

use crate::clock::Clock;
use crate::corpus::{Corpus, CorpusFolder, Pool, Side, Structured};
use crate::executor::{RawInput, is_own_branch};
use crate::fuzz::Grammar;
use crate::gap::Reason;
use crate::outcome::{Ending, Event, Progress, Summary, Witness};
use crate::statistics::Statistics;
use crate::target::Target;

/// What the caller lends to a search.
#[derive(Clone, Copy)]
pub struct Resources<'a> {
    pub cancel: &'a AtomicBool,
    pub on_event: &'a (dyn Fn(Event<'_>) + Sync),
    pub corpus: Option<&'a CorpusFolder>,
    /// Files in the format of libFuzzer and AFL++.
    pub dictionaries: &'a [PathBuf],
    /// Gives the program as the fast tier runs it, if there can be one. It is called at most once,
    /// and the time that it takes is not counted.
    pub fast_build: &'a (dyn Fn() -> Option<FastProgram> + Sync),
    /// What the bytes of a harness mean, if they have a structure to keep.
    pub grammar: Option<&'a dyn Grammar>,
}

impl<'a> Resources<'a> {
    /// With these a search is silent, starts from nothing, and has no fast tier.
    pub fn minimal(cancel: &'a AtomicBool) -> Self {
        Self {
            cancel,
            on_event: &|_| {},
            corpus: None,
            dictionaries: &[],
            fast_build: &|| None,
            grammar: None,
        }
    }
}

/// A thread that needs several locks takes its engine's first, then the corpus, then the statistics.
pub(crate) struct Campaign<'a> {
    pub target: Target<'a>,
    /// The form of the pool's inputs, if they are kept although they are not flat.
    pub structured: Option<Structured>,
    pub resources: Resources<'a>,
    clock: Clock,
    fast_program: OnceLock<Option<FastProgram>>,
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
    pub fn new(target: Target<'a>, resources: Resources<'a>) -> Self {
        let mut corpus = Corpus::default();
        let mut structured = None;
        if let Some(folder) = resources.corpus
            && target.keeps_corpus()
        {
            if target.flat.is_some() {
                corpus.pool = Pool::open(folder.clone(), None);
            } else if let Some(folder) = folder.for_structured()
                && let Some(form) = Structured::new(&target)
            {
                corpus.pool = Pool::open(folder, Some(&form));
                structured = Some(form);
            }
        }
        Self {
            target,
            structured,
            resources,
            clock: Clock::start(),
            fast_program: OnceLock::new(),
            overtime: AtomicU64::new(0),
            aims_hit: Mutex::default(),
            is_stopped: AtomicBool::new(false),
            corpus: Mutex::new(corpus),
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
        self.clock.elapsed_at(Instant::now())
    }

    /// The first call builds it, while the clock stands still.
    pub fn fast_program(&self) -> Option<&FastProgram> {
        let build = || self.clock.pause_for(self.resources.fast_build);
        self.fast_program.get_or_init(build).as_ref()
    }

    /// Whether the fast tier has been built, and so takes part.
    pub fn has_fast_tier(&self) -> bool {
        self.fast_program.get().is_some_and(Option::is_some)
    }

    fn time_allowed(&self) -> Duration {
        let overtime = Duration::from_micros(self.overtime.load(Relaxed));
        self.target.task.budget.saturating_add(overtime)
    }

    /// Ends the search early, because a worker has failed or every aim has been hit.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    pub fn is_over(&self) -> bool {
        self.is_over_at(Instant::now())
    }

    pub fn is_over_at(&self, now: Instant) -> bool {
        self.clock.elapsed_at(now) >= self.time_allowed()
            || self.is_stopped.load(Relaxed)
            || self.resources.cancel.load(Relaxed)
    }

    pub fn why_over(&self) -> Reason {
        if self.resources.cancel.load(Relaxed) {
            Reason::Cancelled
        } else {
            Reason::Budget
        }
    }

    /// Takes in the sides that a run took, and says whether any is new.
    pub fn cover(
        &self,
        input: &RawInput,
        sides: impl Iterator<Item = Side>,
        finder: Finder,
    ) -> bool {
        let mut corpus = self.corpus();
        let new = corpus.covered.add(input, sides);
        if new.is_empty() {
            return false;
        }
        let is_own = |side: &&Side| is_own_branch(self.target.program, SiteId(side.site));
        let own = new.iter().filter(is_own).count() as u64;
        if own > 0 {
            corpus.timeline.add(self.elapsed(), finder, own);
        }
        true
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
    pub fn keep(&self, place: u64, mut witness: Witness, assumptions: usize) {
        witness.found_after = self.elapsed();
        let is_first = self.corpus().witnesses.keep(place, &witness, assumptions);
        if is_first {
            (self.resources.on_event)(Event::Witness(&witness));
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

    pub fn report_problems(&self) {
        let problems = std::mem::take(&mut self.corpus().pool.problems);
        for problem in &problems {
            (self.resources.on_event)(Event::Corpus(problem));
        }
    }

    pub fn report_progress(&self) {
        if self.clock.is_paused() {
            return;
        }
        let progress = {
            let corpus = self.corpus();
            let statistics = self.statistics();
            let covered = corpus.covered.count();
            Progress {
                runs: statistics.runs + statistics.fast_runs,
                paths: statistics.paths(),
                covered,
                branches: covered.max(self.target.plan.coverage.sites.len() as u64 * 2),
                bugs: corpus.witnesses.bugs(),
                elapsed: self.elapsed(),
                left: self.time_allowed().saturating_sub(self.elapsed()),
            }
        };
        (self.resources.on_event)(Event::Progress(progress));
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
