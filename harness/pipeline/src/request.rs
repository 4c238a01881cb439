//! From what a user named to the programs to build.

use std::path::{Path, PathBuf};

use ucsan_build::{Recipe, RustEntries, Selection};

use crate::config::Setup;
use crate::error::Error;
use crate::event::Warning;
use crate::pipeline::Pipeline;
use crate::target::Target;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The working folder, which relative paths start from.
    pub folder: PathBuf,
    /// Sources, bitcode, a task file or a built executable.
    pub files: Vec<PathBuf>,
    pub compile_commands: Option<PathBuf>,
    pub packages: Selection,
    pub clang_args: Vec<String>,
    /// Public headers, or folders of them. They stand in place of any that a build offers.
    pub public: Vec<PathBuf>,
    pub no_field_bounds: bool,
    pub entry: Option<String>,
    pub metadata: Option<PathBuf>,
    /// Of a scan: only the functions whose name holds one of these, or that such a file defines.
    pub filter: Vec<String>,
    /// Of a scan: whether the tests and examples of a Rust crate are entries too.
    pub tests: bool,
}

impl Request {
    /// Whether a cargo project is asked for.
    pub fn names_packages(&self) -> bool {
        let packages = &self.packages;
        !packages.packages.is_empty() || packages.workspace || packages.manifest_path.is_some()
    }

    /// Whether the files are the whole program, with no project around them.
    pub(crate) fn is_only_files(&self) -> bool {
        !self.files.is_empty() && !self.names_packages() && self.compile_commands.is_none()
    }

    /// One program from all that is named. `test` is the annotated program that the files name, if
    /// they name one.
    pub fn one_target(
        &self,
        pipeline: &Pipeline<'_>,
        test: Option<Target>,
    ) -> Result<Target, Error> {
        let mut target = match test {
            Some(test) => test,
            None => self.named_files()?,
        };
        // With no file, an entry is one of the current package.
        let implies_package = self.files.is_empty() && self.entry.is_some();
        if self.names_packages() || self.compile_commands.is_some() || implies_package {
            let parts = self.project(pipeline)?;
            if parts.is_empty() {
                return Err(Error::NoCodeToRun);
            }
            for Target { recipe, .. } in parts {
                target.recipe.sources.extend(recipe.sources);
                target.recipe.databases.extend(recipe.databases);
                target.recipe.crates.extend(recipe.crates);
                target.recipe.interface.extend(recipe.interface);
            }
        }
        if let Some(metadata) = &self.metadata {
            let setup = Setup::from_metadata(metadata)?;
            target.adopt(Setup {
                entry: setup.entry.or(target.setup.entry.clone()),
                switches: target.setup.switches,
                solving: target.setup.solving,
                ..setup
            });
        }
        let Recipe {
            sources,
            databases,
            crates,
            ..
        } = &target.recipe;
        if sources.is_empty() && databases.is_empty() && crates.is_empty() {
            return Err(Error::NoTarget);
        }
        target.keep_going = !databases.is_empty();
        self.with_flags(target)
    }

    /// Each package as a program of its own. Within a project, the files only narrow a scan.
    pub(crate) fn separate_targets(&self, pipeline: &Pipeline<'_>) -> Result<Vec<Target>, Error> {
        let targets = if self.is_only_files() {
            vec![Target::new(Recipe::new(&self.folder, &self.files))]
        } else {
            self.project(pipeline)?
        };
        if targets.is_empty() {
            return Err(Error::NoCodeToScan);
        }
        let finish = |target| {
            self.with_flags(Target {
                keep_going: true,
                ..target
            })
        };
        targets.into_iter().map(finish).collect()
    }

    fn with_flags(&self, mut target: Target) -> Result<Target, Error> {
        target.start_at(self.entry.clone());
        let recipe = &mut target.recipe;
        recipe.clang_args.extend(self.clang_args.iter().cloned());
        recipe.no_field_bounds |= self.no_field_bounds;
        if !self.filter.is_empty() && recipe.has_rust() {
            recipe.rust_entries = RustEntries::Matching(self.filter.clone());
        } else if self.tests && recipe.has_rust() {
            recipe.rust_entries = RustEntries::Tested;
        }
        if !self.public.is_empty() {
            let real = |path: &PathBuf| {
                (self.folder.join(path).canonicalize()).map_err(|source| Error::Public {
                    path: path.clone(),
                    source,
                })
            };
            recipe.interface = self.public.iter().map(real).collect::<Result<_, _>>()?;
        }
        Ok(target)
    }

    /// What the files say by themselves.
    fn named_files(&self) -> Result<Target, Error> {
        let is_task = |path: &&PathBuf| {
            (path.extension()).is_some_and(|end| end.eq_ignore_ascii_case("json"))
        };
        let (tasks, files): (Vec<_>, Vec<_>) = self.files.iter().partition(is_task);
        let mut target = Target::new(Recipe::new(&self.folder, &files));
        match (&tasks[..], &files[..]) {
            ([task], _) => target.adopt(Setup::from_task_file(task)?),
            ([_, second, ..], _) => return Err(Error::SecondTaskFile(second.to_path_buf())),
            ([], [file]) if ucsan_build::is_executable(file) => {
                target.setup = Setup::from_note(&ucsan_build::load(file)?.note, file)?;
            }
            ([], _) => {}
        }
        Ok(target)
    }

    /// The compilation database if there is one, or else the packages, whose build scripts this runs.
    fn project(&self, pipeline: &Pipeline<'_>) -> Result<Vec<Target>, Error> {
        if let Some(path) = &self.compile_commands {
            let mut path = self.folder.join(path);
            if path.is_dir() {
                path.push("compile_commands.json");
            }
            return Ok(vec![Target::new(Recipe {
                interface: ucsan_build::public_folders(&path)?,
                databases: vec![path],
                ..Recipe::new(&self.folder, None::<&Path>)
            })]);
        }
        let capture =
            pipeline.with_builder(|builder| builder.capture(&self.packages, &self.folder))?;
        for warning in &capture.warnings {
            pipeline.warn(Warning::Capture(warning));
        }
        let target = |package: ucsan_build::Package| Target {
            name: package.spec,
            ..Target::new(package.recipe)
        };
        Ok(capture.packages.into_iter().map(target).collect())
    }
}
