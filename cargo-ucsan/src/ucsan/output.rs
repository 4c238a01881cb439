//! Prints a report as the flags ask.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ucsan_model::{Confidence, Report, Skipped};
use ucsan_pipeline::config::Config;
use ucsan_pipeline::scan::Conclusion;
use ucsan_report::{Format, Style};

use crate::shell::{self, Console, Failure, Status};

#[derive(clap::Args)]
#[command(next_help_heading = "Report")]
pub(super) struct ReportFlags {
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = PossibleValuesParser::new(["text", "json", "sarif", "junit", "html"]).try_map(|name| name.parse::<Format>()))]
    pub format: Format,
    /// Hide the findings with a lower grade
    #[arg(long, value_name = "GRADE", value_parser = PossibleValuesParser::new(["high", "medium", "low"]).try_map(|name| name.parse::<Confidence>()))]
    min_confidence: Option<Confidence>,
    /// End with code 4 if a file did not compile, an entry could not be explored or a sanitizer could not run
    #[arg(long)]
    deny_incomplete: bool,
}

impl ReportFlags {
    /// Prints the report of a single entry, by default with every grade.
    pub fn show(&self, console: &Console, mut report: Report) -> Result<Status, Failure> {
        note_failures(&mut report);
        report.retain(self.min_confidence.unwrap_or(Confidence::Low));
        self.print(console, &report)
    }

    /// Prints a scan's report without what the configuration accepts. If the scan was `whole`, an
    /// accepted id that it did not find is named.
    pub fn show_scan(
        &self,
        console: &Console,
        config: &Config,
        mut report: Report,
        whole: bool,
    ) -> Result<Status, Failure> {
        note_failures(&mut report);
        let lowest = self.min_confidence.unwrap_or(Confidence::Medium);
        let Conclusion {
            report,
            accepted,
            unused,
        } = Conclusion::new(report, config, lowest);
        if accepted > 0 {
            console.status(
                "Accepted",
                format!("{accepted} of the findings, as the configuration says"),
            );
        }
        if whole && !unused.is_empty() {
            console.note(format!(
                "accepted, and not found this time: {}",
                unused.join(", ")
            ));
        }
        let branches = || report.branches.values().flatten();
        let all = 2 * branches().count();
        let covered = branches()
            .flat_map(|own| own.taken)
            .filter(|&taken| taken)
            .count();
        let by_calls = branches()
            .flat_map(|own| own.by_calls)
            .filter(|&taken| taken)
            .count();
        let share = |part: usize| format!("{part} of {all} branches ({}%)", 100 * part / all);
        if all > 0 && report.libraries.is_empty() {
            console.status("Covered", share(covered));
        } else if all > 0 {
            let invented = covered - by_calls;
            let text = format!(
                "{} by public calls, and {invented} more from invented state",
                share(by_calls)
            );
            console.status("Covered", text);
        }
        show_unsafe_code(console, &report);
        self.print(console, &report)
    }

    fn print(&self, console: &Console, report: &Report) -> Result<Status, Failure> {
        console.print(&ucsan_report::render(report, self.format, style(console)))?;
        Ok(if shell::interrupted() {
            Status::Interrupted
        } else if self.deny_incomplete && !report.incomplete.is_empty() {
            Status::Incomplete
        } else if report.findings.is_empty() {
            Status::Clean
        } else {
            Status::Findings
        })
    }
}

/// How much of a Rust crate's unsafe code ran, and what the lack of findings then means.
fn show_unsafe_code(console: &Console, report: &Report) {
    const LISTED: usize = 4;
    let all = &report.unsafe_blocks;
    if all.is_empty() {
        return;
    }
    let missed = all.iter().filter(|own| !own.reached);
    let missed = Vec::from_iter(missed.map(|own| format!("{}:{}", own.file, own.line)));
    let mut text = format!(
        "{} of {} unsafe blocks",
        all.len() - missed.len(),
        all.len()
    );
    if !missed.is_empty() {
        let shown = if console.verbose > 0 {
            missed.len()
        } else {
            LISTED.min(missed.len())
        };
        text += &format!("; not reached: {}", missed[..shown].join(", "));
        if shown < missed.len() {
            text += &format!(" and {} more, which -v lists", missed.len() - shown);
        }
    }
    console.status("Reached", text);
    if !report.skipped.is_empty() {
        let count = ucsan_model::words::count(report.skipped.len() as u64, "public function");
        console.status("Skipped", format!("{count} for which no call was found"));
    }
    if report.findings.is_empty() {
        console.note("aliasing rules and data races are not checked; Miri checks those");
    }
}

/// Comes before findings are hidden, since one may be graded lower for a sanitizer that did not run.
fn note_failures(report: &mut Report) {
    if shell::interrupted() {
        let interrupt = Skipped::new("the search", "it was interrupted");
        report.incomplete.push(interrupt);
    }
    report.incomplete = report.failures();
}

pub(super) fn style(console: &Console) -> Style {
    Style {
        colour: console.colored(),
        verbose: console.verbose > 0,
    }
}
