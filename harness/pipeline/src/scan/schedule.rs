//! Runs the entries of a scan on all cores.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use itertools::Itertools;
use ucsan_explorer::Task;
use ucsan_model::{Entry, FunctionId, Report, Skipped, Verdict};

use super::allowance::{Allowance, DEFAULT_BUDGET, Grant};
use super::answer::{Answer, answer};
use super::examiner::{Examiner, options_digest};
use super::graph::digest;
use super::libraries::{Libraries, LibraryOptions, Round};
use super::listing::Listed;
use super::part::{self, Part};
use super::partition::Partition;
use super::pool::{Lost, Pool};
use super::store::Store;
use super::survey::Survey;
use super::turns::{Turn, turns};
use crate::config::SearchOptions;
use crate::error::Error;
use crate::event::{Event, Stage, Warning};
use crate::library::Library;
use crate::pipeline::Pipeline;

/// An entry is given up once it has taken this many budgets, and [`HUNG_MARGIN`] more.
const HUNG_BUDGETS: u32 = 20;
const HUNG_MARGIN: Duration = Duration::from_secs(60);

pub struct Scan<'a> {
    pipeline: Pipeline<'a>,
    survey: &'a Survey,
    /// The model of every entry's task. Its entry is ignored.
    task: Task,
    options: SearchOptions,
    pub library_options: LibraryOptions,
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
        options.apply(&mut task);
        task.budget = options.budget.unwrap_or(DEFAULT_BUDGET);
        Ok(Self {
            pipeline,
            survey,
            task,
            options: options.clone(),
            library_options: LibraryOptions::default(),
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

    /// The C and C++ libraries among the programs, each built with its driver.
    pub fn libraries(&self) -> Result<Vec<Library>, Error> {
        let libraries = Libraries::find(self.pipeline, self.survey)?.open(&self.task)?;
        if libraries.is_empty() {
            return Err(Error::NoLibrary);
        }
        Ok(libraries)
    }

    /// Scans one share of the survey's entries, and saves the result.
    pub fn run(&self, partition: Partition) -> Result<Part, Error> {
        for driver in self
            .survey
            .drivers()
            .filter(|own| !own.unsafe_features.is_empty())
        {
            self.pipeline.warn(Warning::UnsafeBehindFeatures(driver));
        }
        let left_out = self.survey.left_out();
        if self.survey.listing.entries.is_empty()
            && let Some(block) = left_out.unsafe_blocks.first()
        {
            let (file, line) = (block.file.clone(), block.line);
            return Err(Error::NothingStarted { file, line });
        }
        // A library that cannot be called has only leads, which are hidden, so it would look clean.
        let uncalled = Mutex::new(Vec::new());
        let on_event = |event: Event<'_>| {
            let lost = match &event {
                Event::Warning(Warning::NoPrograms(error)) => {
                    let reason = error.to_string().lines().take(2).join(" | ");
                    Some(Skipped::new("the public API", reason))
                }
                Event::Warning(Warning::UnparsedHeaders {
                    is_named: true,
                    header,
                    error,
                    ..
                }) => Some(Skipped::new(
                    header.display().to_string(),
                    format!("it does not parse: {error}"),
                )),
                _ => None,
            };
            uncalled
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .extend(lost);
            (self.pipeline.on_event)(event);
        };
        let pipeline = Pipeline {
            on_event: &on_event,
            ..self.pipeline
        };
        let libraries = Libraries::find(pipeline, self.survey)?;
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
        let time = libraries.time_for_functions(&self.options);
        let jobs = self.pipeline.jobs.max(1);
        let in_all = time.map(|time| time.saturating_mul(jobs as u32));
        let turns = turns(self.survey, &libraries, &listing.entries, in_all);
        let mut options = SearchOptions {
            time,
            ..self.options.clone()
        };
        if self.options.time.is_none() {
            options.budget = Some(self.task.budget);
        }
        let mut allowance = Allowance::new(&options, jobs);
        let store = Store::new(self.pipeline.out);
        let mut reports = Vec::new();
        let mut outcome = self.run_all(&turns, &libraries, &store, &mut allowance, &mut reports);
        if outcome.is_ok() && reports.len() == listing.entries.len() {
            let leads: Vec<_> = reports.iter().flat_map(|report| &report.findings).collect();
            let round = Round {
                options: &self.options,
                library_options: self.library_options,
                options_digest: self.options_digest(),
                model: &self.task,
                store: &store,
                listing: &listing,
                is_narrowed: self.survey.narrowed || partition != Partition::WHOLE,
                leads: &leads,
                spent: allowance.elapsed(),
            };
            outcome = libraries.search(&round).map(|more| reports.extend(more));
            part.finished = outcome.is_ok() && !self.pipeline.cancel.load(Relaxed);
        }
        let failed = listing.failed.into_iter();
        reports.extend(failed.map(|failed| alone(Entry::unsupported(failed.name, failed.reason))));
        reports.push(left_out);
        part.report = part::join(reports);
        if part.finished && !self.library_options.no_confirm {
            let findings = &mut part.report.findings;
            for index in &self.survey.indices {
                let unconfined = self.task.switches.unconfined;
                ucsan_triage::confirm_rust(&index.subject.program, findings, unconfined);
            }
        }
        (part.report.incomplete)
            .append(&mut uncalled.lock().unwrap_or_else(PoisonError::into_inner));
        part.save()?;
        match outcome {
            // An interrupt also ends the tools, and what was found before that is worth showing.
            Err(error) if !self.pipeline.cancel.load(Relaxed) => Err(error),
            _ => Ok(part),
        }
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

    /// What an earlier scan found from an entry, if that still holds and no more could come of it.
    fn kept(&self, store: &Store, listed: &Listed) -> Option<Report> {
        let report = store.get(&listed.entry, &self.examiner(listed))?;
        let goes_on = self.options.time.is_some() || self.pipeline.fuzzing.is_users();
        let is_done = |entry: &Entry| entry.gaps.is_empty();
        (!goes_on || report.entries.iter().all(is_done)).then_some(report)
    }

    /// Builds what the processes of a program's entries would otherwise each have to.
    /// Programs of public calls fuzz the internal functions of a library, which saves a build for those.
    fn prepare(&self, program: usize, is_library: bool) {
        let subject = &self.survey.indices[program].subject;
        subject.program.digest();
        if subject.recipe.has_rust() {
            return;
        }
        let is_worth_fuzzing = |listed: &Listed| {
            let task = || self.examiner(listed).task(listed.function);
            listed.program == program
                && !(is_library && subject.is_internal(listed.function))
                && ucsan_explorer::is_worth_fuzzing(&subject.program, &task())
        };
        for listed in &self.survey.listing.entries {
            if subject.fast(listed.function).get().is_none() && is_worth_fuzzing(listed) {
                self.pipeline.fast_build(subject, listed.function);
            }
        }
    }

    fn run_all(
        &self,
        turns: &[Turn<'_>],
        libraries: &Libraries<'_>,
        store: &Store,
        allowance: &mut Allowance,
        reports: &mut Vec<Report>,
    ) -> Result<(), Error> {
        let jobs = self.pipeline.jobs.max(1);
        let mut pool = Pool::new();
        let mut prepared = HashSet::new();
        let mut waiting = turns.iter();
        let mut shares_left: usize = turns.iter().map(|own| own.shares).sum();
        while !self.pipeline.cancel.load(Relaxed) && waiting.len() + pool.len() > 0 {
            let mut cached = false;
            let report = if pool.len() < jobs
                && let Some(&Turn { listed, shares }) = waiting.next()
            {
                shares_left -= shares;
                if let Some(report) = self.kept(store, listed) {
                    cached = true;
                    Some((listed, report))
                } else {
                    if prepared.insert(listed.program) {
                        allowance.leave_out(|| {
                            self.prepare(listed.program, libraries.covers(listed.program))
                        });
                    }
                    let grant = allowance.grant(shares, shares_left + shares);
                    if let Some(grant) = grant {
                        self.start(&mut pool, listed, grant, store)?;
                    }
                    grant.is_none().then(|| {
                        let reason = "the time ran out before its turn";
                        (listed, unexplored(listed, Verdict::Bounded, reason.into()))
                    })
                }
            } else if let Some(finished) = pool.wait() {
                let (listed, grant) = finished.tag;
                allowance.settle(grant, finished.elapsed);
                self.conclude(listed, finished.answer)?
                    .map(|report| (listed, report))
            } else {
                None
            };
            if let Some((listed, mut report)) = report {
                libraries.make_leads(listed.program, &mut report.findings);
                (self.pipeline.on_event)(Event::Scanned {
                    report: &report,
                    cached,
                    done: reports.len() + 1,
                    total: turns.len(),
                    left: allowance.left(),
                });
                reports.push(report);
            }
        }
        Ok(())
    }

    fn start<'l>(
        &self,
        pool: &mut Pool<(&'l Listed, Grant)>,
        listed: &'l Listed,
        grant: Grant,
        store: &Store,
    ) -> Result<(), Error> {
        let limit = (grant.budget.max(self.task.budget))
            .saturating_mul(HUNG_BUDGETS)
            .saturating_add(HUNG_MARGIN);
        let work = || {
            let answer = answer(self.examiner(listed), listed, grant, store);
            serde_json::to_vec(&answer).unwrap_or_default()
        };
        pool.start((listed, grant), limit, work)
            .map_err(Error::Fork)
    }

    /// The report in the answer of an entry's process. There is none if that was interrupted.
    fn conclude(
        &self,
        listed: &Listed,
        answer: Result<Vec<u8>, Lost>,
    ) -> Result<Option<Report>, Error> {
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
                Ok(Some(*report))
            }
            _ if self.pipeline.cancel.load(Relaxed) => Ok(None),
            Answer::Interrupted => Ok(None),
            Answer::Fatal(message) => Err(Error::Relayed { message }),
            Answer::Unsupported(reason) => {
                Ok(Some(unexplored(listed, Verdict::Unsupported, reason)))
            }
        }
    }
}

fn unexplored(listed: &Listed, verdict: Verdict, reason: String) -> Report {
    alone(Entry {
        verdict,
        file: listed.file.clone(),
        line: listed.line,
        ..Entry::unsupported(&listed.entry, reason)
    })
}

fn alone(entry: Entry) -> Report {
    Report {
        entries: vec![entry],
        ..Report::default()
    }
}
