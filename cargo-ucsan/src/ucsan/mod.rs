//! `cargo ucsan`, with one file for each subcommand.

mod build;
mod cc;
mod completions;
mod doctor;
mod failures;
mod list;
mod merge;
mod output;
mod replay;
mod run;
mod scan;
mod seed;
mod stats;
mod survey;
mod test;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::shell::{self, CommonFlags, Console};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan run parser.c --entry parse -- -Iinclude
  cargo ucsan run linklist
  cargo ucsan scan
  cargo ucsan test --filter heap

Exit codes:
  0 nothing found   1 findings, or a failed test   2 bad arguments or a missing tool
  3 your code did not build   70 a fault of ours   130 interrupted";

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
    Merge(merge::Merge),
    Test(test::Test),
    Build(build::Build),
    Cc(cc::Cc),
    Replay(replay::Replay),
    Seed(seed::SeedCommand),
    Doctor(doctor::Doctor),
    Completions(completions::Completions),
}

/// What the common flags come to.
struct Context {
    console: Console,
    out: PathBuf,
    jobs: usize,
}

pub fn main() -> ExitCode {
    let mut words = shell::arguments("ucsan");
    cc::protect(&mut words);
    let Cli { command, common } = Cli::parse_from(words);
    let context = Context {
        out: common.out("ucsan"),
        jobs: common.jobs(),
        console: common.console,
    };
    crate::ko_clang::link_cxx_name();
    shell::catch_interrupts();
    shell::conclude(&context.console, || match command {
        Command::Run(command) => command.execute(&context),
        Command::Scan(command) => command.execute(&context),
        Command::List(command) => command.execute(&context),
        Command::Merge(command) => command.execute(&context),
        Command::Test(command) => command.execute(&context),
        Command::Build(command) => command.execute(&context),
        Command::Cc(command) => command.execute(),
        Command::Replay(command) => command.execute(&context),
        Command::Seed(command) => command.execute(&context),
        Command::Doctor(command) => command.execute(&context),
        Command::Completions(command) => command.execute(&context),
    })
}
