//! Results go to stdout and all else to stderr. Neither may be open.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use clap::ColorChoice;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Failure;

pub(super) fn choose_colors(choice: ColorChoice) {
    match choice {
        ColorChoice::Auto => anstream::ColorChoice::Auto,
        ColorChoice::Always => anstream::ColorChoice::Always,
        ColorChoice::Never => anstream::ColorChoice::Never,
    }
    .write_global();
}

/// A reader that has seen enough is no failure, but a full disk is.
pub(super) fn print(text: &str) -> Result<(), Failure> {
    let mut stdout = anstream::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Failure::Usage(format!(
            "cannot write the result to stdout: {error}"
        ))),
        _ => Ok(()),
    }
}

pub(super) fn aside(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

fn say(style: &str, label: &str, message: impl Display) {
    aside(&format!("\x1b[1;{style}m{label}\x1b[0m {message}\n"));
}

/// Says what is going on, as cargo does.
pub(super) fn status(quiet: bool, verb: &str, message: impl Display) {
    if !quiet {
        say("32", &format!("{verb:>12}"), message);
    }
}

pub(super) fn warning(message: impl Display) {
    say("33", "warning:", message);
}

pub(super) fn error(message: impl Display) {
    say("31", "error:", message);
}

/// A bar that only a terminal shows, and that goes when it is dropped.
pub(super) fn progress(quiet: bool, cases: usize) -> ProgressBar {
    match ProgressStyle::with_template("             [{bar:30}] {pos}/{len} {elapsed}") {
        Ok(style) if !quiet => ProgressBar::new(cases as u64)
            .with_style(style.progress_chars("=> "))
            .with_finish(ProgressFinish::AndClear),
        _ => ProgressBar::hidden(),
    }
}
