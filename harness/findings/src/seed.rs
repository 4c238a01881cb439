//! A saved input, and what can be done with it once its program is built.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};
use ucsan_build::Recipe;
use ucsan_explorer::Task;
use ucsan_model::Program;
use ucsan_seeds::Description;

use crate::error::{Error, flatten, of_seed};
use crate::mirror::Mirror;
use crate::report::Finding;

/// One input to one entry, and how to build the program that it is for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Seed(pub(crate) ucsan_seeds::Seed);

/// Made by [`Seed::bind`].
pub struct BoundSeed<'a> {
    /// How to run it. Seeds do not store the switches `unconfined` and `show_output`; set them here.
    pub task: Task,
    pub(crate) bound: ucsan_seeds::BoundSeed<'a>,
}

/// How one run of a seed ended.
#[derive(Clone, Debug)]
pub enum Replay {
    /// With the seed's finding: the same kind of fault in the same function, or in any if that is gone.
    Occurs(Finding),
    /// With another fault, which may hide the seed's.
    Other(Finding),
    /// With no fault. The text completes "the entry", as in "returned".
    Passes(String),
    /// At a limit, before it could tell.
    Stopped(String),
}

/// Made by [`BoundSeed::reproducer`].
#[derive(Clone, Debug)]
pub struct Reproducer(ucsan_triage::Reproducer);

impl Seed {
    /// Reads and checks a seed file, which is never changed.
    pub fn load(path: &Path) -> Result<Self, Error> {
        ucsan_seeds::Seed::load(path).map(Self).map_err(of_seed)
    }

    /// Replaces `path` in one step.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        self.0.save(path).map_err(of_seed)
    }

    /// How to build the program.
    pub fn recipe(&self) -> &Recipe {
        &self.0.recipe
    }

    /// For sources that have moved.
    pub fn recipe_mut(&mut self) -> &mut Recipe {
        &mut self.0.recipe
    }

    /// Points the recipe at the sources that the seed at the absolute `path` now belongs to.
    pub fn relocate(&mut self, path: &Path) -> Result<(), Error> {
        self.0.relocate(path).map_err(of_seed)
    }

    /// The seed in the terms of one build of its program, which may have been edited since.
    pub fn bind<'a>(&'a self, program: &'a Program) -> Result<BoundSeed<'a>, Error> {
        let bound = self.0.bind(program).map_err(of_seed)?;
        let task = bound.task.clone();
        Ok(BoundSeed { task, bound })
    }
}

impl<'a> BoundSeed<'a> {
    fn with_task(&self) -> ucsan_seeds::BoundSeed<'a> {
        let mut bound = self.bound.clone();
        bound.task.clone_from(&self.task);
        bound
    }

    /// How the program differs from the one that the seed was saved for, as sentences.
    pub fn changes(&self) -> &[String] {
        &self.bound.changes
    }

    /// Runs the entry on the seed's input. `path` is where findings say that the seed is.
    pub fn replay(&self, path: &Path) -> Result<Replay, Error> {
        use ucsan_triage::Replay::{Occurs, Other, Passes, Stopped};
        let ending = ucsan_triage::replay(&self.with_task(), path);
        Ok(match ending.map_err(flatten)? {
            Occurs(finding) => Replay::Occurs(Finding::of(&finding)),
            Other(finding) => Replay::Other(Finding::of(&finding)),
            Passes(how) => Replay::Passes(how),
            Stopped(limit) => Replay::Stopped(limit),
        })
    }

    /// What the seed was saved for, as in "out-of-bounds at src/name.c:18".
    pub fn expectation(&self) -> String {
        self.bound.expectation()
    }

    /// A program and arguments that run the seed and trap at its fault. It needs `scratch` to last.
    pub fn debug_command(&self, scratch: &Path) -> Result<Vec<OsString>, Error> {
        let ucsan_seeds::BoundSeed { program, input, .. } = &self.bound;
        ucsan_explorer::debug_command(program, &self.task, input, scratch).map_err(Error::from)
    }

    /// The entry, its types and every object, decoded.
    pub fn describe(&self) -> Description {
        ucsan_seeds::describe(&self.bound)
    }

    /// A stand-alone program, to be saved as `path`. This runs the seed, to learn the order of its calls.
    pub fn reproducer(&self, path: &Path) -> Result<Reproducer, Error> {
        let written = ucsan_triage::reproducer(&self.with_task(), path);
        written.map(Reproducer).map_err(flatten)
    }
}

impl Reproducer {
    /// The source text.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The shell command that builds it, in the folder where it is saved.
    pub fn command(&self) -> String {
        self.0.command.clone()
    }

    /// Where it may behave otherwise than the explored run did, as sentences.
    pub fn caveats(&self) -> impl Iterator<Item = &str> {
        self.0.caveats.iter().map(String::as_str)
    }

    /// Writes it, unless that would replace one of the program's sources.
    pub fn save(&self) -> Result<(), Error> {
        self.0.save().map_err(flatten)
    }
}
