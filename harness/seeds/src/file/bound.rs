//! A seed together with a build of its program: what can be replayed, described and reproduced.

use ucsan_explorer::Task;
use ucsan_model::{Input, Program, SourceFiles, SourceMap, demangle};

use super::objects;
use super::seed::{Seed, code_digest};
use crate::error::Error;
use crate::view::View;

/// Made by [`Seed::bind`].
#[derive(Clone)]
pub struct BoundSeed<'a> {
    pub seed: &'a Seed,
    pub program: &'a Program,
    /// How to run it. Seeds do not store the switches `unconfined` and `show_output`; set them here.
    pub task: Task,
    /// Each object's key is its index in the seed.
    pub input: Input,
    /// How the program differs from the one that the seed was saved for, as sentences.
    pub changes: Vec<String>,
}

impl Seed {
    /// If a build has left the entry out on purpose, makes the recipe ask for it, and says so.
    pub fn ask_for_entry(&mut self, program: &Program) -> bool {
        let name = &self.entry.symbol;
        let is_left_out = program
            .undriven()
            .any(|(own, _)| own.name == *name && !own.is_wanted);
        if is_left_out {
            self.recipe.rust_entries = ucsan_build::RustEntries::Named(name.clone());
        }
        is_left_out
    }

    /// The seed in the terms of one build of its program, which may have been edited since.
    pub fn bind<'a>(&'a self, program: &'a Program) -> Result<BoundSeed<'a>, Error> {
        let gone = || Error::EntryGone(demangle(&self.entry.symbol));
        let entry = self.entry.function(program).ok_or_else(gone)?;
        let files = SourceFiles::default();
        let sources = SourceMap::new(program, &files);
        let mut changes: Vec<String> = (self.sources.iter())
            .filter(|(path, digest)| files.digest(path).is_some_and(|now| now != **digest))
            .map(|(path, _)| sources.shown(path))
            .map(|file| format!("{file} has changed since the seed was saved"))
            .collect();
        if changes.is_empty() && self.program.is_none() && self.code != code_digest(program) {
            changes.push("the program has changed since the seed was saved".into());
        }
        let input = objects::bind(&self.objects, program, &mut changes);
        Ok(BoundSeed {
            seed: self,
            program,
            task: self.options.task(Task::new(entry)),
            input,
            changes,
        })
    }
}

impl BoundSeed<'_> {
    pub(crate) fn view(&self) -> View<'_> {
        View::new(self.program, self.task.entry, &self.input)
    }

    /// What the seed was saved for, as in "out-of-bounds at src/name.c:18".
    pub fn expectation(&self) -> String {
        let expected = &self.seed.finding;
        format!("{} at {}:{}", expected.kind, expected.file, expected.line)
    }
}
