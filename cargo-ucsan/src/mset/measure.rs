//! `cargo mset test` and `cargo mset compile`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use ucsan_mset::report::{self, Detail};
use ucsan_mset::{
    Binaries, Case, Config, Evaluator, Expectations, Measurement, Settings, Side, Suite, folder,
};

use super::args::{Format, Measure};
use super::cases::{self, Source};
use super::context::Context;
use crate::shell::{Failure, Status};

/// A sanitizer and, if it is wanted, its baseline. Both have passed their control runs.
fn prepare(
    context: &Context,
    config: &Config,
    baseline: bool,
    settings: &Settings,
) -> Result<(Evaluator, Option<Evaluator>), Failure> {
    for warning in &config.warnings {
        context.console.warn(warning);
    }
    let sanitized = Evaluator::new(config, Side::Sanitized, settings)?;
    if sanitized.cache_refused() {
        context.console.warn(format_args!(
            "the files that {} depends on could not be traced, so its results are not cached",
            config.name
        ));
    }
    let baseline = baseline.then(|| Evaluator::new(config, Side::Baseline, settings));
    Ok((sanitized, baseline.transpose()?))
}

/// Shows on a terminal how often it was called, out of `total`.
fn counter(context: &Context, total: usize) -> impl Fn() + Sync {
    let bar = context.console.progress("Running");
    move || {
        bar.inc(1);
        bar.set_message(format!("{} of {total} cases", bar.position()));
    }
}

pub(super) fn test(
    context: &Context,
    source: Source,
    sanitizers: &[PathBuf],
    options: &Measure,
) -> Result<Status, Failure> {
    if options.keep_binaries && sanitizers.len() > 1 {
        let problem =
            "--keep-binaries has room for one sanitizer's binaries; measure one at a time";
        return Err(Failure::usage(problem));
    }
    // Whatever can be wrong with the arguments shows before the first long measurement.
    let configs = sanitizers.iter().map(|name| Config::load(name));
    let configs = configs.collect::<Result<Vec<_>, _>>()?;
    let cases = cases::select(context, source)?;
    let expectations = options.expect.as_deref().map(Expectations::load);
    let expectations = expectations.transpose()?;
    if let Some(expectations) = &expectations {
        for config in &configs {
            expectations.check_covers(&config.name, &cases)?;
        }
    }
    let mut settings = context.settings.clone();
    settings.repeat =
        NonZeroUsize::new(options.repeat.unwrap_or(1).into()).unwrap_or(NonZeroUsize::MIN);
    settings.cache = !options.no_cache && options.repeat.is_none();
    settings.exact = options.exact;
    settings.all_variants = options.run_all_variants;
    if source == Source::Binaries {
        settings.binaries = Binaries::Prebuilt(folder::binaries(&context.folder));
    } else if options.keep_binaries {
        settings.binaries = Binaries::Keep(folder::binaries(&context.folder));
    }
    let mut evaluators = Vec::new();
    for config in &configs {
        evaluators.push(prepare(context, config, options.baseline, &settings)?);
    }

    let origin = match source {
        Source::Generator => String::new(),
        Source::Folder | Source::Binaries => format!(" from {}", context.folder.display()),
    };
    let measure = |evaluator: &Evaluator| {
        let task = format!("{} on {} cases{origin}", evaluator.name(), cases.len());
        context.console.status("Measuring", task);
        evaluator.measure(&cases, counter(context, cases.len()))
    };
    let mut measurements = Vec::new();
    for (sanitized, baseline) in &evaluators {
        let mut measurement = measure(sanitized)?;
        measurement.baseline = baseline.as_ref().map(measure).transpose()?.map(Box::new);
        measurements.push(measurement);
    }
    show(context, options, &measurements)?;
    let reasons = gate(&measurements, expectations.as_ref(), options.min_score);
    for reason in &reasons {
        context.console.error(reason);
    }
    Ok(if reasons.is_empty() {
        Status::Clean
    } else {
        Status::Findings
    })
}

fn show(context: &Context, options: &Measure, measurements: &[Measurement]) -> Result<(), Failure> {
    let is_text = options.format == Format::Text;
    let detail = match context.console.verbose {
        0 if is_text && !context.console.quiet => Detail::Cases,
        0 => Detail::Scores,
        _ => Detail::Programs,
    };
    let text = report::text(measurements, detail);
    if !is_text {
        // Standard output is taken, and which results are cached or unbuilt must still be said.
        context.console.note(text.trim_end());
    }
    let mut text = match options.format {
        Format::Text => text,
        Format::Json => report::json(measurements),
        Format::Markdown => report::markdown(measurements),
        Format::Html => report::html(measurements),
        Format::Junit => report::junit(measurements),
    };
    if options.print_table_summary {
        text.extend(["\n", &report::markdown(measurements)]);
    }
    context.print_colored(&text)
}

/// Why `--expect` and `--min-score` fail, if they do.
fn gate(
    measurements: &[Measurement],
    expectations: Option<&Expectations>,
    min_score: Option<f64>,
) -> Vec<String> {
    let mut reasons = Vec::new();
    for measurement in measurements {
        let name = &measurement.name;
        for case in &measurement.cases {
            let difference = expectations.and_then(|expected| expected.difference(name, case));
            reasons.extend(difference.map(|difference| format!("{name}: {difference}")));
        }
        // Suites are scored apart, so the first one that was measured stands for the sanitizer.
        let suites = Suite::ALL.map(|suite| measurement.bugs(suite));
        let bugs = suites.into_iter().find(|bugs| !bugs.is_empty());
        let score = measurement.score(&bugs.unwrap_or_default());
        if let Some(least) = min_score.filter(|least| score.mean() < *least) {
            reasons.push(format!(
                "{name} scores {score}, which is less than --min-score {least}"
            ));
        }
    }
    reasons
}

pub(super) fn compile(context: &Context, sanitizer: &Path, baseline: bool) -> Result<(), Failure> {
    let config = Config::load(sanitizer)?;
    let cases: Vec<Case> = cases::select(context, Source::unless_written(context))?;
    let binaries = folder::binaries(&context.folder);
    let mut settings = context.settings.clone();
    settings.binaries = Binaries::Keep(binaries.clone());
    let (sanitized, baseline) = prepare(context, &config, baseline, &settings)?;
    let mut failures = Vec::new();
    for evaluator in [sanitized].iter().chain(&baseline) {
        let task = format!(
            "{} cases for {} into {}",
            cases.len(),
            evaluator.name(),
            binaries.display()
        );
        context.console.status("Compiling", task);
        failures.extend(evaluator.compile(&cases, counter(context, cases.len()))?);
    }
    if failures.is_empty() {
        return Ok(());
    }
    let shown: String = failures.iter().map(report::program).collect();
    let message = format!(
        "{} program(s) did not build\n{}",
        failures.len(),
        shown.trim_end()
    );
    Err(Failure::new(Status::Build, message))
}
