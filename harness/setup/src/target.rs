//! From the words of a command line to a program and a task.

use std::path::{Path, PathBuf};

use ucsan_build::{Builder, Built, Recipe, RustEntries};
use ucsan_explorer::Task;

use crate::{Annotations, Error, ProjectFlags, Rules, Setup, Suite, suite};

/// The arguments that say what to build and where to start.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct TargetFlags {
    /// Source or bitcode files, a JSON task file, a built executable, or the name of a bundled test
    #[arg(value_name = "TARGET")]
    pub targets: Vec<PathBuf>,
    /// The function to start at
    #[arg(long, value_name = "FUNCTION")]
    pub entry: Option<String>,
    /// A YAML file with the entry and the functions that really run
    #[arg(long, value_name = "FILE")]
    pub metadata: Option<PathBuf>,
    /// Flags for compiling and linking
    #[arg(last = true, value_name = "CLANG_ARGS")]
    pub clang_args: Vec<String>,
    #[command(flatten)]
    pub project: ProjectFlags,
}

/// What to build, and what is known about how to explore it.
#[derive(Clone, Debug)]
pub struct Target {
    pub recipe: Recipe,
    pub setup: Setup,
    /// Present if the program is a test.
    pub annotations: Option<Annotations>,
}

impl TargetFlags {
    /// `folder` is the working folder. For a package, `builder` runs its build script.
    pub fn resolve(&self, folder: &Path, builder: &Builder<'_>) -> Result<Target, Error> {
        let mut target = self.unadorned(folder, &builder.out)?;
        let mut recipes = Vec::from_iter(self.project.database(folder));
        // With no target, an entry is one of the current package.
        let is_implied = self.targets.is_empty() && recipes.is_empty() && self.entry.is_some();
        if self.project.names_packages() || is_implied {
            let capture = builder.capture(&self.project.selection(), folder)?;
            if capture.packages.is_empty() {
                let first = "the selected packages have no code to explore".to_owned();
                let lines: Vec<_> = [first].into_iter().chain(capture.warnings).collect();
                return Err(Error::NoTarget(lines.join("\n")));
            }
            recipes.extend(capture.packages.into_iter().map(|package| package.recipe));
        }
        for recipe in recipes {
            target.recipe.sources.extend(recipe.sources);
            target.recipe.databases.extend(recipe.databases);
            target.recipe.crates.extend(recipe.crates);
            target.recipe.interface.extend(recipe.interface);
        }
        if let Some(metadata) = &self.metadata {
            let setup = Setup::from_metadata(metadata)?;
            target.adopt(Setup {
                entry: setup.entry.clone().or(target.setup.entry.clone()),
                switches: target.setup.switches,
                solving: target.setup.solving,
                ..setup
            });
        }
        if self.entry.is_some() {
            target.setup.entry.clone_from(&self.entry);
        }
        target.name_entry();
        target.recipe.clang_args.extend(self.clang_args.clone());
        if [
            &target.recipe.sources,
            &target.recipe.databases,
            &target.recipe.crates,
        ]
        .iter()
        .all(|files| files.is_empty())
        {
            return Err(Error::NoTarget(
                "name what to explore, as in `cargo ucsan run parser.c --entry parse`".into(),
            ));
        }
        Ok(target)
    }

    /// What the targets say by themselves.
    fn unadorned(&self, folder: &Path, out: &Path) -> Result<Target, Error> {
        let is_task = |path: &&PathBuf| {
            path.extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("json"))
        };
        let (tasks, files): (Vec<_>, Vec<_>) = self.targets.iter().partition(is_task);
        let mut target = Target::new(Recipe::new(folder, &files));
        match (&tasks[..], &files[..]) {
            ([task], _) => target.adopt(Setup::from_task_file(task)?),
            ([_, second, ..], _) => {
                return Err(Error::invalid(second, "give one task file at a time"));
            }
            ([], [file]) if ucsan_build::is_executable(file) => {
                target.setup = Setup::from_note(&ucsan_build::load(file)?.note, file)?;
            }
            ([], [file]) if !file.is_file() && is_bare_name(file) => {
                let (suite, name) = (Suite::bundled(out), file.to_string_lossy());
                if suite.contains(&name) {
                    return suite.target(&name);
                } else if !file.exists() {
                    return Err(Error::NoTarget(format!(
                        "`{name}` is neither a file nor a bundled test; {}",
                        suite.suggestion(&name)
                    )));
                }
            }
            // With nothing else to go by, a source file may be a test that says where to start.
            ([], [file])
                if self.entry.is_none()
                    && self.metadata.is_none()
                    && file.is_file()
                    && suite::test_name(file).is_some() =>
            {
                let annotations = Annotations::read(file)?;
                if annotations.metadata.is_some() || !matches!(annotations.rules, Rules::Build) {
                    return Target::annotated(target.recipe, &folder.join(file), annotations);
                }
            }
            _ => {}
        }
        Ok(target)
    }
}

