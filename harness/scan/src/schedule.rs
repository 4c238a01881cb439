//! Runs the entries on all cores, and passes the time that some leave to those that can use it.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use ucsan_explorer::Task;
use ucsan_findings::{Entry, Report};
use ucsan_program::FunctionId;

use crate::examine::{self, Examiner};
use crate::store::Store;
use crate::{Config, Error, Listed, Listing, Part, Partition, Subject, digest, part};

const DEFAULT_BUDGET: Duration = Duration::from_secs(2);
/// An entry that still covers new branches may go on for this many more budgets.
const OVERTIME: u32 = 4;
/// Triage walks types and expressions, which can be deep.
const STACK_SIZE: usize = 64 << 20;

/// How to scan. Set the fields that matter after [`Scan::new`].
#[non_exhaustive]
pub struct Scan<'a> {
    /// The model of every entry's task. Its entry is ignored.
    pub task: Task,
    pub partition: Partition,
    /// How many entries to explore at once.
    pub jobs: usize,
    pub on_progress: &'a (dyn Fn(Progress<'_>) + Sync),
    subjects: &'a [Subject],
    config: &'a Config,
    out: &'a Path,
    cancel: &'a AtomicBool,
}

/// An entry is done.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Progress<'a> {
    pub report: &'a Report,
    /// Whether an earlier scan's result still holds.
    pub cached: bool,
    pub done: usize,
    pub total: usize,
}

/// What the workers share.
struct Work<'a> {
    entries: &'a [Listed],
    store: Store,
    next: AtomicUsize,
    done: AtomicUsize,
    failed: AtomicBool,
    /// The budgets of the explored entries less the time that they took, in milliseconds.
    spare: AtomicI64,
}

impl<'a> Scan<'a> {
    /// Once `cancel` is set, the entries under way are dropped and no other starts.
    pub fn new(
        subjects: &'a [Subject],
        config: &'a Config,
        out: &'a Path,
        cancel: &'a AtomicBool,
    ) -> Self {
        let mut task = Task::new(FunctionId(0));
        task.budget = DEFAULT_BUDGET;
        task.switches.run_initialisers = true;
        Self {
            task,
            partition: Partition::WHOLE,
            jobs: 1,
            on_progress: &|_| {},
            subjects,
            config,
            out,
            cancel,
        }
    }

