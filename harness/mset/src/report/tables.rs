//! The rows and cells that several formats show.

use itertools::{Itertools, chain};

use crate::{Bug, CaseResult, Measurement, Suite, Verdict};

/// The first row is the header.
pub(super) type Table = Vec<Vec<String>>;

/// The cases of one suite that were measured.
pub(super) struct Scores {
    pub(super) suite: Suite,
    pub(super) bugs: Vec<Bug>,
    /// `232 cases of the core suite`.
    pub(super) title: String,
    /// The score of each sanitizer by bug type.
    pub(super) by_bug: Table,
    /// The whole score of each sanitizer, and its parts.
    pub(super) by_verdict: Table,
}

/// Each measurement, followed by its baseline.
pub(super) fn with_baselines(measurements: &[Measurement]) -> Vec<&Measurement> {
    let pairs = measurements
        .iter()
        .flat_map(|one| chain([one], one.baseline.as_deref()));
    pairs.collect()
}

pub(super) fn suites(measurements: &[Measurement]) -> Vec<Scores> {
    let scores = |suite| {
        let first = measurements.first()?;
        let bugs = first.bugs(suite);
        if bugs.is_empty() {
            return None;
        }
        let titles = bugs.iter().map(|bug| bug.title().to_owned());
        let mut by_bug = vec![row("Sanitizer", titles)];
        let titles = Verdict::ALL.map(|verdict| verdict.to_string());
        let mut by_verdict = vec![row("Sanitizer", chain(["Score".into()], titles))];
        for one in with_baselines(measurements) {
            let scores = bugs.iter().map(|bug| score_cell(one, &[*bug]));
            by_bug.push(row(&one.name, scores));
            let counts = Verdict::ALL.map(|verdict| one.count(&bugs, verdict).to_string());
            by_verdict.push(row(&one.name, chain([score_cell(one, &bugs)], counts)));
        }
        let title = format!("{} cases of the {suite} suite", first.total(&bugs));
        Some(Scores {
            suite,
            bugs,
            title,
            by_bug,
            by_verdict,
        })
    };
    Suite::ALL.into_iter().filter_map(scores).collect()
}

pub(super) fn row(title: &str, cells: impl IntoIterator<Item = String>) -> Vec<String> {
    chain([title.to_owned()], cells).collect()
}

/// A score as the published table writes it: `70 (77.8%)`, or `38.3, σ = 1.6 (42.6%)`.
pub(super) fn score_cell(measurement: &Measurement, bugs: &[Bug]) -> String {
    let score = measurement.score(bugs);
    let percent = (1000.0 * score.mean() / measurement.total(bugs) as f64).round() / 10.0;
    match measurement.repeats() {
        1 => format!("{score} ({percent}%)"),
        _ => format!("{score}, σ = {:.1} ({percent}%)", score.sigma()),
    }
}

/// How the case ended: `signal 6 (SIGABRT)`, or `7 reported, 3 missed` if its repeats differ.
pub(super) fn ending(case: &CaseResult) -> String {
    if case.varies() {
        let counts = case.verdicts.iter().counts();
        let tally = |verdict| Some(format!("{} {verdict}", counts.get(verdict)?));
        return Verdict::ALL.iter().filter_map(tally).join(", ");
    }
    match case.evidence(case.verdict()) {
        Some(program) if case.verdict() != Verdict::Unbuilt => program.ending.to_string(),
        _ => String::new(),
    }
}

/// XML and HTML cannot hold control characters, even as references.
pub(super) fn printable_lines(text: &str) -> String {
    text.split('\n')
        .map(ucsan_model::words::printable)
        .join("\n")
}
