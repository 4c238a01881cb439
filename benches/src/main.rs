//! Compares cargo-ucsan with libFuzzer, AddressSanitizer and KLEE. `./x bench` runs it.

mod cc;
mod cli;
mod figures;
mod klee;
mod libfuzzer;
mod library;
mod measure;
mod recall;

use std::process::ExitCode;

use clap::Parser;

use cli::Cli;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let all_ran = if cli.cc {
        cc::compare(&cli)
    } else if cli.recall {
        recall::measure(&cli)
    } else if cli.paths || cli.klee.is_some() || !cli.folders.is_empty() {
        klee::compare(&cli)
    } else {
        libfuzzer::compare(&cli)
    };
    match all_ran {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
