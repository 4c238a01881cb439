//! What all commands share: common flags, the terminal, Ctrl-C and exit codes.

mod console;
mod exit;
mod interrupt;

use std::env;
use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};

pub use console::{Console, conclude};
pub use exit::{Failure, Status};
pub use interrupt::{INTERRUPTED, catch_interrupts, interrupted};

/// The flags that every subcommand takes.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Common")]
pub struct CommonFlags {
    /// The folder for results and the cache [default: one in target/]
    #[arg(long, global = true, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many cores to use [default: all]
    #[arg(short, long, global = true, value_name = "N", value_parser = jobs)]
    jobs: Option<usize>,
    #[command(flatten)]
    pub console: Console,
}

impl CommonFlags {
    pub fn jobs(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        self.jobs.unwrap_or_else(cores)
    }

    /// The output folder: `--out`, or else `name` in cargo's target folder.
    pub fn out(&self, name: &str) -> PathBuf {
        self.out
            .clone()
            .unwrap_or_else(|| target_folder().join(name))
    }
}

fn jobs(text: &str) -> Result<usize, &'static str> {
    let number = text.parse().ok().filter(|jobs| (1..=1024).contains(jobs));
    number.ok_or("give a number from 1 to 1024")
}

/// Found without asking cargo, which would take longer than a small search.
fn target_folder() -> PathBuf {
    if let Some(folder) = env::var_os("CARGO_TARGET_DIR").filter(|text| !text.is_empty()) {
        return folder.into();
    }
    let here = env::current_dir().unwrap_or_default();
    let is_workspace =
        |folder: &&Path| folder.join("Cargo.lock").is_file() && folder.join("Cargo.toml").is_file();
    match here.ancestors().find(is_workspace) {
        Some(root) if root != here => root.join("target"),
        _ => "target".into(),
    }
}

pub fn working_folder() -> Result<PathBuf, Failure> {
    env::current_dir().map_err(|cause| {
        Failure::usage(format!(
            "cannot use the working folder: {cause}; change to another"
        ))
    })
}

/// The command line, without the `subcommand` that cargo puts first.
pub fn arguments(subcommand: &str) -> Vec<OsString> {
    let mut words: Vec<_> = env::args_os().collect();
    if words.get(1).is_some_and(|word| word == subcommand) {
        words.remove(1);
    }
    words
}
