//! `cargo ucsan merge`.

use std::path::PathBuf;

use ucsan_scan::Part;

use super::Context;
use super::output::ReportFlags;
use super::survey::{self, ConfigFlag};
use crate::shell::{self, Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan scan --partition hash:1/2 --out part1
  cargo ucsan scan --partition hash:2/2 --out part2
  cargo ucsan merge part1 part2 --format sarif";

/// Report the partitions of a scan as one result
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Merge {
    /// The --out folder of each partition
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    report: ReportFlags,
}

impl Merge {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        let config = self.config.read(&shell::working_folder()?)?;
        let whole = Part::merge(&self.folders, &context.out)?;
        survey::conclude(&context.console, &self.report, &config, whole.report, true)
    }
}
