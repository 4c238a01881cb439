//! Searches a library through programs of public calls, and examines their faults.

use std::time::{Duration, Instant};

use fastrand::Rng;
use itertools::Itertools;
use ucsan_drivers::c::api::Function;
use ucsan_drivers::c::contracts;
use ucsan_drivers::c::program::{Maker, Program, Values};
use ucsan_explorer::{Ending, FastFault, Grammar, Resources, Task};
use ucsan_model::{Coverage, Finding, LibrarySearch, Report, in_seconds};
use ucsan_triage::calls::{Controls, Examination, is_plain, program_of};

use super::grammar::Programs;
use super::open::Library;
use super::{leads, project, reach};
use crate::corpus::Corpora;
use crate::error::Error;
use crate::event::{Event, Stage, Warning};
use crate::pipeline::Pipeline;

/// Learning contracts may take one part in this many of the time, or [`LEAST_LEARNING`].
const LEARNING_PART: u32 = 6;
const LEAST_LEARNING: Duration = Duration::from_secs(10);
/// After the search, further programs for a fault are tried for this part of its time.
const EXAMINING_PART: u32 = 6;
const LEAST_EXAMINING: Duration = Duration::from_secs(5);
/// However long learning takes, the search gets this.
const LEAST_SEARCH: Duration = Duration::from_millis(500);
/// The part of the search in which programs stay plain.
const PLAIN_SHARE: f64 = 0.75;
const LONGEST_PLAIN: Duration = Duration::from_secs(24 * 60 * 60);
/// How many programs with any values each function starts with.
const FIRST_FOR_A_FUNCTION: usize = 4;

pub(crate) struct Search<'a> {
    pub pipeline: &'a Pipeline<'a>,
    /// For learning and searching together.
    pub time: Duration,
    /// How long the scan had searched before.
    pub after: Duration,
    pub confirm: bool,
    /// What searches from single functions have found.
    pub leads: &'a [&'a Finding],
    /// The public functions that deserve most of the calls.
    pub is_wanted: &'a dyn Fn(&Function) -> bool,
    /// Whether to start from the project's tests and examples.
    pub with_tests: bool,
}

