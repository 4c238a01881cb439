//! Builds a library with its driver, and settles its contracts.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use itertools::Itertools;
use ucsan_drivers::c::Api;
use ucsan_drivers::c::api::Kind;
use ucsan_drivers::c::contracts::learn_from_callers;
use ucsan_drivers::c::program::{Maker, Program};
use ucsan_drivers::c::source::{Harness, driver, harness};
use ucsan_explorer::{CorpusFolder, Task};
use ucsan_model::{PROGRAM_ENTRY, Skipped, stored};
use ucsan_triage::calls::{self, Bench};
use xxhash_rust::xxh3::xxh3_64;

use super::headers::Outline;
use super::project::{Project, Reader};
use super::reach::{find_global_functions, find_users_of_files, keep_layers_apart};
use super::search::Search;
use crate::error::Error;
use crate::event::{Event, Stage};
use crate::pipeline::{Pipeline, Subject};

/// The folder of the output folder that holds the corpora of programs. No function has this name.
const FOLDER: &str = "public-api";
/// Reading the project's code may take one part in this many of the time for learning.
const READING_PART: u32 = 3;

pub struct Library {
    pub api: Api,
    /// The program with the driver in it.
    pub(super) subject: Subject,
    pub(super) task: Task,
    pub(super) includes: Vec<PathBuf>,
    /// A plain program for each function that has one, once the contracts are learnt.
    pub(super) samples: Vec<Program>,
    pub(super) project: Project,
}

impl Library {
    /// `model` has the options of the search.
    pub(crate) fn open(
        pipeline: &Pipeline<'_>,
        plain: &Subject,
        outline: Outline,
        model: &Task,
    ) -> Result<Self, Error> {
        let Outline {
            api,
            mut caller,
            includes,
        } = outline;
        caller.text = driver::text(&api);
        let subject = pipeline.build_with_caller(plain, caller)?;
        let entry = subject.program.definition_of(PROGRAM_ENTRY);
        let mut task = Task {
            entry: entry.ok_or(Error::NoFunction)?,
            jobs: pipeline.jobs,
            spend_budget: true,
            limits: ucsan_explorer::Limits::Growing,
            search: ucsan_explorer::Search::Coverage,
            // Programs are made by mutation, so the solver cannot do without the fast tier.
            engine: match model.engine {
                ucsan_explorer::Engine::Concolic => ucsan_explorer::Engine::Auto,
                engine => engine,
            },
            ..model.clone()
        };
        task.checkers.leaks = false;
        task.switches = ucsan_explorer::Switches {
            concrete_globals: true,
            concrete_errno: true,
            whole_reads: true,
            unconfined: model.switches.unconfined,
            ..Default::default()
        };
        Ok(Self {
            api,
            subject,
            task,
            includes,
            samples: Vec::new(),
            project: Project::default(),
        })
    }

    pub(super) fn bench<'a>(&'a self, pipeline: &Pipeline<'a>) -> Result<Bench<'a>, Error> {
        let library = calls::Library {
            program: &self.subject.program,
            recipe: &self.subject.recipe,
            task: &self.task,
            caller: self.subject.caller.as_ref().ok_or(Error::NoFunction)?,
            includes: &self.includes,
        };
        Ok(Bench::new(library, pipeline.cancel)?)
    }

    /// Corrects the guessed contracts by the project's own calls, and by what calls really do, for
    /// at most `limit`. The project's tests and examples are read too if `with_tests`.
    pub fn learn(
        &mut self,
        pipeline: &Pipeline<'_>,
        limit: Duration,
        with_tests: bool,
    ) -> Result<(), Error> {
        (pipeline.on_event)(Event::Entered(Stage::Learning));
        let started = Instant::now();
        let recipe = &self.subject.recipe;
        let reader = Reader {
            parser: ucsan_build::Parser::new(pipeline.out, recipe)?,
            api: &self.api,
            caller: self.subject.caller.as_ref().ok_or(Error::NoFunction)?,
            compilations: ucsan_build::compilations(recipe)?,
            deadline: started + limit / READING_PART,
        };
        self.project = reader.read(with_tests);
        let (mut api, examples) = (self.api.clone(), &self.project.examples);
        find_users_of_files(&mut api, &self.subject.program);
        find_global_functions(&mut api, &self.subject.program);
        learn_from_callers(&mut api, examples);
        let left = limit.saturating_sub(started.elapsed()).max(limit / 2);
        let samples = calls::learn(&mut self.bench(pipeline)?, &mut api, examples, left);
        keep_layers_apart(&mut api, &self.subject.program);
        (self.api, self.samples) = (api, samples);
        Ok(())
    }

