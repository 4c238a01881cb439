//! `cargo ucsan run`.

use std::time::Instant;

use ucsan_explorer::{Ending, Event, Progress};
use ucsan_setup::{SearchFlags, TargetFlags};

use super::{Context, build, stats};
use crate::shell::{self, Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan run parser.c --entry parse -- -Iinclude
  cargo ucsan run inflate.c --entry inflate --buffer 's->next_in:s->avail_in' --budget 5m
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
    #[command(flatten)]
    search: SearchFlags,
}

impl Run {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        let console = &context.console;
        let started = Instant::now();
        let mut target = self
            .target
            .resolve(&shell::working_folder()?, &context.out)?;
        target.recipe.no_field_bounds |= self.search.no_field_bounds;
        let (built, mut task) = build::with_builder(context, |builder| target.prepare(builder))?;
        let building = started.elapsed();
        self.search.apply(&mut task);
        task.jobs = context.jobs;
        task.switches.show_output |= console.verbose > 1;

        let bar = console.progress("Exploring");
        let on_event = |event: Event<'_>| {
            if let Event::Progress(progress) = event {
                bar.set_message(describe(&progress));
            }
        };
        let summary =
            ucsan_explorer::explore(&built.program, &task, &shell::INTERRUPTED, &on_event)?;
        drop(bar);

        for witness in &summary.witnesses {
            let frames = witness
                .stack
                .iter()
                .flat_map(|&site| built.program.locations(site));
            let frames: String = frames.map(|at| format!("\n  {at:?}")).collect();
            console.print(&format!(
                "code {} {:?}{frames}",
                witness.code, witness.fault
            ))?;
        }
        console.print(&format!(
            "{:?}: {} runs, {} paths, exits {:?}, gaps {:?}",
            summary.verdict, summary.runs, summary.paths, summary.exits, summary.gaps
        ))?;
        if self.stats {
            console.note(stats::table(building, &summary));
        }
        let bugs = summary
            .witnesses
            .iter()
            .any(|witness| witness.ending == Ending::Bug);
        Ok(match (shell::interrupted(), bugs) {
            (true, _) => Status::Interrupted,
            (false, true) => Status::Findings,
            (false, false) => Status::Clean,
        })
    }
}

fn describe(progress: &Progress) -> String {
    let Progress {
        runs,
        paths,
        covered,
        branches,
        bugs,
        ..
    } = progress;
    format!("{runs} runs, {paths} paths, {covered}/{branches} branches, {bugs} faults")
}
