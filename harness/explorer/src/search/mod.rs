//! The search: workers that share a frontier of jobs, under one budget.

#[cfg(test)]
mod damage;
mod expand;
mod frontier;
mod job;
mod judge;
mod leap;
pub(crate) mod limits;
mod novelty;
mod steer;
mod tally;
mod visit;
mod worker;

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use frontier::{Frontier, Priority};
use job::Job;
use novelty::Novelty;
use tally::{Reason, Tally};
use ucsan_model::Program;
use ucsan_runtime::abi::{self, Code};

use crate::plan::Plan;
use crate::seed::Seed;
use crate::shapes::Shapes;
use crate::trace::Trace;
use crate::{Ending, Error, Event, Limits, Progress, Search, Summary, Task};

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

/// What all workers share.
struct Context<'a> {
    program: &'a Program,
    task: &'a Task,
    plan: Plan,
    shapes: Shapes<'a>,
    cancel: &'a AtomicBool,
    on_event: &'a (dyn Fn(Event<'_>) + Sync),
    started: Instant,
    /// The microseconds by which new coverage has put off the end.
    overtime: AtomicU64,
    /// The functions from which an aim can be reached.
    leading: rustc_hash::FxHashSet<ucsan_model::FunctionId>,
    /// Whether every aim has been hit.
    on_target: AtomicBool,
    failed: AtomicBool,
    /// Counts restarts, and changes only while `state` is locked. Jobs from before one are void.
    generation: AtomicU32,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    frontier: Frontier,
    novelty: Novelty,
    tally: Tally,
    /// The start of a second search, in which parameters share an object.
    aliased: Option<Seed>,
    /// Workers that hold a batch.
    busy: usize,
    /// The number of runs, and the time, when one last did something new.
    last_news: (u64, Duration),
    /// The aims that have been hit.
    hit: rustc_hash::FxHashSet<u64>,
}

impl<'a> Context<'a> {
    fn new(
        program: &'a Program,
        task: &'a Task,
        cancel: &'a AtomicBool,
        on_event: &'a (dyn Fn(Event<'_>) + Sync),
    ) -> Result<Self, Error> {
        let context = Self {
            program,
            task,
            plan: Plan::new(program, task)?,
            shapes: Shapes::new(program, task)?,
            cancel,
            on_event,
            leading: steer::leading_to_aims(program, task),
            overtime: AtomicU64::new(0),
            on_target: AtomicBool::new(false),
            started: Instant::now(),
            failed: AtomicBool::new(false),
            generation: AtomicU32::new(0),
            state: Mutex::default(),
            changed: Condvar::new(),
        };
        context.restart();
        Ok(context)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'s>(&self, state: MutexGuard<'s, State>) -> MutexGuard<'s, State> {
        self.changed
            .wait(state)
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn generation(&self) -> u32 {
        self.generation.load(Ordering::Relaxed)
    }

    fn fail(&self) {
        self.failed.store(true, Ordering::Relaxed);
    }

    fn is_over(&self) -> bool {
        self.is_over_at(Instant::now())
    }

    fn is_over_at(&self, now: Instant) -> bool {
        let overtime = Duration::from_micros(self.overtime.load(Ordering::Relaxed));
        now - self.started >= self.task.budget.saturating_add(overtime)
            || self.on_target.load(Ordering::Relaxed)
            || self.cancel.load(Ordering::Relaxed)
            || self.failed.load(Ordering::Relaxed)
    }

    /// How long a query may take, which is next to nothing once the search is over.
    fn query_time(&self) -> Duration {
        match self.is_over() {
            true => Duration::from_millis(1),
            false => limits::query(self.task),
        }
    }

    fn why_over(&self) -> Reason {
        if self.cancel.load(Ordering::Relaxed) {
            Reason::Cancelled
        } else {
            Reason::Budget
        }
    }

    /// Starts the search from all-zero input, keeping only witnesses and coverage.
    fn restart(&self) {
        let task = self.task;
        let aliased = (task.infer_contracts && task.search == Search::Coverage)
            .then(|| self.shapes.aliased())
            .flatten();
        let mut state = self.state();
        self.generation.fetch_add(1, Ordering::Relaxed);
        state.tally.restart();
        state.aliased = aliased;
        state.novelty = Novelty::new(if task.limits == Limits::Annotated {
            128
        } else {
            8
        });
        state.frontier = Frontier::default();
        state.frontier.push(
            Job::root(self.shapes.first_seed(), limits::first(task)),
            Priority::Urgent,
        );
    }

    fn progress(&self) -> Progress {
        let tally = &self.state().tally;
        let (covered, branches) = (
            tally.covered.len() as u64,
            self.plan.coverage.sites.len() as u64 * 2,
        );
        Progress {
            runs: tally.runs,
            paths: tally.paths(),
            covered,
            branches: branches.max(covered),
            bugs: tally.bugs(),
            elapsed: self.started.elapsed(),
        }
    }
}

/// How a run ended, and its code, if a pointer with no object is null for good.
pub(crate) fn ending(trace: &Trace) -> (Ending, u8) {
    let code = trace.outcome.code;
    match trace.ending {
        abi::Ending::Returned => (Ending::Returned, 0),
        abi::Ending::Exited => (Ending::Exited, code),
        abi::Ending::Stopped if Code::from_number(code).is_some_and(Code::is_bug) => {
            (Ending::Bug, code)
        }
        abi::Ending::Stopped if Code::from_number(code).is_some() => (Ending::Limit, code),
        abi::Ending::Unrealised => (Ending::Bug, Code::NullDereference as u8),
        abi::Ending::Discarded => (Ending::Limit, Code::AssumptionFalse as u8),
        abi::Ending::Stopped | abi::Ending::Unknown => (Ending::Limit, Code::Timeout as u8),
    }
}

/// Explores until nothing is left, the budget is spent or `cancel` is set. No process outlives the call.
pub fn explore(
    program: &Program,
    task: &Task,
    cancel: &AtomicBool,
    on_event: &(dyn Fn(Event<'_>) + Sync),
) -> Result<Summary, Error> {
    let context = Context::new(program, task, cancel, on_event)?;
    let (sender, results) = mpsc::channel();
    let mut outcome = Ok(());
    thread::scope(|scope| {
        for sender in vec![sender; task.jobs.max(1)] {
            let context = &context;
            let work = move || {
                let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                    worker::work(context)
                }));
                if result.is_err() {
                    context.fail();
                    context.state().busy = 0;
                    context.changed.notify_all();
                }
                sender.send(result.unwrap_or_else(|_| {
                    Err(Error::Internal("a worker of the search panicked".into()))
                }))
            };
            if let Err(cause) = thread::Builder::new()
                .stack_size(16 << 20)
                .spawn_scoped(scope, work)
            {
                context.fail();
                outcome = Err(Error::System(format!(
                    "cannot start a worker: {cause}; ask for fewer with -j"
                )));
            }
        }
        loop {
            match results.recv_timeout(PROGRESS_PERIOD) {
                Ok(result) if outcome.is_ok() => outcome = result,
                Ok(_) => {}
                Err(mpsc::RecvTimeoutError::Timeout) => {
                    on_event(Event::Progress(context.progress()))
                }
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
            }
        }
    });
    let mut tally = std::mem::take(&mut context.state().tally);
    tally.timing.elapsed = context.started.elapsed();
    outcome.map(|()| tally.summarise(program, context.plan.coverage))
}