    /// All that is known of each public function, as tables of `ucsan.toml`.
    pub fn contracts(&self) -> String {
        ucsan_drivers::c::contracts::to_toml(&self.api)
    }

    /// The public functions that no program can call, each with the reason.
    pub fn skipped(&self) -> Vec<Skipped> {
        let maker = Maker::new(&self.api, |_| true);
        let functions = self.api.functions.iter().enumerate();
        let lacking = functions.filter(|(index, own)| {
            own.is_declared() && own.kind != Kind::Destructor && !maker.can_call(*index)
        });
        let lacking = lacking.map(|(index, function)| {
            let mut parameters = function.parameters.iter().enumerate();
            let reason = match parameters.find(|&(position, _)| maker.lacks(index, position)) {
                Some((_, own)) => format!(
                    "no call makes the `{}` that `{}` needs; say in ucsan.toml which function `initialises` it, or that it is `nullable`",
                    own.ty.spelling, own.name
                ),
                None => "what it has to come `after` cannot be called".into(),
            };
            (function.name.clone(), reason)
        });
        let all = self.api.skipped.iter().cloned().chain(lacking);
        all.map(|(name, reason)| Skipped { name, reason }).collect()
    }

    /// Programs name functions by their index, so each version of the API has a corpus of its own.
    pub(super) fn corpus(&self, out: &Path) -> CorpusFolder {
        let functions = self.api.functions.iter();
        let signatures = functions.map(|own| {
            (
                &own.name,
                Vec::from_iter(own.parameters.iter().map(|own| &own.ty.spelling)),
            )
        });
        let digest = xxh3_64(format!("{:?}", Vec::from_iter(signatures)).as_bytes());
        CorpusFolder::with_seeds(&out.join(FOLDER), &format!("{digest:016x}"))
    }

    /// The samples, and the programs of the corpus.
    pub(super) fn programs(&self, out: &Path) -> Vec<Program> {
        [
            self.programs_in(self.corpus(out).path()),
            self.samples.clone(),
        ]
        .concat()
    }

    fn programs_in(&self, folder: &Path) -> Vec<Program> {
        let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let codes = files.flat_map(|file| std::fs::read(file.path())).sorted();
        codes
            .map(|code| Program::decode(&self.api, &code))
            .collect()
    }

    /// A corpus keeps no program that faults, so those of findings have a folder beside it.
    fn faults_folder(&self, out: &Path) -> PathBuf {
        let corpus = self.corpus(out);
        let name = corpus.path().file_name().unwrap_or_default();
        out.join(FOLDER).join("faults").join(name)
    }

    /// The programs of what earlier scans have shown, which the next runs again.
    pub(super) fn earlier_faults(&self, out: &Path) -> Vec<Program> {
        self.programs_in(&self.faults_folder(out))
    }

    /// `id` is that of its finding.
    pub(super) fn keep_fault(&self, out: &Path, id: &str, program: &Program) -> Result<(), Error> {
        let path = self.faults_folder(out).join(id);
        Ok(stored::write(&path, Ok(program.encode(&self.api)))?)
    }

    /// Searches for `time`, and makes a harness for libFuzzer of the plain programs in the corpus.
    pub fn harness(
        &mut self,
        pipeline: &Pipeline<'_>,
        time: Duration,
        with_tests: bool,
    ) -> Result<Harness, Error> {
        let search = Search {
            pipeline,
            time,
            after: Duration::ZERO,
            confirm: false,
            leads: &[],
            is_wanted: &|_| true,
            with_tests,
        };
        search.run(self)?;
        let maker = Maker::new(&self.api, |_| true);
        let programs = self.programs(pipeline.out);
        let givers = self.bench(pipeline)?.givers(&self.api, &programs);
        let is_plain = |program: &Program| calls::is_plain(&self.api, program);
        let programs: Vec<_> = programs
            .into_iter()
            .filter_map(|program| maker.for_harness(program, &givers, is_plain))
            .collect();
        Ok(harness(&self.api, &self.includes, &programs))
    }

    /// The words after the compiler and the harness that build one.
    pub fn build_arguments(&self) -> Result<Vec<String>, Error> {
        let caller = self.subject.caller.as_ref().ok_or(Error::NoFunction)?;
        Ok(calls::build_arguments(&self.subject.recipe, caller)?)
    }
}
