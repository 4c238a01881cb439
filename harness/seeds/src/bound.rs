//! A seed together with a build of its program: what can be replayed, described and reproduced.

use ucsan_explorer::Task;
use ucsan_model::{Input, Program};

use crate::file::Seed;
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
