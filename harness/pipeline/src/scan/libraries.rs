//! The part of a scan that calls each C or C++ library through its public API.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use ucsan_explorer::Task;
use ucsan_model::{AssumptionKind, Confidence, Finding, HARNESS, Report, SiteKind, bare_name};
use ucsan_runtime::abi::Code;
use ucsan_triage::Grading;

use super::graph::digest;
use super::listing::Listing;
use super::store::Store;
use super::survey::Survey;
use super::turns::LEADS_WORTH;
use crate::config::SearchOptions;
use crate::error::Error;
use crate::event::Warning;
use crate::library::{Library, Outline, Search, outlines};
use crate::pipeline::Pipeline;

/// With no `--time`, a library gets this for each of its decisions, within the two limits.
const FOR_A_DECISION: Duration = Duration::from_millis(40);
const LEAST_TIME: Duration = Duration::from_secs(2);
const MOST_TIME: Duration = Duration::from_secs(600);
/// Searches from single functions give only leads, and get one part in this many of the time.
const LEADS_PART: u32 = 8;
/// With no `--time`, they get at least this, which small libraries do not use up.
const LEAST_FOR_LEADS: Duration = Duration::from_secs(10);

/// What a scan does with the faults of libraries, and what it starts from.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct LibraryOptions {
    /// Do not run reproducers under a stock sanitizer.
    pub no_confirm: bool,
    /// Learn from the project's tests and examples.
    pub tests: bool,
}

pub(super) struct Libraries<'a> {
    pipeline: Pipeline<'a>,
    survey: &'a Survey,
    /// Each with the index of its program.
    outlines: Vec<(usize, Outline)>,
}

impl<'a> Libraries<'a> {
    pub fn find(pipeline: Pipeline<'a>, survey: &'a Survey) -> Result<Self, Error> {
        let mut all = Vec::new();
        for (program, index) in survey.indices.iter().enumerate() {
            for mut outline in outlines(&pipeline, &index.subject)? {
                let skips = |name: &str| {
                    survey
                        .config
                        .skips(name)
                        .then(|| "the configuration skips it".into())
                };
                outline.api.skip(|_, function| skips(&function.name));
                ucsan_drivers::c::contracts::guess(&mut outline.api);
                survey.config.state_contracts(&mut outline.api)?;
                all.push((program, outline));
            }
        }
        for function in survey.config.contracted_for_programs() {
            let mut public = all.iter().flat_map(|(_, outline)| &outline.api.functions);
            if survey.listing.mentions(function) && !public.any(|own| own.name == function) {
                pipeline.warn(Warning::PrivateContracts { function });
            }
        }
        Ok(Self {
            pipeline,
            survey,
            outlines: all,
        })
    }

    pub fn covers(&self, program: usize) -> bool {
        self.outlines.iter().any(|(own, _)| *own == program)
    }

    /// The time that a library gets if the user names none.
    fn usual_time(&self, program: usize) -> Duration {
        let units = self.survey.indices[program].subject.program.units();
        let sites = units
            .iter()
            .filter(|unit| !unit.is_model)
            .flat_map(|unit| &unit.sites);
        let decisions = sites.filter(|site| site.kind == SiteKind::Branch).count() as u32;
        let sharers = self
            .outlines
            .iter()
            .filter(|(own, _)| *own == program)
            .count() as u32;
        (FOR_A_DECISION * decisions / sharers.max(1)).clamp(LEAST_TIME, MOST_TIME)
    }

    fn usual_total(&self) -> Duration {
        self.outlines
            .iter()
            .map(|(program, _)| self.usual_time(*program))
            .sum()
    }

    /// The limit on the searches from single functions, if there is one.
    pub fn time_for_functions(&self, options: &SearchOptions) -> Option<Duration> {
        if self.outlines.is_empty() {
            return options.time;
        }
        // For other programs, such as Rust's, those searches are all that there is.
        let entries = &self.survey.listing.entries;
        let others = entries
            .iter()
            .filter(|listed| !self.covers(listed.program))
            .count();
        let worth = LEADS_WORTH + others;
        let share = (worth as f64 / (LEADS_WORTH as f64 * f64::from(LEADS_PART))).min(0.5);
        match options.time {
            Some(time) => Some(time.mul_f64(share)),
            None if others > 0 || options.budget.is_some() => None,
            None => Some(LEAST_FOR_LEADS.max(self.usual_total() / LEADS_PART)),
        }
    }

