//! What the common flags come to, and the pipeline as a terminal shows it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use indicatif::ProgressBar;
use ucsan_model::{Confidence, Finding};
use ucsan_pipeline::{Event, Pipeline, Stage};

use super::progress::{Meter, time_left};
use crate::shell::{self, Console};

pub(super) struct Context {
    pub console: Console,
    pub out: PathBuf,
    pub jobs: usize,
}

/// The state of the terminal while the pipeline works.
struct Screen {
    bar: ProgressBar,
    meter: Meter,
    /// Each entry of a scan may meet the same trouble.
    warnings: HashSet<String>,
}

impl Context {
    /// Gives `work` a pipeline that shows its progress and stops on Ctrl-C. The progress line is
    /// gone when this returns.
    pub fn with_pipeline<T>(&self, work: impl FnOnce(&Pipeline<'_>) -> T) -> T {
        let screen = Mutex::new(Screen {
            bar: ProgressBar::hidden(),
            meter: Meter::new(),
            warnings: HashSet::new(),
        });
        let on_event = |event: Event<'_>| {
            let mut screen = screen.lock().unwrap_or_else(PoisonError::into_inner);
            screen.show(&self.console, event);
        };
        work(&Pipeline {
            out: &self.out,
            jobs: self.jobs,
            fuzzing: Default::default(),
            cancel: &shell::INTERRUPTED,
            on_event: &on_event,
        })
    }
}

impl Screen {
    fn advance(&mut self, console: &Console, verb: &str, line: String) {
        if self.bar.is_hidden() && self.meter.is_due() {
            console.status(verb, &line);
        }
        self.bar.set_message(line);
    }

    fn show(&mut self, console: &Console, event: Event<'_>) {
        let verbose = console.verbose > 0;
        let bar = &self.bar;
        let found = |finding: &Finding| {
            bar.suspend(|| {
                console.status("Found", format!("{} at {}", finding.kind, finding.place))
            });
        };
        match event {
            Event::Entered(stage) => {
                bar.finish_and_clear();
                self.meter = Meter::new();
                self.bar = console.progress(match stage {
                    Stage::Building => "Building",
                    Stage::Learning => "Learning",
                    Stage::Exploring => "Exploring",
                    Stage::Examining => "Examining",
                    Stage::Scanning => "Scanning",
                });
            }
            Event::Compiled(progress) => {
                if verbose {
                    let verb = if progress.cached { "Fresh" } else { "Compiled" };
                    bar.suspend(|| console.status(verb, progress.file.display()));
                }
                let line = format!("{}/{} files", progress.done, progress.total);
                self.advance(console, "Building", line);
            }
            Event::Searching(progress) => {
                let line = self.meter.line(&progress);
                self.advance(console, "Exploring", line);
            }
            Event::Found(finding) if verbose || !bar.is_hidden() => found(finding),
            Event::Found(_) => {}
            Event::Scanned {
                report,
                cached,
                done,
                total,
                left,
            } => {
                if verbose {
                    let verb = if cached { "Fresh" } else { "Explored" };
                    for entry in &report.entries {
                        bar.suspend(|| console.status(verb, &entry.entry));
                    }
                }
                if !cached && !bar.is_hidden() {
                    let is_high = |finding: &&Finding| finding.confidence == Confidence::High;
                    report.findings.iter().filter(is_high).for_each(found);
                }
                let left = left.map_or(String::new(), |left| format!(", {}", time_left(left)));
                self.advance(
                    console,
                    "Scanning",
                    format!("{done}/{total} functions{left}"),
                );
            }
            Event::Warning(warning) => {
                if self.warnings.insert(warning.to_string()) {
                    bar.suspend(|| console.warn(warning));
                }
            }
        }
    }
}
