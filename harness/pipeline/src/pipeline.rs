//! The one way from a target to a report.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use ucsan_build::{Builder, Built, Recipe};
use ucsan_explorer::{Ending, Resources, Summary, Task, Witness};
use ucsan_model::{Caller, FastProgram, Finding, FunctionId, Program, Report, SiteId};
use ucsan_triage::{Batch, Codebase, Shortlist, Triage};

use crate::config::{Config, ConfigError};
use crate::corpus::Fuzzing;
use crate::error::Error;
use crate::event::{Event, Stage, Warning};
use crate::target::Target;

/// How much longer a second try gets, if a busy machine spent a whole budget on starting the program.
const START_UP: Duration = Duration::from_secs(1);

/// What all the work of one command shares.
#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    /// The folder for the cache, the seeds and the results.
    pub out: &'a Path,
    pub jobs: usize,
    pub fuzzing: Fuzzing<'a>,
    /// Once it is set, builds fail and searches end with what they have.
    pub cancel: &'a AtomicBool,
    /// Any thread may call it.
    pub on_event: &'a (dyn Fn(Event<'_>) + Sync),
}

/// A built program, with what has been read of its sources.
#[derive(Debug)]
pub struct Subject {
    pub program: Program,
    pub recipe: Recipe,
    pub codebase: Codebase,
    /// The driver that is built into it, if any.
    pub(crate) caller: Option<Caller>,
    /// Whether the build left out files that do not compile.
    lacks_files: bool,
    /// The programs of the fast tier, once a search has asked for one: that for exported entries,
    /// and that for all others.
    fast: [OnceLock<Option<FastProgram>>; 2],
}

/// How much triage the bugs of an entry get. `effort` is the time for the reruns of one bug.
#[derive(Clone, Copy)]
pub enum Depth {
    /// Every bug is examined, and its seed is saved as soon as the search sees it.
    Full {
        effort: Duration,
        confirm: bool,
        /// Once the search is cancelled, rerun and confirm nothing, since a user is waiting.
        hurry: bool,
    },
    /// The entry is one of many, so only a [`Shortlist`] of its bugs is examined.
    Shortlist { effort: Duration },
}

pub struct Examined {
    pub report: Report,
    pub summary: Summary,
    /// With [`Depth::Shortlist`], the id and the faulting site of each bug that was examined.
    pub sites: Vec<(String, SiteId)>,
}

impl Subject {
    /// `recipe` is what `program` was built from.
    pub fn new(program: Program, recipe: Recipe) -> Self {
        let codebase = Codebase::new(&recipe);
        Self {
            program,
            recipe,
            codebase,
            caller: None,
            lacks_files: false,
            fast: Default::default(),
        }
    }

    /// Whether a function is `static` or `inline`, so that an optimised build need not keep it.
    pub(crate) fn is_internal(&self, function: FunctionId) -> bool {
        let function = self.program.function(function);
        function.is_some_and(|function| function.local || function.weak)
    }

    pub(crate) fn fast(&self, entry: FunctionId) -> &OnceLock<Option<FastProgram>> {
        &self.fast[usize::from(self.is_internal(entry))]
    }

    /// Seeds go below `out`.
    pub fn triage<'a>(&'a self, task: &'a Task, out: &'a Path) -> Triage<'a> {
        Triage::new(&self.codebase, &self.program, &self.recipe, task, out)
    }
}

