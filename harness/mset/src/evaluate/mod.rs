//! Builds and runs cases under one sanitizer.

mod bench;
mod cache;
mod control;
mod driver;
mod judge;
mod process;
mod recipe;
mod settings;
mod shell;
mod tools;
mod trace;
mod watchdog;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::{Case, CaseResult, Config, Error, Measurement, Program, ProgramResult};
use bench::Bench;
use cache::Cache;
use recipe::Recipe;
pub use settings::{Binaries, Settings, Side};

/// A sanitizer that has passed its control run.
pub struct Evaluator {
    config: Config,
    side: Side,
    settings: Settings,
    recipe: Recipe,
    cache: Option<Cache>,
}

impl Evaluator {
    /// Makes the control run. Prebuilt binaries are their own control, in [`Self::measure`].
    pub fn new(config: &Config, side: Side, settings: &Settings) -> Result<Self, Error> {
        let settings = prepare_folders(settings)?;
        let mut config = config.clone();
        if side == Side::Baseline {
            config.name += " (baseline)";
        }
        let mut recipe = Recipe::new(&config, side, &settings)?;
        let absent_library = recipe
            .preloads()
            .into_iter()
            .find(|library| !library.exists());
        if let Some(library) = absent_library {
            let problem = format!(
                "`{}`, named in LD_PRELOAD, was not found",
                library.display()
            );
            return Err(missing(&config, problem));
        }
        let mut cache = None;
        if !matches!(settings.binaries, Binaries::Prebuilt(_)) {
            let approved = control::approve(&config, recipe, &settings)?;
            recipe = approved.recipe;
            let setup = (&recipe, &config.name, &config.values, config.timeout);
            cache = (approved.reads)
                .map(|reads| Cache::open(&settings.out.join("cache"), &setup, &reads));
        }
        Ok(Self {
            config,
            side,
            settings,
            recipe,
            cache,
        })
    }

    pub fn name(&self) -> &str {
        &self.config.name
    }

    /// Whether the cache was wanted but is off, since the sanitizer could not be traced.
    pub fn cache_refused(&self) -> bool {
        self.settings.uses_cache() && self.cache.is_none()
    }

    /// Evaluates `cases` in parallel, and calls `progress` after each.
    pub fn measure(
        &self,
        cases: &[Case],
        progress: impl Fn() + Sync,
    ) -> Result<Measurement, Error> {
        if let Binaries::Prebuilt(folder) = &self.settings.binaries {
            self.check_prebuilt(cases, folder)?;
        }
        let results: Vec<CaseResult> =
            self.in_parallel(cases, |case| self.evaluate(case).inspect(|_| progress()))?;
        Ok(Measurement {
            name: self.config.name.clone(),
            compiler: self.recipe.compiler(),
            cases: results,
            baseline: None,
        })
    }

    /// Builds the programs of `cases` without running them, and returns those that failed.
    pub fn compile(
        &self,
        cases: &[Case],
        progress: impl Fn() + Sync,
    ) -> Result<Vec<ProgramResult>, Error> {
        let failures = self.in_parallel(cases, |case| {
            let programs = self.validations(case).iter().chain(&case.variants);
            let failures: Result<Vec<_>, _> =
                programs.map(|program| self.build_only(program)).collect();
            failures.inspect(|_| progress())
        })?;
        Ok(failures.into_iter().flatten().flatten().collect())
    }

