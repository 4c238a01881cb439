//! `cargo ucsan test`.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anstyle::AnsiColor;
use serde_json::json;
use ucsan_testsuite::{Outcome, Suite};

use super::context::Context;
use super::flags::parse_run_line;
use crate::shell::{self, Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan test                     every bundled program
  cargo ucsan test linklist            one of them
  cargo ucsan test checks --filter io  those in checks/tests whose name has `io`";

/// Run annotated programs, and check that their annotations hold
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "cargo ucsan test [OPTIONS] [DIR] [NAME]...")]
pub(super) struct Test {
    /// A folder that holds metadata/ and tests/ [default: the bundled tests]; then names of tests
    #[arg(value_name = "DIR|NAME")]
    words: Vec<String>,
    /// Only the tests whose name contains this
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Print the names, and run nothing
    #[arg(long)]
    list: bool,
    /// How to print the results
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// One test that has ended.
struct Finished<'a> {
    name: &'a str,
    status: Status,
    /// Empty if it could not be run.
    outcome: Outcome,
    elapsed: Duration,
}

impl Test {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        let console = &context.console;
        let (suite, names) = self.suite(context)?;
        let names = self.select(&suite, names)?;
        if self.list {
            console.print(&names.join("\n"))?;
            return Ok(Status::Clean);
        }
        let started = Instant::now();
        let bar = console.progress("Testing");
        let mut tests = Vec::new();
        run_all(context, &suite, &names, |test| {
            if self.format == Format::Text && (!console.quiet || test.status != Status::Clean) {
                bar.suspend(|| console.print(&describe(context, &test)))?;
            }
            tests.push(test);
            bar.set_message(format!("{}/{}", tests.len(), names.len()));
            Ok(())
        })?;
        drop(bar);
        tests.sort_by_key(|test| test.name);
        console.print(&match self.format {
            Format::Text => total(&tests, names.len(), started.elapsed()),
            Format::Json => format!("{:#}", to_json(&tests)),
        })?;
        let interrupted = shell::interrupted().then_some(Status::Interrupted);
        let statuses = tests.iter().map(|test| test.status).chain(interrupted);
        Ok(statuses.max().unwrap_or(Status::Clean))
    }

    /// The suite, and the words that name tests in it.
    fn suite(&self, context: &Context) -> Result<(Suite, &[String]), Failure> {
        let bundled = Suite::bundled(&context.out, parse_run_line);
        match &self.words[..] {
            [first, names @ ..] if first.contains('/') || Path::new(first).is_dir() => {
                match Suite::open(Path::new(first), parse_run_line) {
                    Err(_) if bundled.contains(first) => Ok((bundled, &self.words)),
                    opened => Ok((opened?, names)),
                }
            }
            names => Ok((bundled, names)),
        }
    }

    fn select<'a>(&self, suite: &'a Suite, names: &[String]) -> Result<Vec<&'a str>, Failure> {
        if let Some(name) = names.iter().find(|name| !suite.contains(name)) {
            let help = suite.suggestion(name);
            return Err(Failure::usage(format!(
                "there is no test or folder `{name}`; {help}"
            )));
        }
        let selected: Vec<_> = (suite.names())
            .filter(|known| names.is_empty() || names.iter().any(|name| name == known))
            .filter(|name| {
                self.filter.is_empty() || self.filter.iter().any(|text| name.contains(text))
            })
            .collect();
        if selected.is_empty() {
            let text = self.filter.join("` or `");
            let help = suite.suggestion(&text);
            return Err(Failure::usage(format!(
                "no selected test has `{text}` in its name; {help}"
            )));
        }
        Ok(selected)
    }
}

/// Runs one test on each core, and stops early if `on_finish` fails.
fn run_all<'a>(
    context: &Context,
    suite: &Suite,
    names: &[&'a str],
    on_finish: impl FnMut(Finished<'a>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(context.jobs.min(names.len()));
    let pool = (threads.build())
        .map_err(|cause| Failure::usage(format!("cannot start a thread: {cause}; lower -j")))?;
    let (sender, finished) = mpsc::channel();
    let abandoned = &AtomicBool::new(false);
    let next = &AtomicUsize::new(0);
    pool.in_place_scope(|scope| {
        // With a job for each test, a thread that waits for its build would start the next test on
        // top of it, and so on until its stack is full.
        scope.spawn_broadcast(move |_, _| {
            while !shell::interrupted()
                && !abandoned.load(Relaxed)
                && let Some(name) = names.get(next.fetch_add(1, Relaxed))
            {
                let test = run_one(context, suite, name);
                // A search that was cut short proves nothing.
                abandoned.fetch_or(shell::interrupted() || sender.send(test).is_err(), Relaxed);
            }
        });
        finished.into_iter().try_for_each(on_finish)
    })
}

fn run_one<'a>(context: &Context, suite: &Suite, name: &'a str) -> Finished<'a> {
    let started = Instant::now();
    let (status, outcome) =
        match ucsan_testsuite::run(suite, name, &context.out, &shell::INTERRUPTED) {
            Ok(outcome) if outcome.problems.is_empty() => (Status::Clean, outcome),
            Ok(outcome) => (Status::Findings, outcome),
            Err(error) => {
                let Failure { status, message } = error.into();
                let problems = vec![message];
                (
                    status,
                    Outcome {
                        problems,
                        ..Outcome::default()
                    },
                )
            }
        };
    Finished {
        name,
        status,
        outcome,
        elapsed: started.elapsed(),
    }
}

fn describe(context: &Context, test: &Finished<'_>) -> String {
    let word = match test.status {
        Status::Clean => context.console.paint(AnsiColor::Green, "PASS"),
        _ => context.console.paint(AnsiColor::Red, "FAIL"),
    };
    let mut text = format!(
        "{word} [{:>6.2} s] {}",
        test.elapsed.as_secs_f64(),
        test.name
    );
    let talkative = context.console.verbose > 0 || test.status != Status::Clean;
    let details = test.outcome.details.iter().filter(|_| talkative);
    for line in test
        .outcome
        .problems
        .iter()
        .chain(details)
        .flat_map(|text| text.lines())
    {
        text += &format!("\n    {line}");
    }
    text
}

fn total(tests: &[Finished<'_>], selected: usize, elapsed: Duration) -> String {
    let failed = tests.iter().filter(|test| test.status != Status::Clean);
    let failed: Vec<_> = failed.map(|test| test.name).collect();
    let mut text = format!(
        "{} passed, {} failed",
        tests.len() - failed.len(),
        failed.len()
    );
    if tests.len() < selected {
        text += &format!(", {} not run", selected - tests.len());
    }
    text += &format!(" in {:.1} s", elapsed.as_secs_f64());
    if !failed.is_empty() {
        text += &format!(": {}", failed.join(" "));
    }
    text
}

fn to_json(tests: &[Finished<'_>]) -> serde_json::Value {
    let one = |test: &Finished<'_>| {
        json!({
            "name": test.name,
            "passed": test.status == Status::Clean,
            "problems": test.outcome.problems,
            "seeds": test.outcome.seeds,
            "seconds": test.elapsed.as_secs_f64(),
        })
    };
    json!({ "schema": 1, "tests": tests.iter().map(one).collect::<Vec<_>>() })
}