impl Pipeline<'_> {
    pub(crate) fn warn(&self, warning: Warning<'_>) {
        (self.on_event)(Event::Warning(warning));
    }

    /// The nearest `ucsan.toml`, for a single entry, which can do without one that does not load.
    pub fn optional_config(&self, folder: &Path) -> Config {
        let ignore = |error: ConfigError| self.warn(Warning::ConfigIgnored(&error));
        Config::load(None, folder)
            .map_err(ignore)
            .unwrap_or_default()
    }

    /// Gives `work` a builder that reports its progress and can be cancelled.
    pub fn with_builder<T>(&self, work: impl FnOnce(&mut Builder<'_>) -> T) -> T {
        (self.on_event)(Event::Entered(Stage::Building));
        let relay =
            |progress: ucsan_build::Progress<'_>| (self.on_event)(Event::Compiled(progress));
        let mut builder = Builder::new(self.out);
        builder.jobs = self.jobs;
        builder.cancel = Some(self.cancel);
        builder.on_progress = Some(&relay);
        work(&mut builder)
    }

    /// Also gives the files that were left out, if the target allows that.
    pub fn build(
        &self,
        target: &Target,
        config: &Config,
    ) -> Result<(Subject, Vec<(PathBuf, ucsan_build::Error)>), ucsan_build::Error> {
        let mut recipe = target.recipe.clone();
        recipe.interface.extend(config.public().iter().cloned());
        let Built {
            program, skipped, ..
        } = self.with_builder(|builder| {
            builder.keep_going = target.keep_going;
            builder.build(&recipe)
        })?;
        let mut subject = Subject::new(program, recipe);
        subject.lacks_files = !skipped.is_empty();
        Ok((subject, skipped))
    }

    /// The same program with a driver in it.
    pub(crate) fn build_with_caller(
        &self,
        plain: &Subject,
        caller: Caller,
    ) -> Result<Subject, Error> {
        let built = self.with_builder(|builder| {
            builder.keep_going = plain.lacks_files;
            builder.caller = Some(caller.clone());
            builder.build(&plain.recipe)
        })?;
        Ok(Subject {
            caller: Some(caller),
            lacks_files: plain.lacks_files,
            ..Subject::new(built.program, plain.recipe.clone())
        })
    }

    /// The program in which the fast tier can run an entry, if there is one. The first call builds it.
    pub(crate) fn fast_build(&self, subject: &Subject, entry: FunctionId) -> Option<FastProgram> {
        let is_internal = subject.is_internal(entry);
        let build = || {
            let mut builder = Builder::new(self.out);
            builder.jobs = self.jobs;
            builder.cancel = Some(self.cancel);
            builder.keep_going = subject.lacks_files;
            builder.caller.clone_from(&subject.caller);
            ucsan_build::build_fast(&builder, &subject.recipe, is_internal).unwrap_or_else(
                |error| {
                    if !self.cancel.load(Relaxed) {
                        self.warn(Warning::NoFastTier(&error));
                    }
                    None
                },
            )
        };
        subject.fast(entry).get_or_init(build).clone()
    }

    /// Builds a target that names its entry, and makes the task that it and `config` ask for.
    pub fn prepare(&self, target: &Target, config: &Config) -> Result<(Subject, Task), Error> {
        let (subject, skipped) = self.build(target, config)?;
        for (_, error) in &skipped {
            self.warn(Warning::FileLeftOut(error));
        }
        let mut task = target.setup.task(&subject.program)?;
        task.jobs = self.jobs;
        target.options.apply(&mut task);
        config.apply(&subject.program, &mut task);
        Ok((subject, task))
    }

    /// Explores one entry, and turns its bugs into findings whose seeds are saved.
    pub fn examine(&self, subject: &Subject, task: &Task, depth: Depth) -> Result<Examined, Error> {
        let entry = subject.program.symbol(task.entry);
        let _span = tracing::info_span!("examine", entry).entered();
        let triage = subject.triage(task, self.out);
        (self.on_event)(Event::Entered(Stage::Exploring));
        let mut summary = self.explore(subject, task, &triage, depth)?;

        (self.on_event)(Event::Entered(Stage::Examining));
        let reachable_sides = 2 * summary.coverage.sites.len() as u64;
        if let Depth::Shortlist { .. } = depth {
            drop_foreign_branches(&subject.program, task, &mut summary);
        }
        let bugs = summary
            .witnesses
            .iter()
            .filter(|run| run.ending == Ending::Bug);
        let mut sites = Vec::new();
        let mut dropped = 0;
        let batches = match depth {
            Depth::Full {
                effort,
                confirm,
                hurry,
            } => {
                let hurried = hurry && self.cancel.load(Relaxed);
                vec![Batch {
                    bugs: bugs.collect(),
                    effort: if hurried { Duration::ZERO } else { effort },
                    confirm: confirm && !hurried,
                }]
            }
            Depth::Shortlist { effort } => {
                let shortlist =
                    Shortlist::new(task, bugs.map(|bug| triage.candidate(bug)).collect());
                for candidate in &shortlist.chosen {
                    let site = candidate.witness.stack.first();
                    sites.extend(site.map(|&site| (candidate.at_best.id.clone(), site)));
                }
                dropped = shortlist.dropped;
                shortlist.batches(effort).into()
            }
        };
        let mut findings: Vec<Finding> = Vec::new();
        for batch in &batches {
            findings.extend(triage.findings(&summary, batch)?);
        }
        let mut report = triage.report(&summary, findings);
        let entry = &mut report.entries[0];
        entry.coverage.branches = reachable_sides;
        if dropped > 0 {
            let gap =
                format!("{dropped} more faults of the lowest grade are left out; `run` shows them");
            entry.gaps.push(gap.into());
        }
        self.warn_of_unread_files(subject);
        Ok(Examined {
            report,
            summary,
            sites,
        })
    }

    fn explore(
        &self,
        subject: &Subject,
        task: &Task,
        triage: &Triage<'_>,
        depth: Depth,
    ) -> Result<Summary, Error> {
        let is_alone = matches!(depth, Depth::Full { .. });
        let note = |witness: &Witness| match triage.note(witness) {
            Ok(finding) => (self.on_event)(Event::Found(&finding)),
            // Saving it fails again for the report, which ends with that error.
            Err(error) => tracing::warn!("a seed was not saved: {error}"),
        };
        let relay = |event: ucsan_explorer::Event<'_>| match event {
            ucsan_explorer::Event::Progress(progress) => {
                (self.on_event)(Event::Searching(progress))
            }
            ucsan_explorer::Event::Witness(run) if is_alone && run.ending == Ending::Bug => {
                note(run)
            }
            ucsan_explorer::Event::Witness(_) => {}
            ucsan_explorer::Event::Corpus(problem) => self.warn(Warning::Corpus(problem)),
            ucsan_explorer::Event::NoFastTier(error) => self.warn(Warning::NoFastTier(error)),
        };
        let corpus = self
            .fuzzing
            .corpora
            .folder(triage, is_alone || task.spend_budget);
        let resources = Resources {
            cancel: self.cancel,
            on_event: &relay,
            corpus: corpus.as_ref(),
            dictionaries: self.fuzzing.dictionaries,
            grammar: None,
            fast_build: &|| match depth {
                Depth::Full { .. } => {
                    (self.on_event)(Event::Entered(Stage::Building));
                    let program = self.fast_build(subject, task.entry);
                    (self.on_event)(Event::Entered(Stage::Exploring));
                    program
                }
                // A scan builds it before it forks, or not at all.
                Depth::Shortlist { .. } => subject.fast(task.entry).get().cloned().flatten(),
            },
        };
        let explore = |task| ucsan_explorer::explore(&subject.program, task, resources);
        let summary = explore(task)?;
        if summary.runs > 0 || is_alone {
            return Ok(summary);
        }
        let mut longer = task.clone();
        longer.budget = task.budget.saturating_add(START_UP);
        Ok(explore(&longer)?)
    }

    pub(crate) fn warn_of_unread_files(&self, subject: &Subject) {
        for error in subject.codebase.unread_headers() {
            self.warn(Warning::UnreadHeader(error));
        }
        for error in &subject.program.debug_info_problems() {
            self.warn(Warning::DebugInfo(error));
        }
    }
}

/// What an entry can reach and did not is in the report of the function that holds it. To list that
/// for every entry would take space in the square of the program's size.
fn drop_foreign_branches(program: &Program, task: &Task, summary: &mut Summary) {
    // A caller that is searched for the sake of another function has a report of its own.
    let is_own = |site| task.aims.is_empty() && program.owner(site) == Some(task.entry);
    (summary.coverage.sites).retain(|&site, taken| *taken != [false; 2] || is_own(site));
}
