//! A folder of annotated programs, or the bundled one.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ucsan_build::Recipe;

use crate::{Annotations, Error, Target};

/// The programs of a suite, by test name: `x.c` is `x`, and `x.cpp` is `x_cpp`.
#[derive(Clone, Debug)]
pub struct Suite {
    root: PathBuf,
    programs: BTreeMap<String, PathBuf>,
    bundled: bool,
}

impl Suite {
    /// The programs that come with the command. Each is unpacked below `out` when it is used.
    pub fn bundled(out: &Path) -> Self {
        let root = out.join(".cache/testsuite");
        let root = std::path::absolute(&root).unwrap_or(root);
        let files = ucsan_testsuite::TESTS.iter();
        let programs = files
            .map(|(name, _)| root.join("tests").join(name))
            .filter_map(|path| Some((test_name(&path)?, path)))
            .collect();
        Self {
            root,
            programs,
            bundled: true,
        }
    }

    /// The programs in `folder/tests` or `folder/test`, with their metadata in `folder/metadata`.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let unreadable = |cause| Error::invalid(folder, cause);
        let root = std::path::absolute(folder).map_err(unreadable)?;
        let mut programs = BTreeMap::new();
        let folders = ["tests", "test"].map(|name| root.join(name));
        for tests in folders.iter().filter(|path| path.is_dir()) {
            for entry in fs::read_dir(tests).map_err(unreadable)? {
                let path = entry.map_err(unreadable)?.path();
                let Some(name) = test_name(&path) else {
                    continue;
                };
                if let Some(other) = programs.insert(name.clone(), path.clone()) {
                    let other = other.display();
                    let problem = format!("{other} is the test `{name}` too; rename one of them");
                    return Err(Error::invalid(&path, problem));
                }
            }
        }
        if programs.is_empty() {
            let problem = "it has no programs in tests/ or test/; name the folder above those";
            return Err(Error::invalid(folder, problem));
        }
        Ok(Self {
            root,
            programs,
            bundled: false,
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.programs.keys().map(String::as_str)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.programs.contains_key(name)
    }

    /// The end of a message about `name`, which is no test: the name that was probably meant.
    pub fn suggestion(&self, name: &str) -> String {
        self.names()
            .map(|known| (strsim::jaro_winkler(known, name), known))
            .filter(|(score, _)| *score > 0.85)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or_else(
                || "`cargo ucsan test --list` names the tests".to_owned(),
                |(_, known)| format!("did you mean `{known}`?"),
            )
    }

    pub fn target(&self, name: &str) -> Result<Target, Error> {
        let path = self.programs.get(name).ok_or_else(|| {
            Error::NoTarget(format!(
                "there is no test `{name}`; {}",
                self.suggestion(name)
            ))
        })?;
        self.unpack(ucsan_testsuite::TESTS, path)?;
        let mut annotations = Annotations::read(path)?;
        // One program may include another, to be the same test under other flags.
        for line in ucsan_model::files::read(path)?.lines() {
            if let Some(included) = line
                .strip_prefix("#include \"")
                .and_then(|rest| rest.strip_suffix('"'))
            {
                self.unpack(ucsan_testsuite::TESTS, &path.with_file_name(included))?;
            }
        }
        // A word such as `tests/callee.c` after `--` is one more source of the program.
        let mut sources = vec![path.clone()];
        let is_source = |word: &mut String| {
            word.starts_with("tests/") && test_name(Path::new(word.as_str())).is_some()
        };
        for word in annotations.clang_args.extract_if(.., is_source) {
            let source = self.root.join(word);
            self.unpack(ucsan_testsuite::TESTS, &source)?;
            sources.push(source);
        }
        if let Some(metadata) = &annotations.metadata {
            let path = self.root.join("metadata").join(metadata);
            self.unpack(ucsan_testsuite::METADATA, &path)?;
        }
        let recipe = Recipe {
            bundled: self.bundled.then(|| name.to_owned()),
            ..Recipe::new(&self.root, &sources)
        };
        Target::annotated(recipe, path, annotations)
    }

    /// Writes the one of `files` that is named like `path`, unless it is there already.
    fn unpack(&self, files: &[(&str, &[u8])], path: &Path) -> Result<(), Error> {
        let file = files.iter().find(|(name, _)| path.ends_with(name));
        match file.filter(|_| self.bundled) {
            Some((_, bytes)) if !fs::read(path).is_ok_and(|old| old == *bytes) => {
                ucsan_model::files::write_atomic(path, bytes).map_err(|cause| {
                    let path = path.to_owned();
                    ucsan_build::Error::Output { path, cause }.into()
                })
            }
            _ => Ok(()),
        }
    }
}

/// None for a file that is no program, such as a header.
pub(crate) fn test_name(path: &Path) -> Option<String> {
    let stem = path.file_stem()?.to_string_lossy();
    match path.extension()?.to_str()? {
        _ if stem.starts_with('.') => None,
        "c" => Some(stem.into_owned()),
        "cpp" | "cc" | "cxx" => Some(format!("{stem}_cpp")),
        "rs" => Some(format!("{stem}_rs")),
        _ => None,
    }
}
