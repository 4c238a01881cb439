//! `cargo ucsan scan`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use ucsan_model::Report;
use ucsan_pipeline::scan::{self, LibraryOptions, Partition};
use ucsan_pipeline::{Corpora, Event, Pipeline};

use super::context::Context;
use super::flags::{CorpusFlags, SearchFlags, SurveyFlags};
use super::output::ReportFlags;
use crate::shell::{self, Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan scan
  cargo ucsan scan src/*.c --public include --time 2m -- -Iinclude
  cargo ucsan scan -p libz-sys --filter inflate
  cargo ucsan scan --build 'cmake -B build && cmake --build build'
  cargo ucsan scan --compile-commands build/compile_commands.json --format sarif
  cargo ucsan scan src/*.c --partition hash:2/4 --out part2 -- -Iinclude";

/// Search a whole library, or all the code of a cargo project, and show the faults that reproduce
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("budget", |arg| arg.help("How long to search from each function [default: 2s]")))]
#[command(mut_arg("buffer", |arg| arg.hide(true)), mut_arg("string", |arg| arg.hide(true)))]
pub(super) struct Scan {
    #[command(flatten)]
    survey: SurveyFlags,
    /// Do not check each reproducer with a stock sanitizer; no finding in C or C++ is then high
    #[arg(long)]
    no_confirm: bool,
    /// Also learn contracts, call orders and first inputs from the project's tests and examples
    #[arg(long)]
    tests: bool,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    corpus: CorpusFlags,
    #[command(flatten)]
    report: ReportFlags,
}

impl Scan {
    pub fn execute(mut self, context: &Context) -> Result<Status, Failure> {
        self.survey.with_tests = self.tests;
        let console = &context.console;
        let started = Instant::now();
        let partition = self.survey.partition;
        let explored = AtomicUsize::new(0);
        let kept = AtomicUsize::new(0);
        let scanned = context.with_pipeline(|pipeline| -> Result<_, Failure> {
            let survey = self.survey.survey(pipeline, self.search.no_field_bounds)?;
            let count = |event: Event<'_>| {
                if let Event::Scanned { cached, .. } = event {
                    if cached { &kept } else { &explored }.fetch_add(1, Relaxed);
                }
                (pipeline.on_event)(event);
            };
            let pipeline = Pipeline {
                on_event: &count,
                fuzzing: self.corpus.fuzzing(Corpora::Shared),
                ..*pipeline
            };
            let mut scan = scan::Scan::new(pipeline, &survey, &self.search.options())?;
            scan.library_options = LibraryOptions {
                no_confirm: self.no_confirm,
                tests: self.tests,
            };
            let part = scan.run(partition.unwrap_or(Partition::WHOLE))?;
            Ok((survey, part))
        });
        let (survey, part) = match scanned {
            // Whatever reads the output still gets a document, which says that nothing was searched.
            Err(_) if shell::interrupted() => return self.report.show(console, Report::default()),
            scanned => scanned?,
        };
        let [explored, kept] = [explored, kept].map(AtomicUsize::into_inner);
        let seconds = started.elapsed().as_secs_f64();
        console.status(
            "Scanned",
            format!("{explored} explored, {kept} unchanged, in {seconds:.1} s"),
        );
        if !part.finished {
            console.note("the scan was interrupted; the same command resumes it");
        }
        let whole = survey.whole && partition.is_none() && part.finished;
        self.report
            .show_scan(console, &survey.config, part.report, whole)
    }
}