    /// Lowers what a search from one function of C or C++ has found, since it invented the state.
    pub fn make_leads(&self, program: usize, findings: &mut [Finding]) {
        let subject = &self.survey.indices[program].subject;
        for finding in findings.iter_mut().filter(|_| !subject.recipe.has_rust()) {
            // A harness is a real caller, and programs are not checked for leaks.
            let is_judged = self.covers(program) && finding.code != Code::Leak as u8;
            if finding.entry.ends_with(HARNESS)
                || !is_judged && finding.confidence == Confidence::High
            {
                continue;
            }
            let text = "public calls can lead here, though the scan has not found such calls";
            finding.assume(AssumptionKind::Unreproduced, text);
        }
    }

    /// Builds each library with its driver. One whose driver does not build is left out, with a warning.
    pub fn open(&self, model: &Task) -> Result<Vec<Library>, Error> {
        let opened = self
            .outlines
            .iter()
            .map(|(program, outline)| self.open_one(*program, outline, model));
        opened.filter_map(Result::transpose).collect()
    }

    fn open_one(
        &self,
        program: usize,
        outline: &Outline,
        model: &Task,
    ) -> Result<Option<Library>, Error> {
        let subject = &self.survey.indices[program].subject;
        match Library::open(&self.pipeline, subject, outline.clone(), model) {
            Err(Error::Build(
                error @ (ucsan_build::Error::Compile { .. } | ucsan_build::Error::Link(_)),
            )) => {
                self.pipeline.warn(Warning::NoPrograms(&error));
                Ok(None)
            }
            opened => opened.map(Some),
        }
    }

    /// Searches each library, and gives a report with no entries for each.
    pub fn search(&self, round: &Round<'_>) -> Result<Vec<Report>, Error> {
        let mut reports = Vec::new();
        let mut after = round.spent;
        let left = round
            .options
            .time
            .map(|time| time.saturating_sub(round.spent));
        for (number, (program, outline)) in self.outlines.iter().enumerate() {
            let usual = self.usual_time(*program);
            let time = left.map_or(usual, |left| {
                left.mul_f64(usual.div_duration_f64(self.usual_total()))
            });
            let key = self.digest(*program, outline, round);
            let goes_on = round.options.time.is_some() || self.pipeline.fuzzing.is_users();
            if let Some(report) = round.store.get_library(number, key).filter(|_| !goes_on) {
                reports.push(report);
                continue;
            }
            if self.pipeline.cancel.load(Relaxed) {
                break;
            }
            let Some(mut library) = self.open_one(*program, outline, round.model)? else {
                continue;
            };
            let started = Instant::now();
            let report = self.search_one(*program, &mut library, round, [after, time])?;
            after += started.elapsed();
            let is_void = report.libraries.iter().any(|own| own.never_began());
            if !self.pipeline.cancel.load(Relaxed) && !is_void {
                round.store.put_library(number, key, &report)?;
            }
            reports.push(report);
        }
        Ok(reports)
    }

    fn search_one(
        &self,
        program: usize,
        library: &mut Library,
        round: &Round<'_>,
        [after, time]: [Duration; 2],
    ) -> Result<Report, Error> {
        let subject = &self.survey.indices[program].subject;
        let own = round
            .listing
            .entries
            .iter()
            .filter(|listed| listed.program == program);
        let listed: HashSet<_> = own
            .map(|listed| bare_name(subject.program.symbol(listed.function)))
            .collect();
        let search = Search {
            pipeline: &self.pipeline,
            time,
            after,
            confirm: !round.library_options.no_confirm,
            leads: round.leads,
            is_wanted: &|function| listed.contains(&function.name),
            with_tests: round.library_options.tests,
        };
        let mut report = search.run(library)?;
        if round.is_narrowed {
            let is_listed = |finding: &Finding| {
                listed.contains(&finding.entry)
                    || finding
                        .stack
                        .iter()
                        .any(|frame| listed.contains(&frame.function))
            };
            report.findings.retain(is_listed);
        }
        Ok(report)
    }

    /// Changes when a library's search could give another result, or name other lines.
    fn digest(&self, program: usize, outline: &Outline, round: &Round<'_>) -> u64 {
        let executable = self.survey.indices[program].subject.program.executable();
        let entries = Vec::from_iter(round.listing.entries.iter().map(|listed| &listed.entry));
        // An executable is named by a digest of all that it is made of.
        digest(&(
            executable,
            format!("{:?}", outline.api),
            entries,
            round.options_digest,
            round.library_options,
        ))
    }
}

/// What the searches of libraries get from the scan so far.
pub(super) struct Round<'a> {
    pub options: &'a SearchOptions,
    pub library_options: LibraryOptions,
    pub options_digest: u64,
    pub model: &'a Task,
    pub store: &'a Store,
    /// The entries of this partition, and whether those are only some of the program's functions.
    pub listing: &'a Listing,
    pub is_narrowed: bool,
    pub leads: &'a [&'a Finding],
    /// How long the scan has searched.
    pub spent: Duration,
}
