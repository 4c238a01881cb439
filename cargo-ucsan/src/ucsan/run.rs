//! `cargo ucsan run`.

use std::time::{Duration, Instant};

use ucsan_explorer::{Ending, Event, Progress, Summary, Task};
use ucsan_findings::{Confidence, Triage};
use ucsan_model::Program;
use ucsan_setup::{SearchFlags, TargetFlags};

use super::output::ReportFlags;
use super::survey::ConfigFlag;
use super::{Context, build, stats};
use crate::shell::{self, Console, Failure, Status};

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
    report: ReportFlags,
}

impl Run {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        let console = &context.console;
        let started = Instant::now();
        let folder = shell::working_folder()?;
        let mut target =
            build::with_builder(context, |builder| self.target.resolve(&folder, builder))?;
        let config = self.config.read_or_warn(console, &folder)?;
        (target.recipe.interface).extend(config.public().iter().cloned());
        target.recipe.no_field_bounds |= self.search.no_field_bounds;
        let (built, mut task) = build::with_builder(context, |builder| {
            builder.keep_going = !target.recipe.databases.is_empty();
            target.prepare(builder)
        })?;
        for (_, error) in &built.skipped {
            console.warn(format!("a file is left out: {error}"));
        }
        let building = started.elapsed();
        if let Some(function) = built.program.function(task.entry) {
            let name = ucsan_model::bare_name(&function.symbol);
            task.contracts.extend(config.contracts(&name));
        }
        self.search.apply(&mut task);
        task.jobs = context.jobs;
        task.switches.show_output |= console.verbose > 1;

        let mut triage = Triage::new(&built.program, &task, &target.recipe, &context.out);
        let summary = explore(console, &built.program, &task, &triage)?;

        let bar = console.progress("Examining");
        triage.confirm = !self.no_confirm && !shell::interrupted();
        if shell::interrupted() {
            triage.effort = Duration::ZERO;
        }
        let report = triage.report(&summary)?;
        drop(bar);
        for witness in summary
            .witnesses
            .iter()
            .filter(|witness| witness.ending != Ending::Bug)
        {
            let (place, seed) = triage.keep(witness)?;
            let panicked = witness.code == ucsan_model::driver::PANIC_CODE
                && built.program.driven(task.entry).is_some();
            if witness.ending == Ending::Exited && !panicked || console.verbose > 0 {
                console.status(
                    "Reached",
                    format!("code {} at {place}: {}", witness.code, seed.display()),
                );
            }
        }
        let status = self.report.show(console, report, Confidence::Low)?;
        if self.stats {
            console.aside(stats::table(building, started.elapsed(), &summary));
        }
        Ok(status)
    }
}

/// Saves each bug's seed as soon as it is seen, so that a killed command loses none.
fn explore(
    console: &Console,
    program: &Program,
    task: &Task,
    triage: &Triage<'_>,
) -> Result<Summary, Failure> {
    let bar = console.progress("Exploring");
    let on_event = |event: Event<'_>| match event {
        Event::Progress(progress) => bar.set_message(describe(&progress)),
        // A seed that cannot be saved is tried again for the report, which then gives the cause.
        Event::Witness(witness) => {
            if let Ok(Some(finding)) = triage.note(witness)
                && (!bar.is_hidden() || console.verbose > 0)
            {
                bar.suspend(|| {
                    console.status("Found", format!("{} at {}", finding.kind, finding.place))
                });
            }
        }
    };
    Ok(ucsan_explorer::explore(
        program,
        task,
        &shell::INTERRUPTED,
        &on_event,
    )?)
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
