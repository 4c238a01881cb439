//! Which functions the public headers and `extern` blocks declare.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use ucsan_model::{Body, FunctionId, Language, Program, Unit, files};
use walkdir::WalkDir;

use super::tokens::{is_word, tokens};

const HEADERS: [&str; 5] = ["h", "hh", "hpp", "hxx", "inl"];
/// How deep folders are searched, which also ends a cycle of links.
const DEPTH: usize = 8;

/// The functions of a program that others are meant to call.
#[derive(Debug, Default)]
pub struct Interface {
    /// The names of the program's own functions that the headers mention.
    declared: HashSet<String>,
    /// The headers and folders that could not be read, whose functions count as internal.
    pub unread: Vec<files::Error>,
}

impl Interface {
    /// `paths` are headers, folders of headers, and Rust files.
    pub fn read(paths: &[PathBuf], program: &Program) -> Self {
        let mut interface = Self::default();
        let mut names = HashSet::new();
        let walk = |path| WalkDir::new(path).follow_links(true).max_depth(DEPTH);
        for found in paths.iter().flat_map(walk) {
            let read = match found {
                Ok(file) if is_header(&file) => names_in(file.path()),
                Ok(_) => continue,
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => Err(files::Error::Io {
                    path: error.path().map(Path::to_owned).unwrap_or_default(),
                    cause: error
                        .into_io_error()
                        .unwrap_or(std::io::ErrorKind::Other.into()),
                }),
            };
            match read {
                Ok(more) => names.extend(more),
                Err(error) => interface.unread.push(error),
            }
        }
        for (_, function) in program.entries() {
            let name = function.body.as_ref().map(|body| plain(&body.name));
            if let Some(name) = name.filter(|name| !function.local && names.contains(*name)) {
                interface.declared.insert(name.to_owned());
            }
        }
        interface
    }

    /// Whether a header or an `extern` block declares the function. If those declare nothing of
    /// this program, whether it has external linkage.
    pub fn exports(&self, program: &Program, id: FunctionId) -> bool {
        let Some(function) = program.function(id).filter(|own| !own.local) else {
            return false;
        };
        let is_rust = |unit: &Unit| unit.language == Language::Rust;
        let is_declared = |body: &Body| self.declared.contains(plain(&body.name));
        program.unit(id.unit()).is_some_and(is_rust)
            || self.declared.is_empty()
            || function.body.as_ref().is_none_or(is_declared)
    }
}

/// The headers of C and C++ among some files and below some folders, in order.
pub fn headers_in(paths: &[PathBuf]) -> Vec<PathBuf> {
    let walk = |path| {
        WalkDir::new(path)
            .follow_links(true)
            .max_depth(DEPTH)
            .sort_by_file_name()
    };
    let files = paths.iter().flat_map(walk).flatten().filter(is_header);
    let is_whole = |path: &PathBuf| {
        path.extension()
            .is_none_or(|end| end != "rs" && end != "inl")
    };
    files
        .map(walkdir::DirEntry::into_path)
        .filter(is_whole)
        .unique()
        .collect()
}

/// A file that was named itself counts whatever it is called.
fn is_header(file: &walkdir::DirEntry) -> bool {
    let ends = |end: &str| file.path().extension().is_some_and(|own| own == end);
    !file.file_type().is_dir() && (file.depth() == 0 || ends("rs") || HEADERS.into_iter().any(ends))
}

/// Every word of a header outside its directives, since macros hide which are functions, and each
/// `fn` of Rust with no body.
fn names_in(path: &Path) -> Result<Vec<String>, files::Error> {
    let is_rust = path.extension().is_some_and(|end| end == "rs");
    // Directives that rename symbols also name the internal ones.
    let mut lines = files::source_lines(path)?;
    lines.retain(|line| {
        is_rust || !line.trim_ascii_start().starts_with(b"#") || opens_comment(line)
    });
    let text = lines.join(&b'\n');
    let tokens = tokens(&text);
    let declares = |at: usize| {
        let mut rest = tokens[at..].iter();
        at > 0
            && tokens[at - 1] == b"fn"
            && rest.find(|token| matches!(**token, b";" | b"{")) == Some(&&b";"[..])
    };
    let words = (0..tokens.len()).filter(|&at| is_word(tokens[at]) && (!is_rust || declares(at)));
    Ok(words
        .map(|at| String::from_utf8_lossy(tokens[at]).into_owned())
        .collect())
}

fn opens_comment(line: &[u8]) -> bool {
    let last = |mark: &[u8]| line.windows(2).rposition(|pair| pair == mark);
    last(b"/*") > last(b"*/")
}

/// The word by which a header would mention a function: `~Tree<int>` is `Tree`.
fn plain(name: &str) -> &str {
    let mut words = name.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.find(|word| !word.is_empty()).unwrap_or(name)
}
