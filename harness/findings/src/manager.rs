//! Builds, explores and judges in one call, as `cargo ucsan run` does.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use ucsan_build::{Builder, Recipe};
use ucsan_explorer::{Progress, Task};
use ucsan_model::Program;

use crate::{Error, Finding, Report, Triage};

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
    program: Program,
    recipe: Recipe,
    out: PathBuf,
    /// What to explore, and how: the budget, the scope, the checkers and so on.
    pub task: Task,
    /// Run each finding's reproducer under a stock sanitizer.
    pub confirm: bool,
    /// The longest time to spend on minimising and explaining one finding.
    pub effort: std::time::Duration,
}

impl Manager {
    /// Builds the recipe, or opens the executable that it names. The cache and seeds go below `out`.
    pub fn new(recipe: Recipe, entry: &str, out: &Path) -> Result<Self, Error> {
        let builder = Builder::new(out);
        let program = builder.build(&recipe)?.program;
        let entry = program
            .find_entry(entry)
            .map_err(|error| Error::Input(error.to_string()))?;
        Ok(Self {
            task: Task {
                jobs: builder.jobs,
                ..Task::new(entry)
            },
            program,
            recipe,
            out: out.to_owned(),
            confirm: false,
            effort: crate::triage::DEFAULT_EFFORT,
        })
    }

    /// For [`Seed::bind`](crate::Seed::bind).
    pub fn program(&self) -> &Program {
        &self.program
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
        let mut triage = Triage::new(&self.program, &self.task, &self.recipe, &self.out);
        (triage.confirm, triage.effort) = (self.confirm, self.effort);
        let relay = |event: ucsan_explorer::Event<'_>| match event {
            ucsan_explorer::Event::Progress(progress) => on_event(Event::Progress(progress)),
            ucsan_explorer::Event::Witness(witness) => {
                // A seed that cannot be saved now fails again for the report, which says why.
                if let Ok(Some(finding)) = triage.note(witness) {
                    on_event(Event::Found(&finding));
                }
            }
        };
        triage.report(&ucsan_explorer::explore(
            &self.program,
            &self.task,
            cancel,
            &relay,
        )?)
    }
}
