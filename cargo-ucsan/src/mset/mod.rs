//! `cargo mset`.

mod args;
mod cases;
mod console;
mod list;
mod measure;

use std::path::Path;
use std::process::ExitCode;
use std::{env, panic, slice};

use clap::Parser;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use ucsan_mset::{Error, Settings};

use args::{Cli, Command, Common, Mset};
use cases::Source;

/// Why the exit code is not 0.
enum Failure {
    /// `--expect` or `--min-score` failed, for these reasons.
    Gate(Vec<String>),
    Usage(String),
    /// `compile` could not build this many programs.
    Unbuilt(usize),
    Interrupted,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted => Self::Interrupted,
            error => Self::Usage(error.to_string()),
        }
    }
}

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    let mut arguments: Vec<_> = env::args_os().collect();
    // Cargo passes the subcommand's name on.
    if arguments.get(1).is_some_and(|word| word == "mset") {
        arguments.remove(1);
    }
    let cli = Cli::parse_from(arguments);
    console::choose_colors(cli.common.color);
    let (code, messages) = match panic::catch_unwind(|| run(&cli)) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(Failure::Gate(reasons))) => (1, reasons),
        Ok(Err(Failure::Usage(message))) => (2, vec![message]),
        Ok(Err(Failure::Unbuilt(count))) => (3, vec![format!("{count} program(s) did not build")]),
        Ok(Err(Failure::Interrupted)) => (130, vec!["interrupted".to_owned()]),
        Err(_) => (
            70,
            vec!["this is a fault in cargo mset; please report it".to_owned()],
        ),
    };
    messages.iter().for_each(console::error);
    ExitCode::from(code)
}

fn run(
    Cli {
        command,
        common,
        mset,
    }: &Cli,
) -> Result<(), Failure> {
    let Some(command) = command else {
        return run_as_mset(common, mset);
    };
    if *mset != Mset::default() {
        let problem = "flags before a command are MSET's own; leave the command out, or put its flags after it";
        return Err(Failure::Usage(problem.into()));
    }
    let own_folder = common.out.join("test_cases");
    let folder = common.test_case_dir.as_ref().unwrap_or(&own_folder);
    match command {
        Command::Test { sanitizer, options } => measure::test(
            common,
            folder,
            Source::unless_named(common),
            sanitizer,
            options,
        ),
        Command::List {
            sanitizers: false,
            format,
        } => list::cases(common, folder, *format),
        Command::List {
            sanitizers: true,
            format,
        } => list::sanitizers(common, *format),
        Command::Generate { clean_test_cases } => {
            cases::generate(common, folder, *clean_test_cases)
        }
        Command::Compile {
            sanitizer,
            baseline,
        } => measure::compile(common, folder, sanitizer, *baseline),
    }
}

fn run_as_mset(common: &Common, mset: &Mset) -> Result<(), Failure> {
    let own_folder = common.out.join("test_cases");
    let folder = match (&common.test_case_dir, Path::new("../test_cases")) {
        (Some(named), _) => named,
        (None, msets) if msets.is_dir() => msets,
        (None, _) => &own_folder,
    };
    let evaluation = match (&mset.evaluate, &mset.evaluate_prebuilt_binaries) {
        (Some(config), _) => Some((config, Source::unless_written(common, folder))),
        (None, prebuilt) => prebuilt.as_ref().map(|config| (config, Source::Binaries)),
    };
    if !mset.generate && mset.compile.is_none() && evaluation.is_none() {
        let problem = "nothing to do; give a command such as `test`, or one of --evaluate, --generate, --compile and --evaluate-prebuilt-binaries";
        return Err(Failure::Usage(problem.into()));
    }
    if mset.generate {
        cases::generate(common, folder, mset.clean_test_cases)?;
    } else if mset.clean_test_cases {
        console::warning("--clean-test-cases does nothing without --generate");
    }
    if let Some(config) = &mset.compile {
        measure::compile(common, folder, config, true)?;
    }
    let Some((config, source)) = evaluation else {
        return Ok(());
    };
    let source = match source {
        Source::Generator if mset.generate => Source::Folder,
        source => source,
    };
    measure::test(
        common,
        folder,
        source,
        slice::from_ref(config),
        &mset.options,
    )
}

/// From here on, a signal that would end us first ends the programs that we started.
fn settings(common: &Common) -> Settings {
    let mut settings = Settings::new(common.out.clone());
    settings.cc.clone_from(&common.cc);
    settings.jobs = common.jobs.unwrap_or(settings.jobs);
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // Without the handler the signal still ends us, only less tidily.
        let _ = signal_hook::flag::register(signal, settings.stop.clone());
    }
    settings
}
