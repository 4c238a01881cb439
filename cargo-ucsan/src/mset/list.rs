//! `cargo mset list`.

use serde_json::{Value, json};
use ucsan_mset::{Config, Error, Evaluator, Side};

use super::Context;
use super::args::ListFormat;
use super::cases::{self, Source};
use crate::shell::Failure;

fn print_json(context: &Context, key: &str, entries: Vec<Value>) -> Result<(), Failure> {
    context
        .console
        .print(&format!("{:#}\n", json!({ "schema": 1, key: entries })))
}

pub(super) fn cases(context: &Context, format: ListFormat) -> Result<(), Failure> {
    let cases = cases::select(context, Source::unless_named(context))?;
    match format {
        ListFormat::Text => context.console.print(
            &cases
                .iter()
                .flat_map(|case| [&case.name, "\n"])
                .collect::<String>(),
        ),
        ListFormat::Json => {
            let entries = cases.iter().map(|case| {
                json!({
                    "name": case.name,
                    "suite": case.bug().suite().name(),
                    "variants": case.variants.len(),
                    "validations": case.validations.len(),
                })
            });
            print_json(context, "cases", entries.collect())
        }
    }
}

/// A sanitizer is ready if it passes its control run.
pub(super) fn sanitizers(context: &Context, format: ListFormat) -> Result<(), Failure> {
    let mut settings = context.settings.clone();
    settings.cache = false;
    let mut entries = Vec::new();
    for name in Config::shipped() {
        let config = Config::load(name.as_ref())?;
        let problem = match Evaluator::new(&config, Side::Sanitized, &settings) {
            Ok(_) => None,
            Err(Error::Missing { problem, .. }) => Some(problem),
            Err(Error::Control { problem, .. }) => Some(format!(
                "{problem}; `test --sanitizer {name}` shows the output"
            )),
            Err(error) => return Err(error.into()),
        };
        match format {
            ListFormat::Text => context.print_colored(&describe(&config, problem))?,
            ListFormat::Json => entries.push(json!({
                "name": name,
                "description": config.description,
                "ready": problem.is_none(),
                "problem": problem,
                "install": config.install,
            })),
        }
    }
    match format {
        ListFormat::Text => context
            .console
            .print("\n$MSET_SANITIZERS is ./sanitizers unless you set it.\n"),
        ListFormat::Json => print_json(context, "sanitizers", entries),
    }
}

fn describe(config: &Config, problem: Option<String>) -> String {
    let state = match problem {
        None => "\x1b[32mready  \x1b[0m",
        Some(_) => "\x1b[33mmissing\x1b[0m",
    };
    let description = config.description.as_deref().unwrap_or_default();
    let mut text = format!("{:18}  {state}  {description}\n", config.name);
    if let Some(problem) = problem {
        let install = config
            .install
            .iter()
            .map(|how| format!("to install it: {how}"));
        text.extend(
            [problem]
                .into_iter()
                .chain(install)
                .map(|line| format!("{:29}{line}\n", "")),
        );
    }
    text
}
