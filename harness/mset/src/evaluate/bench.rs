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
use super::{Settings, tools, write_if_changed};
use crate::{Ending, Error, Program};

/// A run's timeout says nothing about how long a compiler may take.
const BUILD_TIMEOUT: Duration = Duration::from_secs(300);

const SCRATCH_PREFIX: &str = "scratch-";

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

/// The file that holds `program`. A generated program is written out.
pub(super) fn source_file(program: &Program, settings: &Settings) -> Result<PathBuf, Error> {
    if let Some(file) = &program.file {
        return std::path::absolute(file).map_err(Error::io("find", file));
    }
    let file = settings.out.join(format!("sources/{}.c", program.name));
    write_if_changed(&file, &program.source)?;
    Ok(file)
}

fn scratch_folder(settings: &Settings) -> Result<TempDir, Error> {
    let work = settings.work();
    TempDir::with_prefix_in(SCRATCH_PREFIX, &work).map_err(Error::io("write in", &work))
}

/// Removes the scratch folders that killed commands left. A younger one may be in use.
pub(super) fn sweep(work: &Path) {
    for entry in work.read_dir().into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(SCRATCH_PREFIX)
            && age() > Some(Duration::from_hours(24))
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Asks clang's driver for the commands that it runs, if `recipe` calls one.
pub(super) fn ask_driver(recipe: &Recipe, settings: &Settings) -> Option<Jobs> {
    let dry_run = recipe.dry_run()?;
    let driver = tools::find(recipe.compiler().as_ref())?;
    let mut bench = Bench::new(&dry_run, settings, Path::new(""), None).ok()?;
    let folder = bench.scratch.path().to_owned();
    let source = folder.join(format!("{}.c", driver::SOURCE_STEM));
    fs::write(&source, "").ok()?;
    let step = dry_run
        .build_steps(&source, &folder.join(driver::BINARY_NAME), &folder)
        .pop()?;
    let answer = bench.execute(step, BUILD_TIMEOUT).ok()?;
    Jobs::parse(&answer.output, &driver, &folder).filter(|_| answer.ending == Ending::Exit(0))
}

impl<'a> Bench<'a> {
    /// Without `kept`, the binary lives in the scratch folder.
    pub(super) fn new(
        recipe: &'a Recipe,
        settings: &'a Settings,
        source: &Path,
        kept: Option<PathBuf>,
    ) -> Result<Self, Error> {
        let scratch = scratch_folder(settings)?;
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
        for step in self
            .recipe
            .build_steps(&self.source, &self.binary, self.scratch.path())
        {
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
        let probe = match build.output.contains("No space left on device") {
            true => Err(ErrorKind::StorageFull.into()),
            false => fs::write(self.scratch.path().join("room"), vec![0; 1 << 20]),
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
        let carry_on = || match stop.load(Ordering::Relaxed) {
            true => Err(Error::Interrupted),
            false => Ok(()),
        };
        carry_on()?;
        step.command.env("TMPDIR", self.scratch.path());
        let finished = process::run(step.command, timeout, stop, self.reads.as_mut());
        carry_on()?;
        self.last_program = step.program;
        finished.map_err(Error::io("start", self.last_program.as_ref()))
    }
}

/// Whether `error` says that a command's program does not exist.
pub(super) fn is_not_found(error: &Error) -> bool {
    matches!(error, Error::Io { cause, .. } if cause.kind() == ErrorKind::NotFound)
}
