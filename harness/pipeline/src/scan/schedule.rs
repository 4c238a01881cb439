//! Runs the entries on all cores, and passes the time that some leave to those that can use it.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ucsan_explorer::Task;
use ucsan_model::{Entry, FunctionId, Report};

use super::callers::CallerSearch;
use super::examiner::{Examiner, options_digest};
use super::graph::digest;
use super::listing::Listed;
use super::part::{self, Part};
use super::partition::Partition;
use super::pool::{Finished, Pool};
use super::store::Store;
use super::survey::Survey;
use crate::config::SearchOptions;
use crate::error::Error;
use crate::event::{Event, Stage, Warning};
use crate::pipeline::Pipeline;

const DEFAULT_BUDGET: Duration = Duration::from_secs(2);
/// An entry that still covers new branches may go on for this many more budgets.
const OVERTIME: u32 = 4;
/// An entry is given up once it has taken this many budgets, and [`HUNG_MARGIN`] more.
const HUNG_BUDGETS: u32 = 20;
const HUNG_MARGIN: Duration = Duration::from_secs(60);

pub struct Scan<'a> {
    pipeline: Pipeline<'a>,
    survey: &'a Survey,
    /// The model of every entry's task. Its entry is ignored.
    task: Task,
}

/// What the process of one entry answers. Errors and warnings cross the pipe as their messages.
#[derive(Serialize, Deserialize)]
enum Answer {
    Explored {
        report: Box<Report>,
        warnings: Vec<String>,
    },
    Unsupported(String),
    /// A mistake of the user's, or trouble that every other entry would meet too.
    Fatal(String),
    Interrupted,
}

impl<'a> Scan<'a> {
    /// Once the pipeline is cancelled, the entries under way are dropped and no other starts.
    pub fn new(
        pipeline: Pipeline<'a>,
        survey: &'a Survey,
        options: &SearchOptions,
    ) -> Result<Self, Error> {
        if !options.contracts.is_empty() {
            return Err(Error::ContractInScan);
        }
        let mut task = Task::new(FunctionId(0));
        task.budget = DEFAULT_BUDGET;
        task.switches.run_initialisers = true;
        options.apply(&mut task);
        Ok(Self {
            pipeline,
            survey,
            task,
        })
    }

    fn examiner(&self, listed: &Listed) -> Examiner<'_> {
        Examiner {
            index: &self.survey.indices[listed.program],
            model: &self.task,
            config: &self.survey.config,
            pipeline: self.pipeline,
        }
    }

    /// Scans one share of the survey's entries, and saves the result.
    pub fn run(&self, partition: Partition) -> Result<Part, Error> {
        (self.pipeline.on_event)(Event::Entered(Stage::Scanning));
        let mut part = Part::new(
            partition,
            self.code_digest(),
            self.options_digest(),
            self.pipeline.out,
        );
        // Should this scan be killed, no older result may pass for it.
        part.save()?;
        let mut listing = self.survey.listing.clone();
        listing.partition(partition);
        // Small functions finish early, and leave their time to the large ones.
        let size = |listed: &Listed| self.examiner(listed).index.reach(listed.function).size;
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

    fn code_digest(&self) -> u64 {
        let entries = self.survey.listing.entries.iter();
        let code = entries.map(|listed| {
            (
                &listed.entry,
                self.examiner(listed).index.digest(listed.function),
            )
        });
        digest(&Vec::from_iter(code))
    }

    fn options_digest(&self) -> u64 {
        let config = &self.survey.config;
        let contracts =
            (config.contracted()).map(|name| format!("{name}{:?}", config.contracts(name)));
        let version = env!("CARGO_PKG_VERSION");
        digest(&(
            version,
            options_digest(self.task.clone()),
            Vec::from_iter(contracts),
        ))
    }

    fn run_all(&self, entries: &[Listed], reports: &mut Vec<Report>) -> Result<(), Error> {
        let Pipeline {
            out,
            cancel,
            on_event,
            ..
        } = self.pipeline;
        let store = Store::new(out);
        let mut pool = Pool::new();
        let mut deliver = |report: Report, cached| {
            on_event(Event::Scanned {
                report: &report,
                cached,
                done: reports.len() + 1,
                total: entries.len(),
            });
            reports.push(report);
        };
        let budget = self.task.budget;
        let jobs = self.pipeline.jobs.max(1);
        let limit = budget
            .saturating_mul(HUNG_BUDGETS)
            .saturating_add(HUNG_MARGIN);
        // The budgets of the explored entries, and the time that they took.
        let mut granted = Duration::ZERO;
        let mut spent = Duration::ZERO;
        let mut waiting = entries.iter();
        while !cancel.load(Relaxed) && waiting.len() + pool.len() > 0 {
            if pool.len() < jobs
                && let Some(listed) = waiting.next()
            {
                let examiner = self.examiner(listed);
                if let Some(report) = store.get(&listed.entry, &examiner) {
                    deliver(report, true);
                    continue;
                }
                let subject = &examiner.index.subject;
                subject.codebase.read_ahead(&subject.program);
                let share = granted.saturating_sub(spent) / jobs as u32;
                let overtime = share.min(budget.saturating_mul(OVERTIME));
                let work = || {
                    let answer = answer(examiner, listed, overtime, &store);
                    serde_json::to_vec(&answer).unwrap_or_default()
                };
                pool.start(listed, limit, work).map_err(Error::Fork)?;
            } else if let Some(Finished {
                tag: listed,
                elapsed,
                answer,
            }) = pool.wait()
            {
                granted = granted.saturating_add(budget);
                spent += elapsed;
                let answer = match answer {
                    Ok(bytes) => serde_json::from_slice(&bytes)
                        .unwrap_or_else(|cause| Answer::Unsupported(cause.to_string())),
                    Err(lost) => Answer::Unsupported(lost.to_string()),
                };
                match answer {
                    Answer::Explored { report, warnings } => {
                        for warning in &warnings {
                            self.pipeline.warn(Warning::Relayed(warning));
                        }
                        deliver(*report, false);
                    }
                    _ if cancel.load(Relaxed) => {}
                    Answer::Interrupted => {}
                    Answer::Fatal(message) => return Err(Error::Relayed { message }),
                    Answer::Unsupported(reason) => {
                        let entry = Entry {
                            file: listed.file.clone(),
                            line: listed.line,
                            ..Entry::unsupported(&listed.entry, reason)
                        };
                        deliver(alone(entry), false);
                    }
                }
            }
        }
        Ok(())
    }
}

