//! Evaluates or builds many cases at once.

use std::fs::{File, TryLockError};
use std::path::Path;

use itertools::Itertools;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::evaluator::Evaluator;
use super::settings::Binaries;
use super::{control, out_folder};
use crate::{Absence, Case, Error, Measurement, Program, ProgramResult};

impl Evaluator {
    /// Evaluates `cases` in parallel, and calls `progress` after each.
    pub fn measure(
        &self,
        cases: &[Case],
        progress: impl Fn() + Sync,
    ) -> Result<Measurement, Error> {
        if let Binaries::Prebuilt(folder) = &self.settings.binaries {
            self.check_prebuilt(cases, folder)?;
        }
        Ok(Measurement {
            name: self.config.name.clone(),
            compiler: self.recipe.compiler(),
            cases: self.in_parallel(cases, progress, |case| self.evaluate(case))?,
            baseline: None,
        })
    }

    /// Builds the programs of `cases` without running them, and returns those that failed.
    pub fn compile(
        &self,
        cases: &[Case],
        progress: impl Fn() + Sync,
    ) -> Result<Vec<ProgramResult>, Error> {
        let failures: Vec<Vec<_>> = self.in_parallel(cases, progress, |case| {
            let programs = self.validations(case).iter().chain(&case.variants);
            programs
                .map(|one| self.build_only(one))
                .flatten_ok()
                .collect()
        })?;
        Ok(failures.concat())
    }

    /// One of the first few validation binaries must finish.
    fn check_prebuilt(&self, cases: &[Case], folder: &Path) -> Result<(), Error> {
        let is_built = |program: &Program| {
            let binary = self.kept_binary(program);
            binary.is_some_and(|binary| self.recipe.is_built(&binary))
        };
        if !cases.iter().flat_map(|case| &case.variants).any(is_built) {
            return Err(self.config.missing(Absence::Binaries(folder.to_owned())));
        }
        let validations = cases.iter().flat_map(|case| self.validations(case));
        let mut outcome = Ok(());
        for program in validations.filter(|program| is_built(program)).take(8) {
            let source = out_folder::source_file(program, &self.settings)?;
            let run = control::run(&self.config, &mut self.bench(program, &source)?)?;
            let Some(problem) = control::fault(&self.config, &run, false) else {
                return Ok(());
            };
            let commands = self.commands(program, &source);
            outcome = Err(control::failed(&self.config, problem, &commands, &run));
        }
        outcome
    }

    /// Kept binaries have fixed names, so another command could swap one for another sanitizer's.
    fn lock_binaries(&self, folder: &Path) -> Result<File, Error> {
        let handle = File::open(folder).map_err(Error::io("open", folder))?;
        let locked = match self.settings.binaries {
            Binaries::Keep(_) => handle.try_lock(),
            _ => handle.try_lock_shared(),
        };
        match locked {
            Err(TryLockError::WouldBlock) => Err(Error::BinariesInUse(folder.to_owned())),
            _ => Ok(handle),
        }
    }

    /// Keeps the order of `cases`. After an error, no further case is begun.
    fn in_parallel<T: Send>(
        &self,
        cases: &[Case],
        progress: impl Fn() + Sync,
        work: impl Fn(&Case) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let folder = self.settings.binaries.folder();
        let _lock = folder.map(|it| self.lock_binaries(it)).transpose()?;
        let threads = self.settings.jobs.get().min(cases.len());
        let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
        // Cases differ widely in time, so an idle thread must be able to take any single one.
        let cases = cases.par_iter().with_max_len(1);
        pool.install(|| {
            cases
                .map(|case| work(case).inspect(|_| progress()))
                .collect()
        })
    }
}
