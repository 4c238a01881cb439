//! `cargo ucsan list`.

use std::fmt::Write;

use ucsan_pipeline::scan::Listing;

use super::context::Context;
use super::flags::SurveyFlags;
use crate::shell::{Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan list
  cargo ucsan list -p libz-sys --filter inflate --format json";

/// Show the functions that scan would start at, and why it skips the rest
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct List {
    /// How to print the list
    #[arg(long, default_value = "text", value_parser = ["text", "json"])]
    format: String,
    #[command(flatten)]
    survey: SurveyFlags,
}

impl List {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        let partition = self.survey.partition;
        let mut survey = context.with_pipeline(|pipeline| self.survey.survey(pipeline, false))?;
        if let Some(partition) = partition {
            survey.listing.partition(partition);
        }
        let Listing {
            entries,
            skipped,
            failed,
        } = &survey.listing;
        context.console.print(&if self.format == "json" {
            let all = serde_json::json!({ "schema": 1, "entries": entries, "skipped": skipped, "failed": failed });
            format!("{all:#}")
        } else {
            text(&survey.listing, context.console.verbose > 0)
        })?;
        Ok(Status::Clean)
    }
}

/// Many functions that are skipped for one reason get one line, unless `verbose`.
fn text(listing: &Listing, verbose: bool) -> String {
    const NAMED: usize = 8;
    let longest = listing
        .entries
        .iter()
        .map(|listed| listed.entry.len())
        .max();
    let (mut text, width) = (String::new(), longest.unwrap_or(0).min(40));
    for listed in &listing.entries {
        let kind = if listed.exported {
            "exported"
        } else {
            "internal"
        };
        let _ = writeln!(
            text,
            "{:width$}  {kind}  {}:{}",
            listed.entry, listed.file, listed.line
        );
    }
    for group in listing.skipped.chunk_by(|a, b| a.reason == b.reason) {
        let shown = if verbose {
            group.len()
        } else {
            NAMED.min(group.len())
        };
        for skipped in &group[..shown] {
            let _ = writeln!(text, "skipped {}: {}", skipped.name, skipped.reason);
        }
        if group.len() > shown {
            let _ = writeln!(
                text,
                "skipped {} more for that reason, which -v shows",
                group.len() - shown
            );
        }
    }
    for failed in &listing.failed {
        let _ = writeln!(text, "failed {}: {}", failed.name, failed.reason);
    }
    text
}
