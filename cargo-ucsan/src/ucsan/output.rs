//! Prints a report as the flags ask.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ucsan_findings::{Confidence, Format, Report, Style};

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
}

impl ReportFlags {
    /// The lowest grade to show, given the command's default.
    pub fn lowest(&self, default: Confidence) -> Confidence {
        self.min_confidence.unwrap_or(default)
    }

    /// `lowest` is the command's default for `--min-confidence`.
    pub fn show(
        &self,
        console: &Console,
        mut report: Report,
        lowest: Confidence,
    ) -> Result<Status, Failure> {
        report.retain(self.lowest(lowest));
        console.print(&report.render(self.format, style(console)))?;
        Ok(if shell::interrupted() {
            Status::Interrupted
        } else if report.findings.is_empty() {
            Status::Clean
        } else {
            Status::Findings
        })
    }
}

pub(super) fn style(console: &Console) -> Style {
    Style {
        colour: console.colored(),
        verbose: console.verbose > 0,
    }
}
