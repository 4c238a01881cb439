//! `cargo ucsan build`.

use std::path::PathBuf;

use super::context::Context;
use super::flags::TargetFlags;
use crate::shell::{Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan build list.c node.c -o list.ucsan -- -Iinclude
  cargo ucsan run list.ucsan --entry list_insert";

/// Build the instrumented executable, to be explored later
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Build {
    #[command(flatten)]
    target: TargetFlags,
    /// Where to put the executable
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Let a pointer to an array field reach the whole struct
    #[arg(long)]
    no_field_bounds: bool,
}

impl Build {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        context.with_pipeline(|pipeline| -> Result<(), Failure> {
            let target = self.target.resolve(pipeline, self.no_field_bounds)?;
            Ok(pipeline.with_builder(|builder| target.export(builder, &self.output))?)
        })?;
        context.console.status("Built", self.output.display());
        Ok(Status::Clean)
    }
}
