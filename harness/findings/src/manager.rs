//! Builds, explores and triages in one call, as `cargo ucsan run` does.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ucsan_build::{Builder, Recipe};
use ucsan_explorer::{Progress, Task};
use ucsan_model::Program;
use ucsan_pipeline::{Depth, Pipeline, Subject, Target};

use crate::error::{Error, flatten};
use crate::mirror::Mirror;
use crate::report::{Finding, Report};

/// What a [`Manager`] has to say while it runs.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// About ten times a second.
    Progress(Progress),
    /// A fault whose seed is saved. The report has it minimised, graded, and merged with its like.
    Found(&'a Finding),
}

/// One program, and a search from one of its functions.
#[derive(Debug)]
pub struct Manager {
    subject: Subject,
    out: PathBuf,
    /// What to explore, and how: the budget, the scope, the checkers and so on.
    pub task: Task,
    /// Run each finding's reproducer under a stock sanitizer.
    pub confirm: bool,
    /// The longest time to spend on minimising and explaining one finding.
    pub effort: Duration,
}

impl Manager {
    /// Builds the recipe, or opens the executable that it names. The cache and seeds go below `out`.
    /// The nearest `ucsan.toml` in the recipe's folder or above it applies.
    pub fn new(recipe: Recipe, entry: &str, out: &Path) -> Result<Self, Error> {
        let pipeline = Pipeline {
            out,
            jobs: Builder::new(out).jobs,
            fuzzing: Default::default(),
            cancel: &AtomicBool::new(false),
            on_event: &log_warning,
        };
        let config = pipeline.optional_config(&recipe.folder);
        let mut target = Target::new(recipe);
        target.setup.entry = Some(entry.to_owned());
        let (subject, mut task) = pipeline.prepare(&target, &config).map_err(flatten)?;
        // The file may be about another function of that name, and nobody asked for it.
        if let Err(error) = ucsan_explorer::check(&subject.program, &task) {
            tracing::warn!("the contracts of ucsan.toml are ignored: {error}");
            task.contracts.clear();
        }
        Ok(Self {
            subject,
            out: out.to_owned(),
            task,
            confirm: false,
            effort: ucsan_triage::DEFAULT_EFFORT,
        })
    }

    /// For [`Seed::bind`](crate::Seed::bind).
    pub fn program(&self) -> &Program {
        &self.subject.program
    }

    /// Explores until no path is left or the budget is spent.
    pub fn run(&self) -> Result<Report, Error> {
        self.run_with(&AtomicBool::new(false), |_| {})
    }

    /// As [`run`](Self::run), with events from the workers' threads. Setting `cancel` ends the search early.
    pub fn run_with(
        &self,
        cancel: &AtomicBool,
        on_event: impl Fn(Event<'_>) + Sync,
    ) -> Result<Report, Error> {
        let relay = |event: ucsan_pipeline::Event<'_>| match event {
            ucsan_pipeline::Event::Searching(progress) => on_event(Event::Progress(progress)),
            ucsan_pipeline::Event::Found(finding) => on_event(Event::Found(&Finding::of(finding))),
            other => log_warning(other),
        };
        let pipeline = Pipeline {
            out: &self.out,
            jobs: self.task.jobs,
            fuzzing: Default::default(),
            cancel,
            on_event: &relay,
        };
        let depth = Depth::Full {
            effort: self.effort,
            confirm: self.confirm,
            hurry: false,
        };
        let examined = pipeline.examine(&self.subject, &self.task, depth);
        Ok(Report::of(&examined.map_err(flatten)?.report))
    }
}

fn log_warning(event: ucsan_pipeline::Event<'_>) {
    if let ucsan_pipeline::Event::Warning(warning) = event {
        tracing::warn!("{warning}");
    }
}
