//! From sites of a program to places in its source text.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ucsan_model::{FunctionId, Location, Program, SiteId, SiteKind, bare_name};

use crate::{Library, Place};

/// The lines of a source file, in whatever encoding it has.
pub(crate) type Lines = Arc<Vec<Vec<u8>>>;

/// Folders whose code is not the user's.
const SYSTEM_FOLDERS: &[&str] = &["/usr/include/", "/usr/lib/"];

pub(crate) struct Sources<'a> {
    program: &'a Program,
    /// Files below this folder are named relative to it.
    base: PathBuf,
    pub library: Arc<Library>,
}

impl<'a> Sources<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            base: std::env::current_dir().unwrap_or_default(),
            library: Arc::default(),
        }
    }

    /// Empty if the file cannot be read.
    pub fn lines(&self, file: &str) -> Lines {
        self.library.lines(self.base.join(file))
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
        let (Some(unit), Some(function)) =
            (self.program.unit(id.unit()), self.program.function(id))
        else {
            return Place::default();
        };
        let position = function.body.as_ref().and_then(|body| body.position);
        let place = position.map_or_else(
            || Place {
                file: self.shown(&unit.source),
                ..Place::default()
            },
            |at| self.place(unit.locate(&at)),
        );
        Place {
            function: bare_name(&function.symbol),
            ..place
        }
    }

    /// The frames of a stack of sites, with inlined functions spelled out.
    pub fn frames(&self, stack: &[SiteId]) -> Vec<Place> {
        let mut frames = Vec::new();
        // Clang's helper for an exception that may not pass has no source.
        let is_hidden = |site| {
            self.program.in_model(site)
                || symbol(self.program, owner(self.program, site)) == "__clang_call_terminate"
        };
        for &site in stack.iter().filter(|&&site| !is_hidden(site)) {
            let before = frames.len();
            frames.extend(self.program.locations(site).map(|at| self.place(at)));
            if frames.len() == before && !self.program.in_rust_library(site) {
                frames.extend(owner(self.program, site).map(|id| self.definition(id)));
            }
        }
        frames
    }

    /// The innermost frame of the user's code.
    pub fn innermost(&self, stack: &[SiteId]) -> Option<Place> {
        let frames = self.frames(stack);
        let own = frames.iter().find(|place| !is_system(&place.file));
        // Where none of a Rust program's code is running, its entry is to blame.
        let is_rust = stack
            .first()
            .is_some_and(|&site| self.program.in_rust_library(site));
        own.or(frames.first().filter(|_| !is_rust)).cloned()
    }
}

pub(crate) fn is_system(file: &str) -> bool {
    SYSTEM_FOLDERS.iter().any(|folder| file.starts_with(folder))
        || file.ends_with("/overlay/string")
        || ucsan_model::driver::is_toolchain_file(file)
}

pub(crate) fn read_lines(path: &Path) -> Vec<Vec<u8>> {
    let fits = |file: fs::Metadata| file.is_file() && file.len() <= ucsan_model::files::SIZE_LIMIT;
    if !fs::metadata(path).is_ok_and(fits) {
        return Vec::new();
    }
    let bytes = match fs::read(path).unwrap_or_default() {
        // UTF-16 reaches the compiler as UTF-8.
        wide if matches!(wide[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
            ucsan_model::files::read(path)
                .unwrap_or_default()
                .into_bytes()
        }
        bytes => bytes,
    };
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
    let line = |line: &[u8]| line.trim_ascii_end().to_vec();
    (bytes.split_inclusive(|&byte| byte == b'\n').map(line)).collect()
}

/// Removes `.`, and `..` unless a symbolic link makes that a different file.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    match path.components().any(|part| part == Component::ParentDir) {
        true => path.canonicalize().unwrap_or_else(|_| path.to_owned()),
        false => (path.components().filter(|&part| part != Component::CurDir)).collect(),
    }
}

/// The function that holds a site.
pub(crate) fn owner(program: &Program, site: SiteId) -> Option<FunctionId> {
    Some(FunctionId::new(site.unit(), program.site(site)?.function))
}

/// The function that a site calls directly.
pub(crate) fn callee(program: &Program, site: SiteId) -> Option<FunctionId> {
    match program.site(site)?.kind {
        SiteKind::Call { callee } => Some(FunctionId::new(site.unit(), callee?)),
        _ => None,
    }
}

/// The linker name of a function; empty if there is no such function.
pub(crate) fn symbol(program: &Program, function: Option<FunctionId>) -> &str {
    let function = function.and_then(|id| program.function(id));
    function.map_or("", |function| &function.symbol)
}
