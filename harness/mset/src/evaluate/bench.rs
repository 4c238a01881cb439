//! Builds and runs a single program.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use tempfile::TempDir;

use super::driver::{self, Jobs};
use super::process::{self, Finished};
use super::recipe::{Recipe, Step};
use super::settings::Settings;
use super::{out_folder, tools};
use crate::{Ending, Error};

/// A run's timeout says nothing about how long a compiler may take.
const BUILD_TIMEOUT: Duration = Duration::from_secs(300);

/// A program, with a scratch folder that goes when this does.
pub(super) struct Bench<'a> {
    recipe: &'a Recipe,
    settings: &'a Settings,
    source: PathBuf,
    binary: PathBuf,
    scratch: TempDir,
    /// If set, commands are traced, and the files that they read are collected here.
    pub(super) reads: Option<BTreeSet<PathBuf>>,
    /// The first word of the command that ran last.
    pub(super) last_program: OsString,
}

/// Asks clang's driver for the commands that it runs, if `recipe` calls one.
pub(super) fn ask_driver(recipe: &Recipe, settings: &Settings) -> Option<Jobs> {
    let dry_run = recipe.dry_run()?;
    let driver = tools::find(recipe.compiler().as_ref())?;
    let mut bench = Bench::new(&dry_run, settings, Path::new(""), None).ok()?;
    let folder = bench.scratch.path().to_owned();
    let source = folder.join(format!("{}.c", driver::SOURCE_STEM));
    fs::write(&source, "").ok()?;
    let binary = folder.join(driver::BINARY_NAME);
    let step = dry_run.build_steps(&source, &binary, &folder).pop()?;
    let answer = bench.execute(step, BUILD_TIMEOUT).ok()?;
    if answer.ending != Ending::Exit(0) {
        return None;
    }
    Jobs::parse(&answer.output, &driver, &folder)
}

impl<'a> Bench<'a> {
    /// Without `kept`, the binary lives in the scratch folder.
    pub(super) fn new(
        recipe: &'a Recipe,
        settings: &'a Settings,
        source: &Path,
        kept: Option<PathBuf>,
    ) -> Result<Self, Error> {
        let scratch = out_folder::scratch_folder(settings)?;
        let binary =
            kept.unwrap_or_else(|| scratch.path().join(source.file_stem().unwrap_or_default()));
        Ok(Self {
            recipe,
            settings,
            source: source.to_owned(),
            binary,
            scratch,
            reads: None,
            last_program: OsString::new(),
        })
    }

    /// Returns the command that failed, if one did.
    pub(super) fn build(&mut self) -> Result<Option<Finished>, Error> {
        // A binary of an earlier build must not stand in for one that fails now.
        let _ = fs::remove_file(&self.binary);
        let scratch = self.scratch.path();
        for step in self.recipe.build_steps(&self.source, &self.binary, scratch) {
            let finished = self.execute(step, BUILD_TIMEOUT)?;
            if finished.ending != Ending::Exit(0) {
                self.check_room(&finished)?;
                return Ok(Some(finished));
            }
        }
        Ok(self.absence())
    }

    /// A build that a full disk broke says nothing about the program.
    fn check_room(&self, build: &Finished) -> Result<(), Error> {
        let probe = if build.output.contains("No space left on device") {
            Err(ErrorKind::StorageFull.into())
        } else {
            fs::write(self.scratch.path().join("room"), vec![0; 1 << 20])
        };
        probe.map_err(Error::io("build in", &self.settings.work()))
    }

    /// Says so, in the form of a failed build, if there is no binary to run.
    pub(super) fn absence(&self) -> Option<Finished> {
        (!self.recipe.is_built(&self.binary)).then(|| Finished {
            ending: Ending::Exit(0),
            output: format!("there is no binary at {}\n", self.binary.display()),
        })
    }

    pub(super) fn run(&mut self, timeout: Duration) -> Result<Finished, Error> {
        self.execute(self.recipe.run_step(&self.source, &self.binary), timeout)
    }

    fn execute(&mut self, mut step: Step, timeout: Duration) -> Result<Finished, Error> {
        let stop = self.settings.stop;
        if stop.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        step.command.env("TMPDIR", self.scratch.path());
        let finished = process::run(step.command, timeout, stop, self.reads.as_mut());
        if stop.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        self.last_program = step.program;
        finished.map_err(Error::io("start", self.last_program.as_ref()))
    }
}
