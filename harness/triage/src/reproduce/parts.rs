//! What a reproducer is made from, and the pieces of its text.

use std::collections::BTreeSet;

use ucsan_build::Recipe;
use ucsan_explorer::{Task, Witness};
use ucsan_model::Program;

/// The run to repeat.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub program: &'a Program,
    pub recipe: &'a Recipe,
    pub task: &'a Task,
    pub witness: &'a Witness,
}

/// The parts of the program, as they are gathered.
#[derive(Default)]
pub(super) struct Parts {
    /// Storage and prototypes.
    pub declarations: Vec<String>,
    pub stubs: Vec<String>,
    /// The statements that build the input and call the entry.
    pub body: Vec<String>,
    /// What the program cannot do as the explored run did.
    pub caveats: BTreeSet<String>,
}