    fn examiner(&self, listed: &Listed) -> Examiner<'_> {
        Examiner {
            subject: &self.subjects[listed.function.0],
            model: &self.task,
            config: self.config,
            out: self.out,
            cancel: self.cancel,
        }
    }

    /// Scans the partition's share of a listing of the subjects, and saves the result.
    pub fn run(&self, mut listing: Listing) -> Result<Part, Error> {
        let mut part = Part::new(self.partition, self.digests(&listing), self.out);
        // Should this scan be killed, no older result may pass for it.
        part.save()?;
        listing.partition(self.partition);
        // Small functions finish early, and leave their time to the large ones.
        let size = |listed: &Listed| {
            self.examiner(listed)
                .subject
                .graph
                .reach(listed.function.1)
                .size
        };
        listing.entries.sort_by_cached_key(size);
        let work = Work {
            entries: &listing.entries,
            store: Store::new(self.out),
            next: AtomicUsize::new(0),
            done: AtomicUsize::new(0),
            failed: AtomicBool::new(false),
            spare: AtomicI64::new(0),
        };
        let (mut reports, failure) = self.run_all(&work);
        part.finished = reports.len() == listing.entries.len();
        let failed = listing.failed.into_iter();
        reports.extend(failed.map(|failed| alone(Entry::unsupported(failed.name, failed.reason))));
        part.report = part::join(reports);
        part.save()?;
        failure.map_or(Ok(part), Err)
    }

    fn digests(&self, listing: &Listing) -> (u64, u64) {
        let code = listing.entries.iter().map(|listed| {
            (
                &listed.entry,
                self.examiner(listed).subject.digest(listed.function.1),
            )
        });
        let contracted = self.config.contracted();
        let contracts = contracted.map(|name| format!("{name}{:?}", self.config.contracts(name)));
        let options = (
            env!("CARGO_PKG_VERSION"),
            examine::options(self.task.clone()),
            Vec::from_iter(contracts),
        );
        (digest(&Vec::from_iter(code)), digest(&options))
    }

    fn run_all(&self, work: &Work<'_>) -> (Vec<Report>, Option<Error>) {
        let (mut reports, mut failure) = (Vec::new(), None);
        thread::scope(|scope| {
            let start = |_| {
                let builder = thread::Builder::new().stack_size(STACK_SIZE);
                builder.spawn_scoped(scope, || self.work(work))
            };
            for worker in Vec::from_iter((0..self.jobs.max(1)).map(start)) {
                match worker.map(|worker| worker.join()) {
                    Ok(Ok((more, error))) => {
                        reports.extend(more);
                        failure = failure.take().or(error);
                    }
                    Ok(Err(cause)) => panic::resume_unwind(cause),
                    Err(cause) => {
                        failure = Some(Error::Input(format!(
                            "cannot start a thread: {cause}; lower -j"
                        )));
                    }
                }
            }
        });
        (reports, failure)
    }

    fn work(&self, work: &Work<'_>) -> (Vec<Report>, Option<Error>) {
        let mut reports = Vec::new();
        while !self.cancel.load(Relaxed)
            && !work.failed.load(Relaxed)
            && let Some(listed) = work.entries.get(work.next.fetch_add(1, Relaxed))
        {
            let kept = work.store.get(&listed.entry, &self.examiner(listed));
            let cached = kept.is_some();
            let report =
                match kept.map_or_else(|| self.explore(listed, work), |kept| Ok(Some(kept))) {
                    Ok(Some(report)) => report,
                    Ok(None) => break,
                    Err(error) => {
                        work.failed.store(true, Relaxed);
                        return (reports, Some(error));
                    }
                };
            (self.on_progress)(Progress {
                report: &report,
                cached,
                done: work.done.fetch_add(1, Relaxed) + 1,
                total: work.entries.len(),
            });
            reports.push(report);
        }
        (reports, None)
    }

    /// None if it was interrupted. An error is one that every other entry would meet too.
    fn explore(&self, listed: &Listed, work: &Work<'_>) -> Result<Option<Report>, Error> {
        use ucsan_findings::Error::Explorer;

        let millis = |time: Duration| time.as_millis() as i64;
        let share = work.spare.load(Relaxed).max(0) as u64 / self.jobs.max(1) as u64;
        let overtime = Duration::from_millis(share).min(self.task.budget.saturating_mul(OVERTIME));
        let (examiner, started) = (self.examiner(listed), Instant::now());
        let examine = || examiner.examine(listed.function.1, &listed.entry, overtime);
        let result = panic::catch_unwind(AssertUnwindSafe(examine));
        work.spare.fetch_add(
            millis(self.task.budget) - millis(started.elapsed()),
            Relaxed,
        );
        let reason = match result {
            _ if self.cancel.load(Relaxed) => return Ok(None),
            Ok(Ok((report, inputs))) => {
                return work
                    .store
                    .put(&listed.entry, &examiner, report, &inputs)
                    .map(Some);
            }
            Ok(Err(Error::Findings(Explorer(ucsan_explorer::Error::Task(why))))) => {
                if !examiner.task(listed.function.1).contracts.is_empty() {
                    return Err(Error::Input(format!(
                        "in the contracts of `{}`: {why}",
                        listed.entry
                    )));
                }
                why
            }
            Ok(Err(Error::Findings(Explorer(ucsan_explorer::Error::Internal(why))))) => why,
            Ok(Err(error)) => return Err(error),
            Err(_) => "cargo-ucsan panicked; please report it".to_owned(),
        };
        let mut entry = Entry::unsupported(&listed.entry, reason);
        (entry.file, entry.line) = (listed.file.clone(), listed.line);
        Ok(Some(alone(entry)))
    }
}

fn alone(entry: Entry) -> Report {
    let mut report = Report::default();
    report.entries.push(entry);
    report
}
