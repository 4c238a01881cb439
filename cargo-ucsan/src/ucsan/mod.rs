//! `cargo ucsan`, with one file for each subcommand.

mod build;
mod cc;
mod completions;
mod context;
mod contracts;
mod doctor;
mod failures;
mod flags;
mod harness;
mod list;
mod merge;
mod output;
mod progress;
mod replay;
mod run;
mod scan;
mod seed;
mod stats;
mod test;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::shell::{self, CommonFlags, Console};
use context::Context;
pub use flags::parse_run_line;

const EXAMPLES: &str = "\
Examples:
  cargo ucsan run parser.c --entry parse -- -Iinclude
  cargo ucsan run linklist
  cargo ucsan scan
  cargo ucsan test --filter heap

Exit codes:
  0 nothing found   1 findings, or a failed test   2 bad arguments or a missing tool
  3 your code did not build   4 incomplete, with --deny-incomplete
  70 a fault of ours   130 interrupted";

/// Finds memory bugs in any function, with no harness
#[derive(Parser)]
#[command(name = "cargo-ucsan", bin_name = "cargo ucsan", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: CommonFlags,
}

#[derive(clap::Subcommand)]
enum Command {
    Run(run::Run),
    Scan(scan::Scan),
    List(list::List),
    Contracts(contracts::Contracts),
    Harness(harness::Harness),
    Merge(merge::Merge),
    Test(test::Test),
    Build(build::Build),
    Cc(cc::Cc),
    Replay(replay::Replay),
    Seed(seed::SeedCommand),
    Doctor(doctor::Doctor),
    Completions(completions::Completions),
}

pub fn main() -> ExitCode {
    let mut words = shell::arguments("ucsan");
    cc::protect(&mut words);
    let Cli { command, common } =
        Cli::try_parse_from(words).unwrap_or_else(|error| flags::without_unsafe_tip(error).exit());
    let context = Context {
        out: common.out("ucsan"),
        jobs: common.jobs(),
        console: common.console,
    };
    start_logging(&context.console);
    crate::ko_clang::link_cxx_name();
    shell::catch_interrupts();
    shell::conclude(&context.console, || match command {
        Command::Run(command) => command.execute(&context),
        Command::Scan(command) => command.execute(&context),
        Command::List(command) => command.execute(&context),
        Command::Contracts(command) => command.execute(&context),
        Command::Harness(command) => command.execute(&context),
        Command::Merge(command) => command.execute(&context),
        Command::Test(command) => command.execute(&context),
        Command::Build(command) => command.execute(&context),
        Command::Cc(command) => command.execute(),
        Command::Replay(command) => command.execute(&context),
        Command::Seed(command) => command.execute(&context),
        Command::Doctor(command) => command.execute(&context),
        Command::Completions(command) => command.execute(&context, Cli::command()),
    })
}

/// `UCSAN_LOG` says what to log, as in `debug` or `ucsan_explorer=trace`.
fn start_logging(console: &Console) {
    let Ok(wanted) = std::env::var("UCSAN_LOG") else {
        return;
    };
    match wanted.parse::<Targets>() {
        Ok(targets) => {
            let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
            tracing_subscriber::registry()
                .with(lines)
                .with(targets)
                .init();
        }
        Err(error) => console.warn(format!(
            "UCSAN_LOG is ignored: {error}; write it like ucsan_explorer=debug"
        )),
    }
}
