//! What triage reads of a program's sources as a whole.

use std::path::PathBuf;
use std::sync::OnceLock;

use ucsan_build::Recipe;
use ucsan_drivers::c::Interface;
use ucsan_model::{FunctionId, Program, SourceFiles, files};

/// Reads what it needs on first use, so the triages of many entries of one program should share one.
#[derive(Debug, Default)]
pub struct Codebase {
    pub files: SourceFiles,
    headers: Vec<PathBuf>,
    interface: OnceLock<Interface>,
}

impl Codebase {
    pub fn new(recipe: &Recipe) -> Self {
        Self {
            headers: recipe.interface.clone(),
            ..Self::default()
        }
    }

    /// Whether a function is part of the program's public API.
    pub fn exports(&self, program: &Program, id: FunctionId) -> bool {
        if let Some((_, function)) = program.driven(id) {
            return function.public;
        }
        let read = || Interface::read(&self.headers, program);
        self.interface.get_or_init(read).exports(program, id)
    }

    /// The headers that [`Self::exports`] has needed and could not read.
    pub fn unread_headers(&self) -> &[files::Error] {
        (self.interface.get()).map_or(&[], |interface| &interface.unread)
    }
}
