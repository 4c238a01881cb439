//! What triage reads of a program's sources as a whole.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::OnceLock;

use ucsan_build::Recipe;
use ucsan_drivers::c::Interface;
use ucsan_model::{FunctionId, Language, Program, SourceFiles, files, is_system_file};

use crate::fields;

/// Reads what it needs on first use, so the triages of many entries of one program should share one.
#[derive(Debug, Default)]
pub struct Codebase {
    pub files: SourceFiles,
    headers: Vec<PathBuf>,
    interface: OnceLock<Interface>,
    maintained: OnceLock<HashSet<String>>,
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

    /// Reads now what each triage would, so that processes which are forked later share it.
    pub fn read_ahead(&self, program: &Program) {
        self.maintained(program);
    }

    /// The names of the fields to which the program's own code gives their values.
    pub(crate) fn maintained(&self, program: &Program) -> &HashSet<String> {
        self.maintained.get_or_init(|| {
            let text = |file: &str| self.files.lines(file.as_ref()).join(&b'\n');
            fields::maintained(own_files(program).into_iter().map(text))
        })
    }
}

/// The files of C and C++ that define the program's functions.
fn own_files(program: &Program) -> BTreeSet<&str> {
    let files = program.entries().filter_map(|(id, function)| {
        let unit = program.unit(id.unit())?;
        let file = unit.string(function.body.as_ref()?.position?.file);
        (unit.language != Language::Rust && !is_system_file(file)).then_some(file)
    });
    files.collect()
}
