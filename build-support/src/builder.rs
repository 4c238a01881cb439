//! The steps of a build, in order.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use itertools::Itertools;
use rayon::iter::{ParallelBridge, ParallelIterator};
use ucsan_model::Caller;
use ucsan_pass::Purpose;
use ucsan_runtime::{MODEL_FILES, ModelFile};

use crate::arguments::Arguments;
use crate::cache::Cache;
use crate::clang::Clang;
use crate::error::{Error, InputError, InternalError, ToolError};
use crate::image::{self, Built};
use crate::libraries::SearchPath;
use crate::link::{Link, Native};
use crate::planner::Planner;
use crate::source::Sources;
use crate::units::{Compiled, Job, Workshop};
use crate::{Recipe, database, files, tools};

/// LLVM recurses deeply on large functions, on the stack of the thread that forked it.
const STACK_SIZE: usize = 256 << 20;

/// How to build. Set the fields that matter after [`Builder::new`].
#[non_exhaustive]
pub struct Builder<'a> {
    /// The output folder. The cache and the executable go below it.
    pub out: PathBuf,
    /// How many files to compile at once.
    pub jobs: usize,
    /// Leave out a file that fails, as long as another does not.
    pub keep_going: bool,
    /// Text for the executable to carry, such as its entry and scope.
    pub note: String,
    /// Source text of ours to build into the program.
    pub caller: Option<Caller>,
    /// Once it is set, no further step starts.
    pub cancel: Option<&'a AtomicBool>,
    pub on_progress: Option<&'a (dyn Fn(Progress<'_>) + Sync)>,
}

/// One of the user's files is done.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    pub file: &'a Path,
    pub cached: bool,
    pub done: usize,
    pub total: usize,
}

pub(crate) struct Linked {
    pub executable: PathBuf,
    /// The files that [`Builder::keep_going`] left out.
    pub skipped: Vec<(PathBuf, Error)>,
}

