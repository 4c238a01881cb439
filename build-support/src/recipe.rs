//! What to build.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::arguments::Arguments;
use crate::{clang, database, files, source};

/// All that is needed to build a program again, from any folder. Seeds store it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    /// Absolute paths of sources, bitcode, objects and archives; or of one built executable.
    pub sources: Vec<PathBuf>,
    /// Compilation databases, whose files are built too, each with its own flags.
    pub databases: Vec<PathBuf>,
    /// Files that describe the crates of a cargo build.
    pub crates: Vec<PathBuf>,
    pub rust_entries: crate::RustEntries,
    /// The headers, folders of headers and Rust files that declare the public functions, if known.
    pub interface: Vec<PathBuf>,
    /// Flags for compiling and linking.
    pub clang_args: Vec<String>,
    /// Where clang runs, so what relative paths in `clang_args` start from.
    pub folder: PathBuf,
    /// The bundled test that `sources` were unpacked from.
    pub bundled: Option<String>,
    /// The clang to use, if not the default one.
    pub compiler: Option<String>,
    /// Library functions whose models are linked even if no source names them.
    pub models: Vec<String>,
    /// Let a pointer to an array field reach the whole struct.
    pub no_field_bounds: bool,
}

/// How a build compiles one file of C or C++.
#[derive(Clone, Debug)]
pub struct Compilation {
    pub file: PathBuf,
    pub flags: Vec<String>,
    /// Where clang runs.
    pub folder: PathBuf,
    pub cpp: bool,
}

/// Those of all the files of C and C++ in a recipe.
pub fn compilations(recipe: &Recipe) -> Result<Vec<Compilation>, crate::Error> {
    let mut commands = database::read_all(&recipe.databases)?;
    let unknown = clang::unknown_flags(recipe, commands.iter().flat_map(|command| &command.flags))?;
    for command in &mut commands {
        command.flags.retain(|flag| !unknown.contains(flag));
    }
    let is_listed = |file: &PathBuf| commands.iter().any(|command| command.file == *file);
    let named = recipe.sources.iter().filter(|file| !is_listed(file));
    let named = named.filter(|file| source::is_c(file) || source::is_cpp(file));
    let named: Vec<_> = named
        .unique()
        .map(|file| database::Command {
            file: file.clone(),
            folder: recipe.folder.clone(),
            flags: Vec::new(),
            cpp: source::is_cpp(file),
        })
        .collect();
    let compilation = |command: database::Command| {
        let flags = [command.flags, recipe.clang_args.clone()].concat();
        Compilation {
            flags: Arguments::sort(&flags, &command.folder).for_compiling(command.cpp),
            file: command.file,
            folder: command.folder,
            cpp: command.cpp,
        }
    };
    Ok(named.into_iter().chain(commands).map(compilation).collect())
}

impl Recipe {
    pub fn has_rust(&self) -> bool {
        let is_rust = |path: &PathBuf| files::has_extension(path, &["rs"]);
        !self.crates.is_empty() || self.sources.iter().any(is_rust)
    }

    /// A recipe with no flags. Relative `sources` start from `folder`, which is absolute.
    pub fn new(folder: &Path, sources: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let joined = sources.into_iter().map(|source| folder.join(source));
        Self {
            sources: joined.map(|path| path.components().collect()).collect(),
            folder: folder.to_owned(),
            ..Self::default()
        }
    }

    /// The flags that a build compiles each of `files` with, and the folder where it does.
    pub fn compile_flags(
        &self,
        files: &[PathBuf],
        cpp: bool,
    ) -> Result<Vec<(Vec<String>, PathBuf)>, crate::Error> {
        let commands = database::read_all(&self.databases)?;
        let flags_of = |file: &PathBuf| {
            let real = file.canonicalize().ok();
            let listed = commands.iter().find(|command| {
                command.file.file_name() == file.file_name()
                    && command.file.canonicalize().ok() == real
            });
            let (own, folder) = listed.map_or((&[][..], &self.folder), |command| {
                (&command.flags, &command.folder)
            });
            let arguments = Arguments::sort(&[own, &self.clang_args].concat(), folder);
            (arguments.for_compiling(cpp), folder.clone())
        };
        Ok(files.iter().map(flags_of).collect())
    }
}
