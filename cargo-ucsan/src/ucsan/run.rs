//! `cargo ucsan run`.

use std::time::Instant;

use ucsan_explorer::Ending;
use ucsan_model::driver::PANIC_CODE;
use ucsan_pipeline::config::Config;
use ucsan_pipeline::{Corpora, Depth, Examined, Pipeline};

use super::context::Context;
use super::flags::{ConfigFlag, CorpusFlags, SearchFlags, TargetFlags};
use super::output::ReportFlags;
use super::stats;
use crate::shell::{self, Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan run parser.c --entry parse -- -Iinclude
  cargo ucsan run inflate.c --entry inflate --buffer 's->next_in:s->avail_in' --budget 5m
  cargo ucsan run -p libz-sys --entry inflate
  cargo ucsan run example.c --metadata note.yaml --format json
  cargo ucsan run linklist";

/// Explore one function, and report its bugs with the inputs that cause them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Run {
    #[command(flatten)]
    target: TargetFlags,
    /// Show where the time went
    #[arg(long)]
    stats: bool,
    /// Do not check each finding's reproducer with a stock sanitizer
    #[arg(long)]
    no_confirm: bool,
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    corpus: CorpusFlags,
    #[command(flatten)]
    report: ReportFlags,
}

impl Run {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        let console = &context.console;
        let started = Instant::now();
        let (subject, mut task) = context.with_pipeline(|pipeline| -> Result<_, Failure> {
            let target = self.target.resolve(pipeline, self.search.no_field_bounds)?;
            let folder = shell::working_folder()?;
            let config = match &self.config.config {
                Some(named) => Config::load(Some(named), &folder)?,
                None => pipeline.optional_config(&folder),
            };
            Ok(pipeline.prepare(&target, &config)?)
        })?;
        let building = started.elapsed();
        self.search.options().apply(&mut task);
        task.switches.show_output |= console.verbose > 1;
        let depth = Depth::Full {
            effort: ucsan_triage::DEFAULT_EFFORT,
            confirm: !self.no_confirm,
            hurry: true,
        };
        let Examined {
            report, summary, ..
        } = context.with_pipeline(|pipeline| {
            let fuzzing = self.corpus.fuzzing(Corpora::Named);
            Pipeline {
                fuzzing,
                ..*pipeline
            }
            .examine(&subject, &task, depth)
        })?;

        let triage = subject.triage(&task, &context.out);
        let is_driven = subject.program.driven(task.entry).is_some();
        for run in summary
            .witnesses
            .iter()
            .filter(|run| run.ending != Ending::Bug)
        {
            let (place, seed) = triage.save_ending(run)?;
            let panicked = is_driven && run.code == PANIC_CODE;
            if run.ending == Ending::Exited && !panicked || console.verbose > 0 {
                console.status(
                    "Reached",
                    format!("code {} at {place}: {}", run.code, seed.display()),
                );
            }
        }
        let status = self.report.show(console, report)?;
        if self.stats {
            console.aside(stats::table(building, started.elapsed(), &summary));
        }
        Ok(status)
    }
}
