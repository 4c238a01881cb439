//! `cargo mset test` and `cargo mset compile`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use ucsan_mset::report::{self, Detail};
use ucsan_mset::{
    Binaries, Case, Config, Evaluator, Expectations, Measurement, Settings, Side, Suite, folder,
};

use super::args::{Common, Format, Measure};
use super::cases::{self, Source};
use super::{Failure, console};

/// A sanitizer and, if it is wanted, its baseline. Both have passed their control runs.
fn prepare(
    config: &Config,
    baseline: bool,
    settings: &Settings,
) -> Result<(Evaluator, Option<Evaluator>), Failure> {
    config.warnings.iter().for_each(console::warning);
    let sanitized = Evaluator::new(config, Side::Sanitized, settings)?;
    if sanitized.cache_refused() {
        console::warning(format_args!(
            "the files that {} depends on could not be traced, so its results are not cached",
            config.name
        ));
    }
    let baseline = baseline.then(|| Evaluator::new(config, Side::Baseline, settings));
    Ok((sanitized, baseline.transpose()?))
}

pub(super) fn test(
    common: &Common,
    folder: &Path,
    source: Source,
    sanitizers: &[PathBuf],
    options: &Measure,
) -> Result<(), Failure> {
    if options.keep_binaries && sanitizers.len() > 1 {
        let problem =
            "--keep-binaries has room for one sanitizer's binaries; measure one at a time";
        return Err(Failure::Usage(problem.into()));
    }
    // Whatever can be wrong with the arguments shows before the first long measurement.
    let configs: Vec<_> = sanitizers
        .iter()
        .map(|name| Config::load(name))
        .collect::<Result<_, _>>()?;
    let cases = cases::select(common, folder, source)?;
    let expectations = options
        .expect
        .as_deref()
        .map(Expectations::load)
        .transpose()?;
    if let Some(expectations) = &expectations {
        for config in &configs {
            expectations.check_covers(&config.name, &cases)?;
        }
    }
    let mut settings = super::settings(common);
    settings.repeat =
        NonZeroUsize::new(options.repeat.unwrap_or(1).into()).unwrap_or(NonZeroUsize::MIN);
    settings.cache = !options.no_cache && options.repeat.is_none();
    settings.exact = options.exact;
    settings.all_variants = options.run_all_variants;
    if source == Source::Binaries {
        settings.binaries = Binaries::Prebuilt(folder::binaries(folder));
    } else if options.keep_binaries {
        settings.binaries = Binaries::Keep(folder::binaries(folder));
    }
    let evaluators = configs
        .iter()
        .map(|config| prepare(config, options.baseline, &settings));
    let evaluators: Vec<_> = evaluators.collect::<Result<_, _>>()?;

    let origin = match source {
        Source::Generator => String::new(),
        Source::Folder | Source::Binaries => format!(" from {}", folder.display()),
    };
    let measure = |evaluator: &Evaluator| {
        let task = format!("{} on {} cases{origin}", evaluator.name(), cases.len());
        console::status(common.quiet, "Measuring", task);
        let progress = console::progress(common.quiet, cases.len());
        evaluator.measure(&cases, || progress.inc(1))
    };
    let mut measurements = Vec::new();
    for (sanitized, baseline) in &evaluators {
        let mut measurement = measure(sanitized)?;
        measurement.baseline = baseline.as_ref().map(measure).transpose()?.map(Box::new);
        measurements.push(measurement);
    }
    show(common, options, &measurements)?;
    gate(&measurements, expectations.as_ref(), options.min_score)
}

fn show(common: &Common, options: &Measure, measurements: &[Measurement]) -> Result<(), Failure> {
    let detail = match (common.verbose, common.quiet) {
        (1.., _) => Detail::Programs,
        (0, false) => Detail::Cases,
        (0, true) => Detail::Scores,
    };
    if options.format != Format::Text && !common.quiet {
        // Standard output is taken, and which results are cached or unbuilt must still be said.
        let detail = if detail == Detail::Cases {
            Detail::Scores
        } else {
            detail
        };
        console::aside(&report::text(measurements, detail));
    }
    let mut text = match options.format {
        Format::Text => report::text(measurements, detail),
        Format::Json => report::json(measurements),
        Format::Markdown => report::markdown(measurements),
        Format::Html => report::html(measurements),
        Format::Junit => report::junit(measurements),
    };
    if options.print_table_summary {
        text.extend(["\n", &report::markdown(measurements)]);
    }
    console::print(&text)
}

fn gate(
    measurements: &[Measurement],
    expectations: Option<&Expectations>,
    min_score: Option<f64>,
) -> Result<(), Failure> {
    let mut reasons = Vec::new();
    for measurement in measurements {
        let name = &measurement.name;
        if let Some(expectations) = expectations {
            let differences = measurement
                .cases
                .iter()
                .filter_map(|case| expectations.difference(name, case));
            reasons.extend(differences.map(|difference| format!("{name}: {difference}")));
        }
        // Suites are scored apart, so the first one that was measured stands for the sanitizer.
        let bugs = Suite::ALL
            .iter()
            .map(|suite| measurement.bugs(*suite))
            .find(|bugs| !bugs.is_empty());
        let score = measurement.score(&bugs.unwrap_or_default());
        if let Some(least) = min_score.filter(|least| score.mean() < *least) {
            reasons.push(format!(
                "{name} scores {score}, which is less than --min-score {least}"
            ));
        }
    }
    if reasons.is_empty() {
        Ok(())
    } else {
        Err(Failure::Gate(reasons))
    }
}

pub(super) fn compile(
    common: &Common,
    folder: &Path,
    sanitizer: &Path,
    baseline: bool,
) -> Result<(), Failure> {
    let config = Config::load(sanitizer)?;
    let cases: Vec<Case> = cases::select(common, folder, Source::unless_written(common, folder))?;
    let binaries = folder::binaries(folder);
    let mut settings = super::settings(common);
    settings.binaries = Binaries::Keep(binaries.clone());
    let (sanitized, baseline) = prepare(&config, baseline, &settings)?;
    let mut failures = Vec::new();
    for evaluator in [sanitized].iter().chain(&baseline) {
        let task = format!(
            "{} cases for {} into {}",
            cases.len(),
            evaluator.name(),
            binaries.display()
        );
        console::status(common.quiet, "Compiling", task);
        let progress = console::progress(common.quiet, cases.len());
        failures.extend(evaluator.compile(&cases, || progress.inc(1))?);
    }
    console::aside(&failures.iter().map(report::program).collect::<String>());
    match failures.len() {
        0 => Ok(()),
        count => Err(Failure::Unbuilt(count)),
    }
}
