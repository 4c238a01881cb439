//! Results go to standard output, and all else to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::exit::{Failure, Status};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Console {
    /// Print no progress or notes
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Say more; twice also shows what the explored code prints
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
    /// When to use colours
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
}

impl Console {
    fn choice(&self) -> ColorChoice {
        match self.color {
            clap::ColorChoice::Auto => ColorChoice::Auto,
            clap::ColorChoice::Always => ColorChoice::Always,
            clap::ColorChoice::Never => ColorChoice::Never,
        }
    }

    /// Whether results should have colours.
    pub fn colored(&self) -> bool {
        AutoStream::new(io::stdout(), self.choice()).current_choice() != ColorChoice::Never
    }

    /// `text` in bold and in `color`, if results have colours.
    pub fn paint(&self, color: AnsiColor, text: impl Display) -> String {
        let style = if self.colored() {
            color.on_default().bold()
        } else {
            Style::new()
        };
        format!("{style}{text}{style:#}")
    }

    /// Prints a result. A reader that has gone, as `head` does, is no failure.
    pub fn print(&self, text: &str) -> Result<(), Failure> {
        let mut out = io::stdout().lock();
        let end = if text.ends_with('\n') || text.is_empty() {
            ""
        } else {
            "\n"
        };
        match write!(out, "{text}{end}").and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Failure::usage(
                format!("cannot write the result: {cause}; send it somewhere else"),
            )),
            _ => Ok(()),
        }
    }

    pub fn error(&self, message: impl Display) {
        self.say(AnsiColor::Red, "error:", message);
    }

    pub fn warn(&self, message: impl Display) {
        self.say(AnsiColor::Yellow, "warning:", message);
    }

    pub fn note(&self, message: impl Display) {
        if !self.quiet {
            self.say(AnsiColor::Cyan, "note:", message);
        }
    }

    /// Prints what was asked for but is no part of the result, even under `--quiet`.
    pub fn aside(&self, text: impl Display) {
        // There is nowhere left to report a failure.
        let _ = writeln!(io::stderr(), "{text}");
    }

    /// A line like cargo's, such as `Compiled a.c`.
    pub fn status(&self, verb: &str, message: impl Display) {
        if !self.quiet {
            self.say(AnsiColor::Green, &format!("{verb:>12}"), message);
        }
    }

    fn say(&self, color: AnsiColor, label: &str, message: impl Display) {
        let style = color.on_default().bold();
        let line = format!("{style}{label}{style:#} {message}\n");
        // There is nowhere left to report a failure.
        let _ = AutoStream::new(io::stderr(), self.choice()).write_all(line.as_bytes());
    }

    /// A line that shows work in progress on a terminal, and vanishes when it is dropped.
    pub fn progress(&self, verb: &'static str) -> ProgressBar {
        if self.quiet {
            return ProgressBar::hidden();
        }
        let plain =
            AutoStream::new(io::stderr(), self.choice()).current_choice() == ColorChoice::Never;
        let color = if plain { "" } else { ".cyan.bold" };
        let style = ProgressStyle::with_template(&format!(
            "{{prefix:>12{color}}} [{{elapsed}}] {{wide_msg}}"
        ));
        let bar = ProgressBar::new_spinner()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
            .with_prefix(verb)
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        bar
    }
}

/// Runs a command and prints its failure, if it has one.
pub fn conclude(console: &Console, command: impl FnOnce() -> Result<Status, Failure>) -> ExitCode {
    let result = panic::catch_unwind(AssertUnwindSafe(command))
        .unwrap_or_else(|_| Err(Failure::new(Status::Internal, "the command panicked")));
    let status = result.unwrap_or_else(|failure| {
        console.error(&failure.message);
        if failure.status == Status::Internal {
            console.note("this is a fault in cargo-ucsan; please report it with the command line");
        }
        failure.status
    });
    ExitCode::from(status as u8)
}
