//! From what a user named to the programs to build.

use std::path::{Path, PathBuf};

use ucsan_build::{Interest, Origin, Recipe, RustEntries, Selection};
use ucsan_model::Skipped;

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
    /// A shell command that builds the project.
    pub build: Option<String>,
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

/// The programs of a project.
pub(crate) struct Programs {
    pub targets: Vec<Target>,
    /// The code that should be in them, and is not.
    pub failed: Vec<Skipped>,
}

impl Request {
    /// Whether a cargo project is asked for.
    pub fn names_packages(&self) -> bool {
        let packages = &self.packages;
        !packages.packages.is_empty() || packages.workspace || packages.manifest_path.is_some()
    }

    /// Whether the files are the whole program, with no project around them.
    pub(crate) fn is_only_files(&self) -> bool {
        !self.files.is_empty() && !self.names_project()
    }

    fn names_project(&self) -> bool {
        self.names_packages() || self.compile_commands.is_some() || self.build.is_some()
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
        if self.names_project() || implies_package {
            let entry = self.entry.as_deref().or(target.setup.entry.as_deref());
            let parts = self.project(pipeline, Interest::Run(entry))?.targets;
            if parts.is_empty() {
                return Err(Error::NoCodeToRun);
            }
            for Target { recipe, .. } in parts {
                target.recipe.sources.extend(recipe.sources);
                target.recipe.databases.extend(recipe.databases);
                target.recipe.crates.extend(recipe.crates);
                target.recipe.clang_args.extend(recipe.clang_args);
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
    pub(crate) fn separate_targets(&self, pipeline: &Pipeline<'_>) -> Result<Programs, Error> {
        let Programs { targets, failed } = if self.is_only_files() {
            Programs {
                targets: vec![Target::new(Recipe::new(&self.folder, &self.files))],
                failed: Vec::new(),
            }
        } else {
            let named: Vec<_> = self.files.iter().map(|own| self.folder.join(own)).collect();
            self.project(pipeline, Interest::Scan(&named))?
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
        let targets = targets.into_iter().map(finish).collect::<Result<_, _>>()?;
        Ok(Programs { targets, failed })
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

    /// Reads the compilation database, or runs the build command, or else the packages' build scripts.
    fn project(&self, pipeline: &Pipeline<'_>, interest: Interest<'_>) -> Result<Programs, Error> {
        let mut database = (self.compile_commands.as_ref()).map(|path| self.folder.join(path));
        if let Some(path) = database.as_mut().filter(|path| path.is_dir()) {
            path.push("compile_commands.json");
        }
        let origin = database.as_deref().map(Origin::Database);
        let origin = origin.or(self.build.as_deref().map(Origin::Build));
        let like = Recipe {
            clang_args: self.clang_args.clone(),
            no_field_bounds: self.no_field_bounds,
            ..Recipe::new(&self.folder, None::<&Path>)
        };
        let capture = pipeline.with_builder(|builder| match origin {
            Some(origin) => builder.project(origin, interest, &like),
            None => builder.capture(&self.packages, &self.folder),
        })?;
        for warning in &capture.warnings {
            pipeline.warn(Warning::Capture(warning));
        }
        // A scan lists these among its entries, if it gets that far.
        if matches!(interest, Interest::Run(_)) || capture.packages.is_empty() {
            for Skipped { name, reason } in &capture.failed {
                pipeline.warn(Warning::Capture(&format!("{name}: {reason}")));
            }
        }
        let target = |package: ucsan_build::Package| Target {
            name: package.spec,
            ..Target::new(package.recipe)
        };
        Ok(Programs {
            targets: capture.packages.into_iter().map(target).collect(),
            failed: capture.failed,
        })
    }
}
