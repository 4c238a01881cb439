//! The control run: proof that a sanitizer works at all, before anything is scored.
//!
//! Under a wrapper that always fails, every bug would look detected.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::bench::{self, Bench};
use super::process::Finished;
use super::recipe::Recipe;
use super::settings::Settings;
use super::{out_folder, tools};
use crate::{Absence, Config, ControlFault, Ending, Error, generate};

/// A recipe that passed.
pub(super) struct Approved {
    pub(super) recipe: Recipe,
    /// The files that the controls read, if they were traced.
    pub(super) reads: Option<BTreeSet<PathBuf>>,
}

/// Tries the shortcuts and the tracing, and does without what gets in the sanitizer's way. An
/// error is always that of the recipe exactly as it was configured.
pub(super) fn approve(
    config: &Config,
    exact: Recipe,
    settings: &Settings,
) -> Result<Approved, Error> {
    let quick = (!settings.exact).then(|| {
        let mut quick = exact.with_shortcuts();
        quick.jobs = bench::ask_driver(&quick, settings);
        quick
    });
    let quick = quick.filter(|quick| *quick != exact);
    let traced = settings.uses_cache();
    let mut attempts = Vec::from_iter(quick.map(|recipe| (recipe, traced)));
    attempts.extend(traced.then(|| (exact.clone(), true)));
    for (recipe, traced) in attempts {
        match attempt(config, recipe, settings, traced) {
            Err(failure) if !failure.conclusive => {}
            result => return result.map_err(|failure| failure.error),
        }
    }
    attempt(config, exact, settings, false).map_err(|failure| failure.error)
}

struct Failure {
    error: Error,
    /// Another attempt would be pointless, or as slow as a timeout.
    conclusive: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let conclusive = matches!(error, Error::Interrupted | Error::Missing { .. });
        Self { error, conclusive }
    }
}

fn attempt(
    config: &Config,
    recipe: Recipe,
    settings: &Settings,
    traced: bool,
) -> Result<Approved, Failure> {
    let mut reads = traced.then(BTreeSet::new);
    for (program, has_bug) in generate::controls().iter().zip([false, true]) {
        let source = out_folder::source_file(program, settings)?;
        let mut bench = Bench::new(&recipe, settings, &source, None)?;
        bench.reads = reads;
        let reject = |problem, finished: &Finished, bench: &Bench| {
            if finished.ending == Ending::Exit(127)
                && let Some(error) = not_found(config, bench)
            {
                return error.into();
            }
            let commands = recipe.transcript(&source, &settings.rerun_binary(&program.name));
            Failure {
                error: failed(config, problem, &commands, finished),
                conclusive: finished.ending == Ending::Timeout,
            }
        };
        if let Some(build) = bench.build()? {
            return Err(reject(ControlFault::Unbuilt, &build, &bench));
        }
        let run = run(config, &mut bench)?;
        if let Some(problem) = fault(config, &run, has_bug) {
            return Err(reject(problem, &run, &bench));
        }
        reads = bench.reads;
    }
    if let Some(reads) = &mut reads {
        // Our own files change with every run, and the kernel's with every moment.
        let incidental = [
            settings.work(),
            settings.out.join("sources"),
            "/proc".into(),
            "/sys".into(),
        ];
        reads.retain(|path| !incidental.iter().any(|folder| path.starts_with(folder)));
    }
    Ok(Approved { recipe, reads })
}

/// Runs a control, and tells a missing wrapper from other trouble.
pub(super) fn run(config: &Config, bench: &mut Bench) -> Result<Finished, Error> {
    bench.run(config.timeout).map_err(|error| match &error {
        Error::Io { cause, .. } if cause.kind() == ErrorKind::NotFound => {
            not_found(config, bench).unwrap_or(error)
        }
        _ => error,
    })
}

/// What is wrong with the way that a control ended.
pub(super) fn fault(config: &Config, run: &Finished, has_bug: bool) -> Option<ControlFault> {
    let expected = config.values.not_detected;
    let ending = run.ending;
    let finished = ending == Ending::Exit(expected);
    if run.output.contains("cannot be preloaded") {
        Some(ControlFault::NotPreloaded)
    } else if has_bug && finished {
        Some(ControlFault::ExitValueHidden(expected))
    } else if !has_bug && !finished {
        Some(ControlFault::Stopped { ending, expected })
    } else {
        None
    }
}

pub(super) fn failed(
    config: &Config,
    problem: ControlFault,
    commands: &[String],
    finished: &Finished,
) -> Error {
    let commands = commands.iter().map(|command| format!("  $ {command}"));
    let output = finished.output.lines().map(|line| format!("  {line}"));
    Error::Control {
        sanitizer: config.name.clone(),
        problem,
        transcript: commands.chain(output).join("\n"),
        install: config.install.clone(),
    }
}

/// An error if the last command's first word is a program that is not there, and no shell syntax.
fn not_found(config: &Config, bench: &Bench) -> Option<Error> {
    let word = Path::new(&bench.last_program);
    let text = word.to_string_lossy();
    let syntax = text.contains(['=', '$', '(', '{', '~'])
        || ["cd", "exec", "export", "if", "set", "."].contains(&&*text);
    let absent = !syntax && tools::find(word).is_none();
    absent.then(|| config.missing(Absence::Program(word.to_owned())))
}