impl Builder<'_> {
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self {
            out: out.into(),
            jobs: thread::available_parallelism().map_or(1, NonZero::get),
            keep_going: false,
            note: String::new(),
            caller: None,
            cancel: None,
            on_progress: None,
        }
    }

    /// Builds what is not cached. A recipe that names a built executable only opens it.
    pub fn build(&self, recipe: &Recipe) -> Result<Built, Error> {
        let sources = &recipe.sources;
        if let Some(executable) = sources.iter().find(|path| image::is_executable(path)) {
            return match sources.len() {
                1 => image::load(executable),
                _ => Err(InputError::ExecutableAmongSources(executable.clone()).into()),
            };
        }
        let Linked {
            executable,
            skipped,
        } = self.build_for(Purpose::Explore, recipe)?;
        Ok(Built {
            skipped,
            ..image::load(&executable)?
        })
    }

    pub(crate) fn build_for(&self, purpose: Purpose, recipe: &Recipe) -> Result<Linked, Error> {
        // An interrupt also reaches the tools, whose failure is then not the cause.
        self.compile_and_link(purpose, recipe)
            .map_err(|error| self.check_cancelled().err().unwrap_or(error))
    }

    fn compile_and_link(&self, purpose: Purpose, recipe: &Recipe) -> Result<Linked, Error> {
        let arguments = Arguments::sort(&recipe.clang_args, &recipe.folder);
        // Seeds and reports hold these paths as text.
        let mut named = recipe.sources.iter().chain([&recipe.folder, &self.out]);
        if let Some(path) = named.find(|path| path.to_str().is_none()) {
            return Err(InputError::PathNotUtf8(path.clone()).into());
        }
        let mut sources = Sources::default();
        for path in recipe.sources.iter().chain(&arguments.files) {
            sources.add(path)?;
        }
        for description in &recipe.crates {
            sources.add_crate(description)?;
        }
        let cache = Cache::open(&self.out)?;
        let clang = Clang::find(recipe, &cache)?;
        let linker = tools::find_linker()?;
        let search = SearchPath::new(&arguments.library_folders, Some(&clang.path));
        for name in &arguments.libraries {
            let library = search.library(name)?;
            let is_users = arguments
                .library_folders
                .iter()
                .any(|own| library.starts_with(own));
            if is_users && files::has_extension(&library, &["a"]) {
                sources.add(&library)?;
            } else {
                sources.native.push(library);
            }
        }
        let commands = database::read_all(&recipe.databases)?;
        sources
            .units
            .retain(|source| commands.iter().all(|command| command.file != source.path));
        if sources.units.is_empty() && commands.is_empty() {
            return Err(InputError::NoSources.into());
        }
        let scratch = cache.scratch()?;
        let workshop = Workshop::new(&cache, &clang, scratch.path());
        let mut planner = Planner::new(recipe, purpose);
        let mut jobs = Vec::new();
        for source in sources.units {
            jobs.push(planner.user(source, &arguments, &recipe.folder));
        }
        jobs.extend(commands.into_iter().map(|command| planner.listed(command)));
        let caller = self
            .caller
            .as_ref()
            .map(|caller| planner.caller(caller, &mut jobs, &cache));
        // It comes first, so that a reproducer's `main` is the one that is linked.
        let (mut units, failed) = self.make_all(&workshop, caller.transpose()?.as_slice())?;
        if let Some((_, error)) = failed.into_iter().next() {
            return Err(error);
        }
        let (own_units, mut skipped) = self.make_all(&workshop, &jobs)?;
        units.extend(own_units);
        let foreign = planner.foreign(&jobs, &units)?;
        let (more_units, more_skipped) = self.make_all(&workshop, &foreign)?;
        units.extend(more_units);
        skipped.extend(more_skipped);
        if !skipped.is_empty() && (!self.keep_going || units.is_empty()) {
            return Err(skipped.swap_remove(0).1);
        }
        // The models are written for the default clang, whichever compiles the user's code.
        let default = Clang::find(&Recipe::default(), &cache);
        let workshop = Workshop::new(&cache, default.as_ref().unwrap_or(&clang), scratch.path());
        self.add_models(&mut units, &mut planner, &workshop)?;
        let link = Link {
            purpose,
            linker: &linker,
            units: &units,
            arguments: &arguments,
            native: Native::find(&search, sources.native, &arguments, &units)?,
            folder: &recipe.folder,
            note: &self.note,
        };
        Ok(Linked {
            executable: link.run(&cache, scratch.path())?,
            skipped,
        })
    }

    /// Adds each model file that stands in for a function of some unit, until none is left.
    fn add_models(
        &self,
        units: &mut Vec<Compiled>,
        planner: &mut Planner<'_>,
        workshop: &Workshop<'_>,
    ) -> Result<(), Error> {
        let mut unused = Vec::from_iter(MODEL_FILES.iter().filter(|file| planner.may_use(file)));
        loop {
            let functions = units.iter().flat_map(|made| &made.unit.functions);
            let named: HashSet<&str> = functions
                .map(|function| &function.symbol)
                .chain(&planner.recipe.models)
                .map(|name| name.strip_prefix("__ucsan_model_").unwrap_or(name))
                .flat_map(|name| [name, ucsan_runtime::library_name(name)])
                .collect();
            let is_needed =
                |file: &mut &ModelFile| file.functions.iter().any(|own| named.contains(own));
            let needed = unused.extract_if(.., is_needed);
            let jobs: Vec<_> = needed
                .map(|file| planner.model(file, workshop.cache))
                .try_collect()?;
            if jobs.is_empty() {
                return Ok(());
            }
            let (made, skipped) = self.make_all(workshop, &jobs)?;
            match skipped.into_iter().next() {
                Some((_, error @ Error::Compile { .. })) => {
                    return Err(InternalError::Model(error.into()).into());
                }
                Some((_, error)) => return Err(error),
                None => units.extend(made),
            }
        }
    }

    /// Starts the jobs in order. Unless the build keeps going, none starts after one has failed.
    fn make_all(&self, workshop: &Workshop<'_>, jobs: &[Job]) -> Result<Made, Error> {
        let done = AtomicUsize::new(0);
        let failed = AtomicBool::new(false);
        let make = |job: &Job| {
            let result = workshop.make(job);
            failed.fetch_or(result.is_err(), Relaxed);
            if !job.options.is_model
                && let Some(report) = self.on_progress
            {
                report(Progress {
                    file: &job.source.path,
                    cached: matches!(result, Ok((_, true))),
                    done: done.fetch_add(1, Relaxed) + 1,
                    total: jobs.len(),
                });
            }
            result
        };
        let may_start = || !self.cancelled() && (self.keep_going || !failed.load(Relaxed));
        let queue = jobs.iter().enumerate().take_while(|_| may_start());
        let results = queue.par_bridge().map(|(index, job)| (index, make(job)));
        // The pool is scoped so that no thread of it is left when the search forks.
        let results: BTreeMap<_, _> = rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs.min(jobs.len()).max(1))
            .stack_size(STACK_SIZE)
            .build_scoped(
                |worker| worker.run(),
                |pool| pool.install(|| results.collect()),
            )
            .map_err(ToolError::Thread)?;
        self.check_cancelled()?;
        let outcomes = results.into_iter().map(|(index, result)| match result {
            Ok((unit, _)) => Ok(unit),
            Err(error) => Err((jobs[index].source.path.clone(), error)),
        });
        Ok(outcomes.partition_result())
    }

    fn cancelled(&self) -> bool {
        self.cancel.is_some_and(|flag| flag.load(Relaxed))
    }

    pub(crate) fn check_cancelled(&self) -> Result<(), Error> {
        if self.cancelled() {
            return Err(Error::Cancelled);
        }
        Ok(())
    }
}

/// The units that were made and the files that failed, in the order of their jobs.
type Made = (Vec<Compiled>, Vec<(PathBuf, Error)>);
