//! `cargo ucsan merge`.

use std::path::PathBuf;

use ucsan_pipeline::config::Config;
use ucsan_pipeline::scan::Part;

use super::context::Context;
use super::flags::ConfigFlag;
use super::output::ReportFlags;
use crate::shell::{self, Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan scan --partition hash:1/2 --out part1
  cargo ucsan scan --partition hash:2/2 --out part2
  cargo ucsan merge part1 part2 --format sarif
  cargo ucsan merge target/ucsan --format html";

/// Report the partitions of a scan as one result, or a whole scan again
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
        let config = Config::load(self.config.config.as_deref(), &shell::working_folder()?)?;
        let whole = Part::merge(&self.folders, &context.out)?;
        self.report
            .show_scan(&context.console, &config, whole.report, true)
    }
}
