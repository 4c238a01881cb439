//! What a program's sources say about it as a whole: its public functions and its own state.

mod fields;
mod interface;
mod tokens;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ucsan_build::Recipe;
use ucsan_model::{FunctionId, Language, Program};

use crate::Place;
use crate::source::{self, Lines};

/// Reads what it needs on first use, so the triages of many entries should share one.
#[derive(Default)]
pub struct Library {
    interface: Vec<PathBuf>,
    declared: OnceLock<HashSet<String>>,
    maintained: OnceLock<HashSet<String>>,
    files: Mutex<HashMap<PathBuf, Lines>>,
    digests: Mutex<HashMap<PathBuf, Option<String>>>,
}

impl Library {
    pub fn new(recipe: &Recipe) -> Self {
        Self {
            interface: recipe.interface.clone(),
            ..Self::default()
        }
    }

    /// Whether a public header or an `extern` block declares the function. If they are not known,
    /// or declare nothing of this program, whether it has external linkage.
    pub fn exports(&self, program: &Program, id: FunctionId) -> bool {
        if let Some((_, function)) = program.driven(id) {
            return function.public;
        }
        let (Some(unit), Some(function)) = (program.unit(id.unit()), program.function(id)) else {
            return false;
        };
        let Some(body) = function
            .body
            .as_ref()
            .filter(|_| unit.language != Language::Rust)
        else {
            return !function.local;
        };
        let declared = self.declared.get_or_init(|| {
            let names = interface::names(&self.interface);
            let defined = program.entries().filter(|(_, function)| !function.local);
            let bodies = defined.filter_map(|(_, function)| function.body.as_ref());
            let own = bodies.map(|body| interface::plain(&body.name));
            own.filter(|name| names.contains(*name))
                .map(str::to_owned)
                .collect()
        });
        !function.local && (declared.is_empty() || declared.contains(interface::plain(&body.name)))
    }

    /// Where a function is defined.
    pub fn definition(self: &Arc<Self>, program: &Program, id: FunctionId) -> Place {
        let mut sources = source::Sources::new(program);
        sources.library = self.clone();
        sources.definition(id)
    }

    /// Whether a place's line still has the text that it shows.
    pub fn still_has(&self, place: &Place) -> bool {
        let lines = self.lines(std::path::absolute(&place.file).unwrap_or_default());
        let line = (place.line as usize)
            .checked_sub(1)
            .and_then(|at| lines.get(at));
        String::from_utf8_lossy(line.map_or(&[], Vec::as_slice)).trim_end() == place.source
    }

    /// Reads now what each triage would, for processes that are forked later to share.
    pub fn read_ahead(&self, program: &Program) {
        if self.maintained.get().is_none() {
            self.maintains(program, "");
            own_files(program)
                .into_iter()
                .for_each(|file| _ = self.digest(file.into()));
        }
    }

    /// Whether the program's own code gives fields of this name their values.
    pub(crate) fn maintains(&self, program: &Program, field: &str) -> bool {
        let read = || {
            let files = own_files(program).into_iter();
            fields::maintained(files.map(|file| self.lines(file.into()).join(&b'\n')))
        };
        self.maintained.get_or_init(read).contains(field)
    }

    /// Empty if the file cannot be read.
    pub(crate) fn lines(&self, path: PathBuf) -> Lines {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        let read = |path: &PathBuf| source::read_lines(path).into();
        files.entry(path).or_insert_with_key(read).clone()
    }

    /// The same whatever ends the lines. None if the file cannot be read.
    pub(crate) fn digest(&self, path: PathBuf) -> Option<String> {
        let mut digests = self.digests.lock().unwrap_or_else(PoisonError::into_inner);
        let digest = |path: &PathBuf| {
            let lines = self.lines(path.clone());
            let hash = xxhash_rust::xxh3::xxh3_64(&lines.join(&b'\n'));
            (!lines.is_empty()).then(|| format!("{hash:016x}"))
        };
        digests.entry(path).or_insert_with_key(digest).clone()
    }
}

/// The files of C and C++ that define the program's functions.
fn own_files(program: &Program) -> BTreeSet<&str> {
    let files = program.entries().filter_map(|(id, function)| {
        let unit = program.unit(id.unit())?;
        let file = unit.string(function.body.as_ref()?.position?.file);
        (unit.language != Language::Rust && !source::is_system(file)).then_some(file)
    });
    files.collect()
}
