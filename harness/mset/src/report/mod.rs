//! Renders measurements of the same cases, side by side.

mod html;
mod json;
mod junit;
mod markdown;
mod text;

pub use html::html;
pub use json::json;
pub use junit::junit;
pub use markdown::markdown;
pub use text::{Detail, program, text};

use crate::{Bug, CaseResult, Measurement, Suite, Verdict};

/// The version of the JSON report.
pub(crate) const SCHEMA: u32 = 1;

/// Each measurement, followed by its baseline.
fn with_baselines(measurements: &[Measurement]) -> Vec<&Measurement> {
    let pairs = measurements
        .iter()
        .map(|one| [Some(one), one.baseline.as_deref()]);
    pairs.flatten().flatten().collect()
}

/// The suites that were measured, each with its bug types.
fn suites(measurements: &[Measurement]) -> Vec<(Suite, Vec<Bug>)> {
    let suites = measurements
        .iter()
        .take(1)
        .flat_map(|first| Suite::ALL.map(|suite| (suite, first.bugs(suite))));
    suites.filter(|(_, bugs)| !bugs.is_empty()).collect()
}

/// A score as the published table writes it: `70 (77.8%)`, or `38.3, σ = 1.6 (42.6%)`.
fn score_cell(measurement: &Measurement, bugs: &[Bug]) -> String {
    let score = measurement.score(bugs);
    let percent = (1000.0 * score.mean() / measurement.total(bugs) as f64).round() / 10.0;
    match measurement.repeats() {
        1 => format!("{score} ({percent}%)"),
        _ => format!("{score}, σ = {:.1} ({percent}%)", score.sigma()),
    }
}

/// The score of each sanitizer by bug type. The first row is the header.
fn score_table(measurements: &[Measurement], bugs: &[Bug]) -> Vec<Vec<String>> {
    let titles = bugs.iter().map(|bug| bug.title());
    table(measurements, titles, |one| {
        bugs.iter().map(|bug| score_cell(one, &[*bug])).collect()
    })
}

/// The whole score of each sanitizer, and its parts. The first row is the header.
fn verdict_table(measurements: &[Measurement], bugs: &[Bug]) -> Vec<Vec<String>> {
    let titles = ["Score"].into_iter().chain(Verdict::ALL.map(Verdict::name));
    table(measurements, titles, |one| {
        let counts = Verdict::ALL.map(|verdict| one.count(bugs, |v| v == verdict).to_string());
        [score_cell(one, bugs)].into_iter().chain(counts).collect()
    })
}

fn table<'a>(
    measurements: &[Measurement],
    titles: impl Iterator<Item = &'a str>,
    cells: impl Fn(&Measurement) -> Vec<String>,
) -> Vec<Vec<String>> {
    let header = ["Sanitizer"]
        .into_iter()
        .chain(titles)
        .map(str::to_owned)
        .collect();
    let rows = with_baselines(measurements)
        .into_iter()
        .map(|one| [vec![one.name.clone()], cells(one)].concat());
    [header].into_iter().chain(rows).collect()
}

/// How the case ended: `signal 6 (SIGABRT)`, or `7 reported, 3 missed` if its repeats differ.
fn ending(case: &CaseResult) -> String {
    if case
        .verdicts
        .iter()
        .any(|verdict| *verdict != case.verdict())
    {
        let counts = Verdict::ALL.map(|verdict| {
            (
                case.verdicts.iter().filter(|v| **v == verdict).count(),
                verdict,
            )
        });
        let seen = counts.iter().filter(|(count, _)| *count > 0);
        return seen
            .map(|(count, verdict)| format!("{count} {verdict}"))
            .collect::<Vec<_>>()
            .join(", ");
    }
    let evidence = case
        .evidence()
        .filter(|program| program.verdict != Some(Verdict::Unbuilt));
    evidence.map_or_else(String::new, |program| program.ending.to_string())
}

/// Text that is safe in XML and HTML, which cannot hold control characters even as references.
fn escape(text: &str) -> String {
    let forbidden =
        |c: char| c.is_control() && c != '\n' && c != '\t' || matches!(c, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text.replace(forbidden, "\u{fffd}")).into_owned()
}
