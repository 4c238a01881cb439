//! What the project's own files show of a library: its calls, and sample data.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use itertools::Itertools;
use ucsan_build::{Compilation, Parser};
use ucsan_drivers::c::Api;
use ucsan_drivers::c::example::Example;
use ucsan_model::{Caller, naming};
use walkdir::WalkDir;

/// In bytes. A longer file would make every mutant of it slow.
pub(super) const LONGEST_SAMPLE: u64 = 16 << 10;
const MOST_SAMPLES: usize = 512;
const FOLDERS: &[&str] = &[
    "test",
    "tests",
    "testdata",
    "example",
    "examples",
    "sample",
    "samples",
    "fuzz",
    "fuzzing",
    "corpus",
    "unittest",
    "unittests",
];
const DEPTH: usize = 5;
const SOURCES: &[&str] = &["c", "cc", "cpp", "cxx"];
const OTHER_CODE: &[&str] = &["h", "hpp", "o", "py", "sh", "am", "cmake"];

#[derive(Default)]
pub(super) struct Project {
    pub examples: Vec<Example>,
    /// The data files of tests, and the literals in their code.
    pub samples: Vec<Vec<u8>>,
}

pub(super) struct Reader<'a> {
    pub parser: Parser,
    pub api: &'a Api,
    pub caller: &'a Caller,
    pub compilations: Vec<Compilation>,
    /// No file is begun after this.
    pub deadline: Instant,
}

impl Reader<'_> {
    /// The library's own sources, and before them its tests and examples if `with_tests`.
    pub fn read(&self, with_tests: bool) -> Project {
        let mut project = Project::default();
        let files = if with_tests {
            files_of_tests(&self.compilations)
        } else {
            Vec::new()
        };
        let sources = files.iter().filter(|file| has_ending(file, SOURCES));
        let tests = sources.filter_map(|file| Some((self.as_caller(file)?, true)));
        let own = self.compilations.iter().map(|own| (own.clone(), false));
        let mut literals = Vec::new();
        for (compilation, is_outside) in tests.chain(own).unique_by(|(own, _)| own.file.clone()) {
            if Instant::now() >= self.deadline {
                break;
            }
            match self.parser.callers(self.api, &compilation, is_outside) {
                Ok(callers) => {
                    project.examples.extend(callers.examples);
                    literals.extend(callers.literals);
                }
                Err(error) => tracing::debug!(file = ?compilation.file, %error, "not read"),
            }
        }
        // Most short literals are names and messages.
        let literals = literals.into_iter().unique().sorted_by_key(Vec::len).rev();
        project.samples = [contents(&files), literals.take(MOST_SAMPLES).collect()].concat();
        project
    }

    /// A file of the tests is compiled as a reproducer is.
    fn as_caller(&self, file: &Path) -> Option<Compilation> {
        let like = (self.compilations.iter()).find(|own| own.file == self.caller.like)?;
        let mut flags = [like.flags.clone(), self.caller.flags()].concat();
        let cpp = !has_ending(file, &["c"]);
        flags.retain(|flag| cpp == like.cpp || !flag.starts_with("-std="));
        Some(Compilation {
            file: file.to_owned(),
            flags,
            cpp,
            folder: like.folder.clone(),
        })
    }
}

fn has_ending(file: &Path, endings: &[&str]) -> bool {
    (file.extension()).is_some_and(|end| endings.iter().any(|own| end == *own))
}

fn files_below(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let all = WalkDir::new(folder).max_depth(depth).sort_by_file_name();
    let visible = all.into_iter().filter_entry(is_visible).flatten();
    visible
        .map(walkdir::DirEntry::into_path)
        .filter(|path| path.is_file())
}

/// Whether nothing above a folder is the project's.
fn is_root(folder: &Path) -> bool {
    let is_working = std::env::current_dir().is_ok_and(|own| own == folder);
    is_working
        || [".git", "Cargo.toml"]
            .iter()
            .any(|name| folder.join(name).exists())
}

/// The tests and examples that lie beside some sources, or one level up: whole folders, and single sources.
fn files_of_tests(sources: &[Compilation]) -> Vec<PathBuf> {
    let folders = sources.iter().filter_map(|own| own.file.parent());
    let near =
        folders.flat_map(|folder| folder.ancestors().take(if is_root(folder) { 1 } else { 2 }));
    let beside = near
        .unique()
        .flat_map(|folder| fs::read_dir(folder).into_iter().flatten());
    let is_of_tests = |path: &PathBuf| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_named = naming::has_word(&stem, FOLDERS);
        is_named && path.is_dir()
            || (is_named || stem.ends_with("test")) && has_ending(path, SOURCES)
    };
    let found = beside
        .flatten()
        .map(|entry| entry.path())
        .filter(is_of_tests);
    found
        .sorted()
        .flat_map(|path| files_below(&path, DEPTH))
        .collect()
}

/// Of the data files among these, the smallest first.
fn contents(files: &[PathBuf]) -> Vec<Vec<u8>> {
    let is_sample = |file: &&PathBuf| {
        let is_code = has_ending(file, SOURCES) || has_ending(file, OTHER_CODE);
        !is_code && file.metadata().is_ok_and(|own| own.len() <= LONGEST_SAMPLE)
    };
    let all = files.iter().filter(is_sample).flat_map(fs::read).unique();
    all.sorted_by_key(Vec::len).take(MOST_SAMPLES).collect()
}

/// The contents of the data files in a folder.
pub(super) fn samples_in(folder: &Path) -> Vec<Vec<u8>> {
    contents(&Vec::from_iter(files_below(folder, 1)))
}
