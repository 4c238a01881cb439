//! `cargo mset`.

mod args;
mod cases;
mod context;
mod list;
mod measure;

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;
use std::slice;

use clap::Parser;
use ucsan_mset::{Error, Settings};

use crate::shell::{self, Failure, Status};
use args::{Cli, Command, Mset};
use cases::Source;
use context::Context;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted => Self::new(Status::Interrupted, error),
            _ => Self::usage(error),
        }
    }
}

pub fn main() -> ExitCode {
    let Cli {
        command,
        mset,
        choice,
        common,
    } = Cli::parse_from(shell::arguments("mset"));
    let mut settings = Settings::new(common.out("mset"));
    settings.jobs = NonZeroUsize::new(common.jobs()).unwrap_or(NonZeroUsize::MIN);
    settings.cc.clone_from(&choice.cc);
    settings.stop = &shell::INTERRUPTED;
    let folder = match (&choice.test_case_dir, Path::new("../test_cases")) {
        (Some(named), _) => named.clone(),
        (None, default_of_mset) if command.is_none() && default_of_mset.is_dir() => {
            default_of_mset.into()
        }
        (None, _) => settings.out.join("test_cases"),
    };
    let context = Context {
        console: common.console,
        choice,
        folder,
        settings,
    };
    shell::catch_interrupts();
    shell::conclude(&context.console, || match command {
        None => run_as_mset(&context, &mset),
        Some(command) if mset == Mset::default() => run(&context, command),
        Some(_) => Err(Failure::usage(
            "flags before a command are MSET's own; leave the command out, or put its flags after it",
        )),
    })
}

fn run(context: &Context, command: Command) -> Result<Status, Failure> {
    match command {
        Command::Test { sanitizer, options } => {
            return measure::test(context, Source::unless_named(context), &sanitizer, &options);
        }
        Command::List { sanitizers, format } if sanitizers => list::sanitizers(context, format)?,
        Command::List { format, .. } => list::cases(context, format)?,
        Command::Generate { clean_test_cases } => cases::generate(context, clean_test_cases)?,
        Command::Compile {
            sanitizer,
            baseline,
        } => measure::compile(context, &sanitizer, baseline)?,
    }
    Ok(Status::Clean)
}

fn run_as_mset(context: &Context, mset: &Mset) -> Result<Status, Failure> {
    let prebuilt = mset.evaluate_prebuilt_binaries.as_ref();
    let evaluated = mset.evaluate.as_ref().or(prebuilt);
    if !mset.generate && mset.compile.is_none() && evaluated.is_none() {
        return Err(Failure::usage(
            "nothing to do; give a command such as `test`, or one of --evaluate, --generate, --compile and --evaluate-prebuilt-binaries",
        ));
    }
    if mset.generate {
        cases::generate(context, mset.clean_test_cases)?;
    } else if mset.clean_test_cases {
        context
            .console
            .warn("--clean-test-cases does nothing without --generate");
    }
    if let Some(config) = &mset.compile {
        measure::compile(context, config, true)?;
    }
    let Some(config) = evaluated else {
        return Ok(Status::Clean);
    };
    let source = match mset.evaluate {
        Some(_) => Source::unless_written(context),
        None => Source::Binaries,
    };
    measure::test(context, source, slice::from_ref(config), &mset.options)
}
