//! `cargo ucsan replay`.

use std::path::PathBuf;
use std::process::Command;

use anstyle::AnsiColor;
use ucsan_report::render_finding;
use ucsan_seeds::BoundSeed;
use ucsan_triage::Replay as Ending;

use super::context::Context;
use super::{output, seed};
use crate::shell::{Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan replay target/ucsan/parse/9f2c41d7.seed
  cargo ucsan replay target/ucsan/parse/9f2c41d7.seed --gdb

The program is rebuilt if its source has changed. The exit code is 1 if the seed's finding
occurs and 0 if not, so a seed serves as a regression test.";

/// Run a seed again, and say whether its finding still occurs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Replay {
    seed: PathBuf,
    /// Run it in gdb, and stop at the fault
    #[arg(long)]
    gdb: bool,
    /// Run without confinement, where the kernel refuses it
    #[arg(long)]
    no_confine: bool,
}

impl Replay {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        seed::with_seed(context, &self.seed, |seed| self.replay(context, seed))
    }

    fn replay(&self, context: &Context, mut seed: BoundSeed<'_>) -> Result<Status, Failure> {
        let console = &context.console;
        seed.task.switches.unconfined = self.no_confine;
        seed.task.switches.show_output = console.verbose > 1;
        let style = output::style(console);
        let ending = ucsan_triage::replay(&seed, &self.seed)?;
        let expected = seed.expectation();
        let passed = console.paint(AnsiColor::Green, "passed");
        let (text, status) = match &ending {
            Ending::Occurs(finding) => (render_finding(finding, style), Status::Findings),
            Ending::Other(finding) => {
                console.warn(format!(
                    "the run ends in another fault, which may hide the seed's\n{}",
                    render_finding(finding, style)
                ));
                (format!("not reached: {expected}"), Status::Clean)
            }
            Ending::Stopped(limit) => {
                console.warn(format!(
                    "the run was stopped ({limit}), which may hide the seed's fault"
                ));
                (format!("not reached: {expected}"), Status::Clean)
            }
            Ending::Passes(how) => (
                format!("{passed}: the entry {how}; the seed was saved for {expected}"),
                Status::Clean,
            ),
        };
        console.print(&text)?;
        if self.gdb {
            let frame = match &ending {
                Ending::Occurs(finding) | Ending::Other(finding) => Some(&*finding.place.function),
                _ => None,
            };
            debug(&seed, frame)?;
        }
        Ok(status)
    }
}

/// Runs gdb until the user leaves it. `function` is the frame to start in.
fn debug(seed: &BoundSeed<'_>, function: Option<&str>) -> Result<(), Failure> {
    let scratch = tempfile::tempdir().map_err(|cause| {
        Failure::usage(format!(
            "cannot make a temporary folder: {cause}; set TMPDIR"
        ))
    })?;
    let mut gdb = Command::new("gdb");
    gdb.args(["-q", "-ex", "run"]);
    if let Some(function) = function {
        gdb.arg("-ex").arg(format!("frame function {function}"));
        gdb.args(["-ex", "info locals"]);
    }
    gdb.arg("--args").args(ucsan_explorer::debug_command(
        seed.program,
        &seed.task,
        &seed.input,
        scratch.path(),
    )?);
    gdb.status().map(drop).map_err(|cause| {
        Failure::usage(format!(
            "cannot run gdb: {cause}; on Debian or Ubuntu, run `sudo apt-get install gdb`"
        ))
    })
}
