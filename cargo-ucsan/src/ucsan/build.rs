//! `cargo ucsan build`, and the build step of the other subcommands.

use std::path::PathBuf;

use ucsan_build::{Builder, Progress};
use ucsan_setup::TargetFlags;

use super::Context;
use crate::shell::{self, Failure, Status};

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
        let folder = shell::working_folder()?;
        let mut target = with_builder(context, |builder| self.target.resolve(&folder, builder))?;
        target.recipe.no_field_bounds |= self.no_field_bounds;
        with_builder(context, |builder| target.export(builder, &self.output))?;
        context.console.status("Built", self.output.display());
        Ok(Status::Clean)
    }
}

/// Gives `work` a builder that shows its progress and stops on Ctrl-C.
pub(super) fn with_builder<T>(context: &Context, work: impl FnOnce(&mut Builder<'_>) -> T) -> T {
    let console = &context.console;
    let bar = console.progress("Building");
    let show = |Progress {
                    file,
                    cached,
                    done,
                    total,
                }: Progress<'_>| {
        bar.set_message(format!("{done}/{total} files"));
        if console.verbose > 0 {
            let verb = if cached { "Fresh" } else { "Compiled" };
            bar.suspend(|| console.status(verb, file.display()));
        }
    };
    let mut builder = Builder::new(&context.out);
    builder.jobs = context.jobs;
    builder.cancel = Some(&shell::INTERRUPTED);
    builder.on_progress = Some(&show);
    work(&mut builder)
}