    fn validations<'a>(&self, case: &'a Case) -> &'a [Program] {
        match self.side {
            Side::Sanitized => &case.validations,
            Side::Baseline => &[],
        }
    }

    /// Where the binary of `program` stays, if it does.
    fn kept_binary(&self, program: &Program) -> Option<PathBuf> {
        let (Binaries::Keep(folder) | Binaries::Prebuilt(folder)) = &self.settings.binaries else {
            return None;
        };
        let suffix = if self.side == Side::Baseline {
            "_baseline"
        } else {
            ""
        };
        Some(folder.join(format!("{}{suffix}", program.name)))
    }

    fn commands(&self, program: &Program, source: &Path) -> Vec<String> {
        let binary = self.kept_binary(program);
        let binary = binary.unwrap_or_else(|| self.settings.rerun_binary(&program.name));
        let mut commands = self.recipe.transcript(source, &binary);
        if matches!(self.settings.binaries, Binaries::Prebuilt(_)) {
            commands.drain(..commands.len() - 1);
        }
        commands
    }

    /// One of the first few validation binaries must finish.
    fn check_prebuilt(&self, cases: &[Case], folder: &Path) -> Result<(), Error> {
        let is_built = |program: &&Program| {
            self.kept_binary(program)
                .is_some_and(|binary| self.recipe.is_built(&binary))
        };
        if !cases
            .iter()
            .flat_map(|case| &case.variants)
            .any(|program| is_built(&program))
        {
            return Err(missing(
                &self.config,
                format!(
                    "{} holds none of its binaries; make them with --compile",
                    folder.display()
                ),
            ));
        }
        let mut failure = None;
        for program in cases
            .iter()
            .flat_map(|case| self.validations(case))
            .filter(is_built)
            .take(8)
        {
            let source = bench::source_file(program, &self.settings)?;
            let mut bench = Bench::new(
                &self.recipe,
                &self.settings,
                &source,
                self.kept_binary(program),
            )?;
            let run = control::run(&self.config, &mut bench)?;
            let Some(problem) = control::fault(&self.config, &run, false) else {
                return Ok(());
            };
            failure = Some(control::failed(
                &self.config,
                problem,
                &self.commands(program, &source),
                &run,
            ));
        }
        failure.map_or(Ok(()), Err)
    }

    /// Kept binaries have fixed names, so another command could swap one for another sanitizer's.
    fn lock_binaries(&self) -> Result<Option<File>, Error> {
        let (Binaries::Keep(folder) | Binaries::Prebuilt(folder)) = &self.settings.binaries else {
            return Ok(None);
        };
        let handle = File::open(folder).map_err(Error::io("open", folder))?;
        let locked = match self.settings.binaries {
            Binaries::Keep(_) => handle.try_lock(),
            _ => handle.try_lock_shared(),
        };
        match locked {
            Err(TryLockError::WouldBlock) => Err(Error::BinariesInUse(folder.clone())),
            _ => Ok(Some(handle)),
        }
    }

    /// Keeps the order of `cases`. After an error, no further case is begun.
    fn in_parallel<T: Send>(
        &self,
        cases: &[Case],
        work: impl Fn(&Case) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let _lock = self.lock_binaries()?;
        let next = AtomicUsize::new(0);
        let worker = || {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let results = indices.map_while(|index| Some((index, work(cases.get(index)?))));
            let give_up = |(_, result): &(_, Result<T, Error>)| {
                if result.is_err() {
                    next.store(cases.len(), Ordering::Relaxed);
                }
            };
            results.inspect(give_up).collect::<Vec<_>>()
        };
        let mut results: Vec<_> = thread::scope(|scope| {
            let count = self.settings.jobs.get().min(cases.len());
            let workers: Vec<_> = (0..count).map(|_| scope.spawn(worker)).collect();
            workers.into_iter().flat_map(join).collect()
        });
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

fn join<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn missing(config: &Config, problem: String) -> Error {
    Error::Missing {
        sanitizer: config.name.clone(),
        problem,
        install: config.install.clone(),
    }
}

/// Creates what the evaluation writes to, and makes its paths absolute.
fn prepare_folders(settings: &Settings) -> Result<Settings, Error> {
    let create = |folder: &Path| {
        let created = fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
        created.map_err(Error::io("create", folder))
    };
    let mut settings = settings.clone();
    settings.out = create(&settings.out)?;
    bench::sweep(&create(&settings.work())?);
    if let Binaries::Keep(folder) | Binaries::Prebuilt(folder) = &mut settings.binaries {
        *folder = create(folder)?;
    }
    for (name, script) in ucsan_sanitizer_configs::LINKER_SCRIPTS {
        write_if_changed(&settings.out.join("scripts").join(name), script)?;
    }
    Ok(settings)
}

/// An untouched file keeps its change time, on which the cache depends.
fn write_if_changed(file: &Path, text: &str) -> Result<(), Error> {
    if fs::read(file).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    ucsan_model::files::write_atomic(file, text.as_bytes()).map_err(Error::io("write", file))
}