impl Search<'_> {
    /// The report has no entries.
    pub fn run(&self, library: &mut Library) -> Result<Report, Error> {
        let pipeline = self.pipeline;
        let fast = pipeline.fast_build(&library.subject, library.task.entry);
        let started = Instant::now();
        let limit = LEAST_LEARNING.max(self.time / LEARNING_PART);
        library.learn(pipeline, limit, self.with_tests)?;
        let learning = started.elapsed();
        let library = &*library;
        let (api, subject) = (&library.api, &library.subject);
        let mut maker = Maker::new(api, self.is_wanted);
        let targets = reach::leading_to(&subject.program, self.leads);
        maker.favour(|function| {
            let defined = subject.program.definition_of(&function.symbol);
            defined.is_some_and(|id| targets.contains(&id))
        });
        let budget = LEAST_SEARCH.max(self.time.saturating_sub(learning));
        let first = self.first_programs(library, &maker);
        let plain_until = Instant::now() + budget.mul_f64(PLAIN_SHARE).min(LONGEST_PLAIN);
        let programs = Programs::new(api, &maker, first, plain_until);

        (pipeline.on_event)(Event::Entered(Stage::Exploring));
        let relay = |event: ucsan_explorer::Event<'_>| match event {
            ucsan_explorer::Event::Progress(progress) => {
                (pipeline.on_event)(Event::Searching(progress))
            }
            ucsan_explorer::Event::Witness(_) => {}
            ucsan_explorer::Event::Corpus(problem) => pipeline.warn(Warning::Corpus(problem)),
            ucsan_explorer::Event::NoFastTier(error) => pipeline.warn(Warning::NoFastTier(error)),
        };
        let corpus = library.corpus(pipeline.out);
        let resources = Resources {
            cancel: pipeline.cancel,
            on_event: &relay,
            corpus: Some(&corpus),
            dictionaries: pipeline.fuzzing.dictionaries,
            fast_build: &|| fast.clone(),
            grammar: Some(&programs),
        };
        let task = Task {
            budget,
            ..library.task.clone()
        };
        let summary = ucsan_explorer::explore(&subject.program, &task, resources)?;

        (pipeline.on_event)(Event::Entered(Stage::Examining));
        for witness in summary
            .witnesses
            .iter()
            .filter(|witness| witness.ending == Ending::Bug)
        {
            let site = witness.stack.first().map_or(0, |site| site.0);
            let fault = FastFault {
                place: !site ^ u64::from(witness.code),
                has_exhausted_stack: false,
            };
            programs.note_fault(&program_of(witness), fault, witness.found_after);
        }
        let corpus = library.programs(pipeline.out);
        let mut examination = Examination {
            bench: &mut library.bench(pipeline)?,
            api,
            controls: &Controls::new(api, &corpus),
            hosts: &leads::hosts(api, corpus),
            codebase: &subject.codebase,
            out: pipeline.out,
            confirm: self.confirm,
        };
        let limit = LEAST_EXAMINING.max(self.time / EXAMINING_PART);
        let (mut findings, shown) = examination.findings(&programs.into_suspects(), limit)?;
        for (id, program) in &shown {
            library.keep_fault(pipeline.out, id, program)?;
        }
        for seconds in findings
            .iter_mut()
            .filter_map(|finding| finding.found_after.as_mut())
        {
            *seconds = in_seconds(self.after + learning + Duration::from_secs_f64(*seconds));
        }

        let triage = subject.triage(&task, pipeline.out);
        let mut report = triage.report(&summary, findings);
        report.entries.clear();
        let mut coverage = Coverage::default();
        for branch in report.branches.values_mut().flatten() {
            branch.by_calls = branch.taken;
            coverage.branches += 2;
            coverage.covered += branch.taken.iter().filter(|&&taken| taken).count() as u64;
        }
        report.skipped = library.skipped();
        let is_callable = |(index, function): &(usize, &Function)| {
            function.is_declared() && maker.can_call(*index)
        };
        report.libraries.push(LibrarySearch {
            headers: library.includes.clone(),
            functions: api.functions.iter().enumerate().filter(is_callable).count(),
            runs: summary.runs,
            seconds: in_seconds(learning + summary.timing.elapsed),
            coverage,
            unreached: triage.unreached(&summary),
            contracts: contracts::by_function(api),
            search: summary.search,
        });
        Ok(report)
    }

    fn first_programs(&self, library: &Library, maker: &Maker<'_>) -> Vec<Program> {
        let (api, built) = (&library.api, &library.subject.program);
        let mut samples = library.project.samples.clone();
        if let Corpora::Shared(folder) = self.pipeline.fuzzing.corpora {
            samples.splice(..0, project::samples_in(folder));
        }
        let inputs = leads::inputs(built, self.leads);
        let buffers = inputs.iter().flat_map(|(_, input)| leads::buffers(input));
        samples.extend(buffers.filter(|data| data.len() > 1).unique());

        let examples = library.project.examples.iter().filter(|own| own.is_outside);
        let followed: Vec<_> = examples
            .flat_map(|own| maker.follow(own))
            .unique()
            .collect();
        let mut first = [followed.clone(), library.samples.clone()].concat();
        let hosts = leads::hosts(api, first.clone());
        let mut rng = Rng::new();
        let functions = (0..FIRST_FOR_A_FUNCTION).flat_map(|_| 0..api.functions.len());
        first.extend(functions.filter_map(|index| maker.program_for(index, Values::Any, &mut rng)));
        first.extend(leads::with_samples(api, &hosts, &samples));
        first.retain(|program| is_plain(api, program));
        first.extend(
            followed
                .into_iter()
                .filter(|program| !is_plain(api, program)),
        );
        first
            .extend((inputs.iter()).filter_map(|input| leads::call_with(api, maker, built, input)));
        first.iter_mut().for_each(|program| maker.close(program));
        [library.earlier_faults(self.pipeline.out), first].concat()
    }
}
