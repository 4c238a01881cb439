//! From sites of a program to places in its source text.

use std::path::{Component, Path, PathBuf};

use crate::demangle::bare_name;
use crate::ids::{FunctionId, SiteId};
use crate::place::Place;
use crate::program::Program;
use crate::source_files::{Lines, SourceFiles};
use crate::unit::Location;

pub struct SourceMap<'a> {
    pub program: &'a Program,
    pub files: &'a SourceFiles,
    /// Files below this folder are named relative to it.
    base: PathBuf,
}

impl<'a> SourceMap<'a> {
    pub fn new(program: &'a Program, files: &'a SourceFiles) -> Self {
        Self {
            program,
            files,
            base: std::env::current_dir().unwrap_or_default(),
        }
    }

    /// The lines of a file that a [`Place`] names.
    pub fn lines(&self, file: &str) -> Lines {
        self.files.lines(&self.base.join(file))
    }

    /// A path as reports show it.
    pub fn shown(&self, file: impl AsRef<Path>) -> String {
        let path = tidy(file.as_ref());
        let below = path.strip_prefix(&self.base).ok();
        let below = below.filter(|_| self.base.parent().is_some());
        below.unwrap_or(&path).to_string_lossy().into_owned()
    }

    pub fn place(&self, at: Location<'_>) -> Place {
        let file = self.shown(at.file);
        let lines = self.lines(&file);
        let text = (at.line as usize).checked_sub(1).and_then(|i| lines.get(i));
        let text = text.map_or(&[][..], Vec::as_slice);
        // Compilers count bytes.
        let column = match text.get(..(at.column as usize).wrapping_sub(1)) {
            Some(before) => String::from_utf8_lossy(before).chars().count() as u32 + 1,
            None => at.column,
        };
        Place {
            function: bare_name(at.function),
            file,
            line: at.line,
            column,
            source: String::from_utf8_lossy(text).trim_end().to_owned(),
        }
    }

    /// Where a function is defined.
    pub fn definition(&self, id: FunctionId) -> Place {
        let Some(unit) = self.program.unit(id.unit()) else {
            return Place::default();
        };
        let Some(function) = self.program.function(id) else {
            return Place::default();
        };
        let mut place = Place::default();
        match function.body.as_ref().and_then(|body| body.position) {
            Some(at) => place = self.place(unit.locate(&at)),
            None => place.file = self.shown(&unit.source),
        }
        place.function = bare_name(&function.symbol);
        place
    }

    /// The frames of a stack of sites, with inlined functions spelled out.
    pub fn frames(&self, stack: &[SiteId]) -> Vec<Place> {
        let mut frames = Vec::new();
        // Clang's helper for an exception that may not pass has no source.
        let is_hidden = |site| {
            self.program.in_model(site)
                || self.program.symbol(self.program.owner(site)) == "__clang_call_terminate"
        };
        for &site in stack.iter().filter(|&&site| !is_hidden(site)) {
            let before = frames.len();
            frames.extend(self.program.locations(site).map(|at| self.place(at)));
            if frames.len() == before && !self.program.in_rust_library(site) {
                frames.extend(self.program.owner(site).map(|id| self.definition(id)));
            }
        }
        frames
    }

    /// The innermost frame of the user's code.
    pub fn innermost(&self, stack: &[SiteId]) -> Option<Place> {
        let frames = self.frames(stack);
        let own = frames.iter().find(|place| !place.is_system());
        // Where none of a Rust program's code is running, its entry is to blame.
        if own.is_none() && self.program.in_rust_library(*stack.first()?) {
            return None;
        }
        own.or(frames.first()).cloned()
    }
}

/// Removes `.`, and `..` unless a symbolic link makes that a different file.
pub fn tidy(path: &Path) -> PathBuf {
    if path.components().any(|part| part == Component::ParentDir) {
        return path.canonicalize().unwrap_or_else(|_| path.to_owned());
    }
    let parts = path.components();
    parts.filter(|&part| part != Component::CurDir).collect()
}