/// The work of a forked process, which must leave the terminal to its parent.
fn answer(examiner: Examiner<'_>, listed: &Listed, overtime: Duration, store: &Store) -> Answer {
    use ucsan_explorer::Error::{Internal, Task};

    let warnings = Mutex::new(Vec::new());
    let collect = |event: Event<'_>| {
        if let (Event::Warning(warning), Ok(mut warnings)) = (event, warnings.lock()) {
            warnings.push(warning.to_string());
        }
    };
    let mut examiner = examiner;
    examiner.pipeline.on_event = &collect;
    let result = examine_and_store(&examiner, listed, overtime, store);
    let has_contracts = !examiner.task(listed.function).contracts.is_empty();
    match result {
        Ok(None) => Answer::Interrupted,
        Ok(Some(report)) => Answer::Explored {
            report: report.into(),
            warnings: warnings.into_inner().unwrap_or_default(),
        },
        Err(Error::Explorer(Task(why))) if has_contracts => {
            Answer::Fatal(format!("in the contracts of `{}`: {why}", listed.entry))
        }
        Err(error @ Error::Explorer(Task(_) | Internal(_))) => {
            Answer::Unsupported(error.to_string())
        }
        Err(error) => Answer::Fatal(error.to_string()),
    }
}

/// None if the search was cancelled, and so proves too little to be kept.
fn examine_and_store(
    examiner: &Examiner<'_>,
    listed: &Listed,
    overtime: Duration,
    store: &Store,
) -> Result<Option<Report>, Error> {
    let task = Task {
        overtime,
        ..examiner.task(listed.function)
    };
    let examined = examiner.examine(&task)?;
    let mut report = examined.report;
    // The listing may have lengthened the function's name, to tell it from others.
    let name = &listed.entry;
    report.entries[0].entry.clone_from(name);
    for finding in &mut report.findings {
        finding.entry.clone_from(name);
        for sighting in &mut finding.also {
            sighting.entry.clone_from(name);
        }
    }
    let mut callers = CallerSearch::new(examiner, listed.function);
    callers.settle(&mut report.findings, &examined.sites)?;
    if examiner.pipeline.cancel.load(Relaxed) {
        return Ok(None);
    }
    store
        .put(name, examiner, report, &callers.dependencies)
        .map(Some)
}

fn alone(entry: Entry) -> Report {
    Report {
        entries: vec![entry],
        ..Report::default()
    }
}
