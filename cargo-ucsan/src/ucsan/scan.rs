//! `cargo ucsan scan`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use ucsan_findings::Confidence;
use ucsan_scan::Progress;
use ucsan_setup::SearchFlags;

use super::Context;
use super::output::ReportFlags;
use super::survey::{self, SurveyFlags};
use crate::shell::{self, Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan scan
  cargo ucsan scan -p libz-sys --filter inflate
  cargo ucsan scan --compile-commands build/compile_commands.json --format sarif
  cargo ucsan scan src/*.c --partition hash:2/4 --out part2 -- -Iinclude";

/// Explore every function of a library, or of all the C and C++ beneath a cargo project
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("budget", |arg| arg.help("How long to search from each function [default: 2s]")))]
#[command(mut_arg("buffer", |arg| arg.hide(true)), mut_arg("string", |arg| arg.hide(true)))]
pub(super) struct Scan {
    #[command(flatten)]
    survey: SurveyFlags,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    report: ReportFlags,
}

impl Scan {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        let (console, started) = (&context.console, Instant::now());
        let survey = self.survey.survey(context, self.search.no_field_bounds)?;
        let bar = console.progress("Scanning");
        let (explored, kept) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let on_progress = |Progress {
                               report,
                               cached,
                               done,
                               total,
                               ..
                           }: Progress<'_>| {
            if cached { &kept } else { &explored }.fetch_add(1, Relaxed);
            bar.set_message(format!("{done}/{total} functions"));
            for entry in report.entries.iter().filter(|_| console.verbose > 0) {
                let verb = if cached { "Fresh" } else { "Explored" };
                bar.suspend(|| console.status(verb, &entry.entry));
            }
            let high = report
                .findings
                .iter()
                .filter(|finding| finding.confidence == Confidence::High);
            for finding in high.filter(|_| !cached && !bar.is_hidden()) {
                bar.suspend(|| {
                    console.status("Found", format!("{} at {}", finding.kind, finding.place))
                });
            }
        };
        let mut scan = ucsan_scan::Scan::new(
            &survey.subjects,
            &survey.config,
            &context.out,
            &shell::INTERRUPTED,
        );
        self.search.apply(&mut scan.task);
        if !scan.task.contracts.is_empty() {
            return Err(Failure::usage(
                "a contract is about one function; declare it under [contracts.NAME] in ucsan.toml",
            ));
        }
        (scan.partition, scan.jobs, scan.on_progress) =
            (survey.partition, context.jobs, &on_progress);
        let part = scan.run(survey.listing)?;
        bar.finish_and_clear();
        let (explored, kept) = (explored.load(Relaxed), kept.load(Relaxed));
        let seconds = started.elapsed().as_secs_f64();
        console.status(
            "Scanned",
            format!("{explored} explored, {kept} unchanged, in {seconds:.1} s"),
        );
        if !part.finished {
            console.note("the scan was interrupted; the same command resumes it");
        }
        let whole = survey.whole && part.finished;
        survey::conclude(console, &self.report, &survey.config, part.report, whole)
    }
}
