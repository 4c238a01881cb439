//! `cargo mset list`.

use anstyle::AnsiColor;
use serde_json::{Value, json};
use ucsan_mset::{Config, Error, Evaluator, Side};

use super::args::ListFormat;
use super::cases::{self, Source};
use super::context::Context;
use crate::shell::Failure;

fn print_json(context: &Context, key: &str, entries: Vec<Value>) -> Result<(), Failure> {
    let list = json!({ "schema": 1, key: entries });
    context.console.print(&format!("{list:#}\n"))
}

pub(super) fn cases(context: &Context, format: ListFormat) -> Result<(), Failure> {
    let cases = cases::select(context, Source::unless_named(context))?;
    if let ListFormat::Text = format {
        let lines: String = cases.into_iter().map(|case| case.name + "\n").collect();
        return context.console.print(&lines);
    }
    let entries = cases.iter().map(|case| {
        json!({
            "name": case.name,
            "suite": case.bug().suite().to_string(),
            "variants": case.variants.len(),
            "validations": case.validations.len(),
        })
    });
    print_json(context, "cases", entries.collect())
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
            Err(Error::Missing { problem, .. }) => Some(problem.to_string()),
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
    let (color, state) = match problem {
        None => (AnsiColor::Green.on_default(), "ready"),
        Some(_) => (AnsiColor::Yellow.on_default(), "missing"),
    };
    let name = &config.name;
    let description = config.description.as_deref().unwrap_or_default();
    let mut text = format!("{name:18}  {color}{state:7}{color:#}  {description}\n");
    if let Some(problem) = problem {
        text += &format!("{:29}{problem}\n", "");
        if let Some(how) = &config.install {
            text += &format!("{:29}to install it: {how}\n", "");
        }
    }
    text
}
