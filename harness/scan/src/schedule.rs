//! Runs the entries on all cores, and passes the time that some leave to those that can use it.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ucsan_explorer::Task;
use ucsan_findings::{Entry, Report};
use ucsan_model::FunctionId;

use crate::examine::{self, Examiner};
use crate::pool::{Finished, Pool};
use crate::store::Store;
use crate::{Config, Error, Listed, Listing, Part, Partition, Subject, digest, part};

const DEFAULT_BUDGET: Duration = Duration::from_secs(2);
/// An entry that still covers new branches may go on for this many more budgets.
const OVERTIME: u32 = 4;
/// An entry that takes this many budgets and this much longer is given up.
const HUNG: (u32, Duration) = (20, Duration::from_secs(60));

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

/// What the process of one entry answers.
#[derive(Serialize, Deserialize)]
enum Answer {
    Explored(Box<Report>),
    Unsupported(String),
    /// A mistake of the user's, or trouble that every other entry would meet too.
    Fatal(String),
    Interrupted,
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
                .reach(&self.subjects[listed.function.0].program, listed.function.1)
                .size
        };
        listing.entries.sort_by_cached_key(size);
        let mut reports = Vec::new();
        let outcome = self.run_all(&listing.entries, &mut reports);
        part.finished = reports.len() == listing.entries.len();
        let failed = listing.failed.into_iter();
        reports.extend(failed.map(|failed| alone(Entry::unsupported(failed.name, failed.reason))));
        part.report = part::join(reports);
        part.save()?;
        outcome.map(|()| part)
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

    fn run_all(&self, entries: &[Listed], reports: &mut Vec<Report>) -> Result<(), Error> {
        let (store, mut pool) = (Store::new(self.out), Pool::new());
        let mut deliver = |report: Report, cached| {
            (self.on_progress)(Progress {
                report: &report,
                cached,
                done: reports.len() + 1,
                total: entries.len(),
            });
            reports.push(report);
        };
        let (budget, jobs) = (self.task.budget, self.jobs.max(1));
        let limit = budget.saturating_mul(HUNG.0).saturating_add(HUNG.1);
        // The budgets of the explored entries, and the time that they took.
        let (mut granted, mut spent) = (Duration::ZERO, Duration::ZERO);
        let mut waiting = entries.iter();
        while !self.cancel.load(Relaxed) && waiting.len() + pool.len() > 0 {
            if pool.len() < jobs
                && let Some(listed) = waiting.next()
            {
                let examiner = self.examiner(listed);
                if let Some(report) = store.get(&listed.entry, &examiner) {
                    deliver(report, true);
                    continue;
                }
                examiner
                    .subject
                    .library
                    .read_ahead(&examiner.subject.program);
                let share = granted.saturating_sub(spent) / jobs as u32;
                let overtime = share.min(budget.saturating_mul(OVERTIME));
                let work = || {
                    let answer = explore(&examiner, listed, overtime, &store);
                    serde_json::to_vec(&answer).unwrap_or_default()
                };
                pool.start(listed, limit, work).map_err(|cause| {
                    Error::Input(format!("cannot start a process: {cause}; lower -j"))
                })?;
            } else if let Some(Finished {
                tag: listed,
                elapsed,
                answer,
            }) = pool.wait()
            {
                (granted, spent) = (granted.saturating_add(budget), spent + elapsed);
                let read = |bytes: Vec<u8>| {
                    serde_json::from_slice(&bytes).map_err(|cause| cause.to_string())
                };
                match answer.and_then(read).unwrap_or_else(Answer::Unsupported) {
                    Answer::Explored(report) => deliver(*report, false),
                    _ if self.cancel.load(Relaxed) => {}
                    Answer::Interrupted => {}
                    Answer::Fatal(message) => return Err(Error::Input(message)),
                    Answer::Unsupported(reason) => {
                        let mut entry = Entry::unsupported(&listed.entry, reason);
                        (entry.file, entry.line) = (listed.file.clone(), listed.line);
                        deliver(alone(entry), false);
                    }
                }
            }
        }
        Ok(())
    }
}

/// Examines an entry and stores its result.
fn explore(examiner: &Examiner<'_>, listed: &Listed, overtime: Duration, store: &Store) -> Answer {
    use ucsan_explorer::Error::{Internal, Task};
    use ucsan_findings::Error::Explorer;

    let (name, entry) = (&listed.entry, listed.function.1);
    let examined = examiner.examine(entry, name, overtime);
    if examiner.cancel.load(Relaxed) {
        return Answer::Interrupted;
    }
    match examined.and_then(|(report, inputs)| store.put(name, examiner, report, &inputs)) {
        Ok(report) => Answer::Explored(report.into()),
        Err(Error::Findings(Explorer(Task(why)))) if !examiner.task(entry).contracts.is_empty() => {
            Answer::Fatal(format!("in the contracts of `{name}`: {why}"))
        }
        Err(Error::Findings(Explorer(Task(why) | Internal(why)))) => Answer::Unsupported(why),
        Err(error) => Answer::Fatal(error.to_string()),
    }
}

fn alone(entry: Entry) -> Report {
    let mut report = Report::default();
    report.entries.push(entry);
    report
}
