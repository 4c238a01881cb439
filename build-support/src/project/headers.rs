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
/// In the order in which GNU make looks for them.
const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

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
        found.extend(with_parents.flat_map(of_make));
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

/// Automake installs `PLACE_HEADERS` in the folder `PLACEdir`. There is none for `noinst` or `check`.
fn of_automake(path: &Path) -> Vec<PathBuf> {
    let makefile = Makefile::read(path);
    let is_installed = |name: &&str| {
        name.strip_suffix("_HEADERS").is_some_and(|mut place| {
            for option in ["nobase_", "dist_", "nodist_"] {
                place = place.trim_start_matches(option);
            }
            !makefile.value(&format!("{place}dir")).is_empty()
        })
    };
    let lists = makefile.names().filter(is_installed);
    makefile.files(lists.map(|name| makefile.value(name)).collect())
}

/// The headers that the recipes of `install` and its kin name.
fn of_make(folder: &Path) -> Vec<PathBuf> {
    let paths = MAKEFILES.map(|name| folder.join(name));
    let Some(path) = paths.iter().find(|path| path.is_file()) else {
        return Vec::new();
    };
    let makefile = Makefile::read(path);
    let mut found = makefile.files(makefile.recipes_starting("install"));
    found.retain(|path| files::has_extension(path, files::HEADERS));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder_with(makefile: &str, text: &str) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for name in [makefile, "a.h", "b.h", "c.h"] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        folder
    }

    #[test]
    fn automake_installs_the_lists_that_have_a_folder() {
        let text = "includedir = /i\nownapidir = $(includedir)/own\ninclude_HEADERS = a.h\n\
                    nobase_dist_ownapi_HEADERS = b.h\nnoinst_HEADERS = c.h\n";
        let folder = folder_with("Makefile", text);
        let found = of_automake(&folder.path().join("Makefile"));
        let names = found.iter().map(|path| files::name(path)).sorted();
        assert_eq!(Vec::from_iter(names), ["a.h", "b.h"]);
    }

    #[test]
    fn a_makefile_may_have_any_name_that_make_looks_for() {
        for name in ["GNUmakefile", "makefile", "Makefile"] {
            let folder = folder_with(name, "install:\n\tcp b.h /nowhere\n");
            assert_eq!(of_make(folder.path()), [folder.path().join("b.h")]);
        }
    }
}
