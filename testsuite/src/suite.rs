//! A folder of annotated programs, or the bundled one.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ucsan_build::Recipe;
use ucsan_model::{files, stored};
use ucsan_pipeline::config::Setup;
use ucsan_pipeline::{Request, Target};

use crate::annotations::{Annotations, ParseRun, Rules};
use crate::error::Error;
use crate::programs::{METADATA, TESTS};

/// The programs of a suite, by test name: `x.c` is `x`, and `x.cpp` is `x_cpp`.
#[derive(Clone, Debug)]
pub struct Suite {
    root: PathBuf,
    programs: BTreeMap<String, PathBuf>,
    bundled: bool,
    parse_run: ParseRun,
}

pub struct Test {
    pub target: Target,
    pub rules: Rules,
}

impl Suite {
    /// The programs that come with the command. Each is unpacked below `out` when it is used.
    pub fn bundled(out: &Path, parse_run: ParseRun) -> Self {
        let root = out.join(".cache/testsuite");
        let root = std::path::absolute(&root).unwrap_or(root);
        let files = TESTS.iter();
        let programs = files
            .map(|(name, _)| root.join("tests").join(name))
            .filter_map(|path| Some((test_name(&path)?, path)))
            .collect();
        Self {
            root,
            programs,
            bundled: true,
            parse_run,
        }
    }

    /// The programs in `folder/tests` or `folder/test`, with their metadata in `folder/metadata`.
    pub fn open(folder: &Path, parse_run: ParseRun) -> Result<Self, Error> {
        let unreadable = |source| Error::Folder {
            folder: folder.into(),
            source,
        };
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
                    return Err(Error::SameName { path, other, name });
                }
            }
        }
        if programs.is_empty() {
            return Err(Error::NoPrograms(folder.into()));
        }
        Ok(Self {
            root,
            programs,
            bundled: false,
            parse_run,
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

    /// The test that a request means, if it names one of this suite or one annotated file.
    pub fn named_by(&self, request: &Request) -> Result<Option<Target>, Error> {
        let [file] = &request.files[..] else {
            return Ok(None);
        };
        let name = file.to_string_lossy().into_owned();
        let is_bare_name = file.extension().is_none() && file.components().count() == 1;
        if is_bare_name && !file.is_file() && self.contains(&name) {
            return Ok(Some(self.test(&name)?.target));
        } else if is_bare_name && !file.exists() {
            let suggestion = self.suggestion(&name);
            return Err(Error::NoFileOrTest { name, suggestion });
        }
        // With nothing else to go by, a source file may be a test that says where to start.
        let names_a_start = request.entry.is_some() || request.metadata.is_some();
        if names_a_start || !file.is_file() || test_name(file).is_none() {
            return Ok(None);
        }
        let annotations = self.annotations(file)?;
        if annotations.metadata.is_none() && matches!(annotations.rules, Rules::Build) {
            return Ok(None);
        }
        let recipe = Recipe::new(&request.folder, [file]);
        Ok(Some(
            annotated(recipe, &request.folder.join(file), annotations)?.target,
        ))
    }

    fn annotations(&self, path: &Path) -> Result<Annotations, Error> {
        Annotations::parse(&files::read(path)?, self.parse_run).map_err(|source| {
            Error::Annotation {
                path: path.into(),
                source,
            }
        })
    }

    pub fn test(&self, name: &str) -> Result<Test, Error> {
        let path = self.programs.get(name).ok_or_else(|| Error::NoTest {
            name: name.into(),
            suggestion: self.suggestion(name),
        })?;
        self.unpack(TESTS, path)?;
        let mut annotations = self.annotations(path)?;
        // One program may include another, to be the same test under other flags.
        for line in files::read(path)?.lines() {
            if let Some(included) = line
                .strip_prefix("#include \"")
                .and_then(|rest| rest.strip_suffix('"'))
            {
                self.unpack(TESTS, &path.with_file_name(included))?;
            }
        }
        // A word such as `tests/callee.c` after `--` is one more source of the program.
        let mut sources = vec![path.clone()];
        let is_source = |word: &mut String| {
            word.starts_with("tests/") && test_name(Path::new(word.as_str())).is_some()
        };
        for word in annotations.clang_args.extract_if(.., is_source) {
            let source = self.root.join(word);
            self.unpack(TESTS, &source)?;
            sources.push(source);
        }
        if let Some(metadata) = &annotations.metadata {
            let path = self.root.join("metadata").join(metadata);
            self.unpack(METADATA, &path)?;
        }
        let recipe = Recipe {
            bundled: self.bundled.then(|| name.to_owned()),
            ..Recipe::new(&self.root, &sources)
        };
        annotated(recipe, path, annotations)
    }

    /// Writes the one of `files` that is named like `path`, unless it is there already.
    fn unpack(&self, files: &[(&str, &[u8])], path: &Path) -> Result<(), Error> {
        if let Some((_, bytes)) = files.iter().find(|(name, _)| path.ends_with(name))
            && self.bundled
            && !fs::read(path).is_ok_and(|old| old == *bytes)
        {
            stored::write(path, Ok(bytes)).map_err(ucsan_pipeline::Error::Save)?;
        }
        Ok(())
    }
}

fn annotated(recipe: Recipe, source: &Path, annotations: Annotations) -> Result<Test, Error> {
    let mut target = Target::new(recipe);
    if let Some(name) = annotations.metadata {
        let folders = source.ancestors().skip(1).take(2);
        let mut candidates = folders
            .map(|folder| folder.join("metadata").join(&name))
            .chain([source.with_file_name(&name)]);
        let Some(path) = candidates.find(|path| path.is_file()) else {
            return Err(Error::NoMetadata {
                test: source.into(),
                name: name.clone(),
            });
        };
        target.adopt(Setup::from_metadata(&path).map_err(ucsan_pipeline::Error::Config)?);
    }
    target.recipe.clang_args = annotations.clang_args;
    target.recipe.no_field_bounds = annotations.no_field_bounds;
    target.options = annotations.options;
    target.start_at(annotations.entry);
    Ok(Test {
        target,
        rules: annotations.rules,
    })
}

/// None for a file that is no program, such as a header.
fn test_name(path: &Path) -> Option<String> {
    let stem = path.file_stem()?.to_string_lossy();
    match path.extension()?.to_str()? {
        _ if stem.starts_with('.') => None,
        "c" => Some(stem.into_owned()),
        "cpp" | "cc" | "cxx" => Some(format!("{stem}_cpp")),
        "rs" => Some(format!("{stem}_rs")),
        _ => None,
    }
}