fn is_bare_name(path: &Path) -> bool {
    path.extension().is_none() && path.components().count() == 1
}

impl Target {
    pub fn new(recipe: Recipe) -> Self {
        Self {
            recipe,
            setup: Setup::default(),
            annotations: None,
        }
    }

    pub(crate) fn annotated(
        recipe: Recipe,
        source: &Path,
        annotations: Annotations,
    ) -> Result<Self, Error> {
        let mut target = Self::new(recipe);
        if let Some(name) = &annotations.metadata {
            let folders = source.ancestors().skip(1).take(2);
            let path = folders
                .map(|folder| folder.join("metadata").join(name))
                .chain([source.with_file_name(name)])
                .find(|path| path.is_file())
                .ok_or_else(|| {
                    Error::invalid(source, format!("its METADATA, {name}, is not in metadata/"))
                })?;
            target.adopt(Setup::from_metadata(&path)?);
        }
        target.recipe.clang_args.clone_from(&annotations.clang_args);
        if let Rules::Run { entry, flags, .. } = &annotations.rules {
            target.setup.entry = entry.clone().or(target.setup.entry);
            target.recipe.no_field_bounds = flags.no_field_bounds;
        }
        target.annotations = Some(annotations);
        target.name_entry();
        Ok(target)
    }

    /// Has a driver built for the entry alone, should it be a Rust function.
    fn name_entry(&mut self) {
        if let Some(entry) = &self.setup.entry
            && self.recipe.has_rust()
        {
            self.recipe.rust_entries = RustEntries::Named(entry.clone());
        }
    }

    /// Takes over a setup, and has the files and models that it names built.
    pub fn adopt(&mut self, setup: Setup) {
        if !self
            .recipe
            .sources
            .iter()
            .any(|path| ucsan_build::is_executable(path))
        {
            self.recipe.sources.extend(setup.files.iter().cloned());
        }
        self.recipe.models = setup.models();
        self.setup = setup;
    }

    /// Builds the program, and makes the task that its setup and annotations ask for.
    pub fn prepare(&self, builder: &Builder<'_>) -> Result<(Built, Task), Error> {
        let built = builder.build(&self.recipe)?;
        let mut task = self.setup.task(&built.program)?;
        if let Some(annotations) = &self.annotations {
            annotations.apply(&mut task);
        }
        Ok((built, task))
    }

    /// Builds an executable that carries the setup, and puts it at `output`.
    pub fn export(&self, builder: &mut Builder<'_>, output: &Path) -> Result<(), Error> {
        let sources = &self.recipe.sources;
        if let Some(source) = sources.iter().find(|path| ucsan_build::is_executable(path)) {
            return Err(Error::invalid(
                source,
                "it is built already; name its sources",
            ));
        }
        if let Ok(real) = output.canonicalize()
            && sources
                .iter()
                .any(|path| path.canonicalize().is_ok_and(|path| path == real))
        {
            return Err(Error::invalid(
                output,
                "it is one of the inputs; give -o another name",
            ));
        }
        builder.note = self.setup.to_note();
        let built = builder.build(&self.recipe)?;
        if self.setup.entry.is_some() {
            self.setup.task(&built.program)?;
        }
        built
            .copy_to(output)
            .map_err(|cause| Error::invalid(output, format!("cannot write it: {cause}")))
    }
}
