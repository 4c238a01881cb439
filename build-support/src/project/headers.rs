//! Finds a project's public headers: those that its build system would install.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use ucsan_model::files::read;
use walkdir::{DirEntry, WalkDir};

use super::makefile::Makefile;
use super::product::is_test_folder;
use crate::database::{self, Command};
use crate::files;

/// How far below the top of a build its other folders are looked for.
const DEPTH: usize = 6;
const MESON_LIST: &str = "meson-info/intro-installed.json";

/// Files and folders. Where nothing lists them, they are the `include` folders that are searched.
pub(super) fn public(commands: &[&Command]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let folders = commands.iter().map(|command| &command.folder).unique();
    for folder in folders.flat_map(|folder| folder.ancestors()).unique() {
        if folder.join("CMakeCache.txt").is_file() {
            found.extend(below(folder, "cmake_install.cmake").flat_map(|own| of_cmake(&own)));
        } else if folder.join(MESON_LIST).is_file() {
            found.extend(of_meson(&folder.join(MESON_LIST)));
        } else if folder.join("config.status").is_file() {
            found.extend(below(folder, "Makefile").flat_map(|own| of_automake(&own)));
        }
    }
    if found.is_empty() {
        let folders = commands.iter().map(|command| &command.folder).unique();
        let with_parents = folders.flat_map(|folder| folder.ancestors().take(2));
        found.extend(with_parents.flat_map(|folder| of_make(&folder.join("Makefile"))));
    }
    let real = found.iter().flat_map(|path| path.canonicalize());
    let found: Vec<_> = real.sorted().dedup().collect();
    if found.is_empty() {
        return database::public_folders(commands.iter().copied());
    }
    found
}

/// The files of one name in a build, but for those of its tests and of what CMake has downloaded.
fn below(top: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
    let is_wanted = |entry: &DirEntry| {
        let own = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(own.starts_with('.') || own == "_deps" || is_test_folder(&own))
    };
    let all = WalkDir::new(top).max_depth(DEPTH).into_iter();
    let paths = all.filter_entry(is_wanted).flatten();
    (paths.map(DirEntry::into_path)).filter(move |path| path.ends_with(name))
}

fn is_for_headers(destination: &str) -> bool {
    destination.split('/').any(|folder| folder == "include")
}

/// From statements like `file(INSTALL DESTINATION "/usr/include" TYPE FILE FILES "/src/a.h")`.
fn of_cmake(script: &Path) -> Vec<PathBuf> {
    let text = read(script).unwrap_or_default();
    let mut found = Vec::new();
    for rest in text.split("file(INSTALL DESTINATION ").skip(1) {
        let parts = rest.split('"').tuples();
        let mut quoted = (parts.take_while(|(between, _)| !between.contains(')'))).map(|own| own.1);
        if quoted.next().is_some_and(is_for_headers) {
            found.extend(quoted.map(PathBuf::from).filter(|path| path.is_absolute()));
        }
    }
    found
}

/// The list maps each file to its destination.
fn of_meson(list: &Path) -> Vec<PathBuf> {
    let text = read(list).unwrap_or_default();
    let mut all: BTreeMap<PathBuf, String> = serde_json::from_str(&text).unwrap_or_default();
    all.retain(|_, destination| is_for_headers(destination));
    all.into_keys().collect()
}

/// From `include_HEADERS` and its kin, such as `nobase_pkginclude_HEADERS`.
fn of_automake(path: &Path) -> Vec<PathBuf> {
    let makefile = Makefile::read(path);
    makefile.files(makefile.values_ending("include_HEADERS"))
}

/// The headers that the recipes of `install` and its kin name.
fn of_make(path: &Path) -> Vec<PathBuf> {
    let makefile = Makefile::read(path);
    let mut found = makefile.files(makefile.recipes_starting("install"));
    found.retain(|path| files::has_extension(path, files::HEADERS));
    found
}
