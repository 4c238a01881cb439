//! One program to build, with what is known about how to explore it.

use std::path::{Path, PathBuf};

use ucsan_build::{Builder, Recipe, RustEntries, is_executable};

use crate::config::{SearchOptions, Setup};
use crate::error::Error;

#[derive(Clone, Debug, Default)]
pub struct Target {
    /// Its package, if it is one.
    pub name: String,
    pub recipe: Recipe,
    /// Leave out a file that does not compile, as long as another does.
    pub keep_going: bool,
    pub setup: Setup,
    /// What the annotations of a test ask for.
    pub options: SearchOptions,
}

impl Target {
    pub fn new(recipe: Recipe) -> Self {
        Self {
            recipe,
            ..Self::default()
        }
    }

    /// Takes over a setup, and has the files and models that it names built.
    pub fn adopt(&mut self, setup: Setup) {
        if self.executable().is_none() {
            self.recipe.sources.extend(setup.files.iter().cloned());
        }
        self.recipe.models = setup.models();
        self.setup = setup;
    }

    /// Starts at `entry` if there is one. Of a Rust crate, only the entry then gets a driver.
    pub fn start_at(&mut self, entry: Option<String>) {
        self.setup.entry = entry.or(self.setup.entry.take());
        if let Some(entry) = &self.setup.entry
            && self.recipe.has_rust()
        {
            self.recipe.rust_entries = RustEntries::Named(entry.clone());
        }
    }

    fn executable(&self) -> Option<&PathBuf> {
        self.recipe.sources.iter().find(|path| is_executable(path))
    }

    /// Builds an executable that carries the setup, and puts it at `output`.
    pub fn export(&self, builder: &mut Builder<'_>, output: &Path) -> Result<(), Error> {
        if let Some(source) = self.executable() {
            return Err(Error::BuiltAlready(source.clone()));
        }
        let mut sources = self
            .recipe
            .sources
            .iter()
            .flat_map(|path| path.canonicalize());
        if output
            .canonicalize()
            .is_ok_and(|real| sources.any(|source| source == real))
        {
            return Err(Error::OutputIsInput(output.into()));
        }
        builder.note = self.setup.to_note();
        let built = builder.build(&self.recipe)?;
        if self.setup.entry.is_some() {
            self.setup.task(&built.program)?;
        }
        built.copy_to(output).map_err(|source| Error::Export {
            path: output.into(),
            source,
        })
    }
}
