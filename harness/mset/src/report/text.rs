use std::collections::BTreeMap;

use super::{ending, score_table, suites, with_baselines};
use crate::{Bug, CaseResult, Ending, Measurement, ProgramResult, Verdict};

/// How much of each case the text report shows before the scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Only cases that are unbuilt or invalid.
    Scores,
    /// Every verdict.
    Cases,
    /// Every program, with its commands and its output.
    Programs,
}

/// How many unbuilt or invalid cases are shown with their output. The rest are only named.
const SHOWN_IN_FULL: usize = 3;

/// The report for a terminal, with ANSI colours.
pub fn text(measurements: &[Measurement], detail: Detail) -> String {
    let mut sections = Vec::new();
    for measurement in with_baselines(measurements) {
        sections.push(cases(measurement, detail));
        for (suite, bugs) in suites(measurements) {
            sections.push(format!(
                "{}, {} suite, built with {}\n{}",
                paint("1", &measurement.name),
                suite.name(),
                measurement.compiler,
                scores(measurement, &bugs)
            ));
        }
        sections.push(notes(measurement));
    }
    if with_baselines(measurements).len() > 1 {
        let tables = suites(measurements)
            .into_iter()
            .map(|(_, bugs)| score_table(measurements, &bugs));
        sections.extend(tables.map(|table| align(&table)));
    }
    sections.push(
        "The score is MSET's: reported + crashed + precondition + incompatible.\n\
         A crash need not be the sanitizer's doing, and under the last two the bug was never attempted.\n"
            .to_owned(),
    );
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// All that is needed to repeat one program's run by hand.
pub fn program(program: &ProgramResult) -> String {
    let verdict = program.verdict.map_or("passed", Verdict::name);
    let cached = if program.cached {
        ", from the cache"
    } else {
        ""
    };
    let mut text = format!(
        "{}: {verdict} ({}{cached})\n",
        program.source, program.ending
    );
    text.extend(
        program
            .commands
            .iter()
            .map(|command| format!("  $ {command}\n")),
    );
    text.extend(program.output.lines().map(|line| format!("  | {line}\n")));
    text
}

fn paint(style: &str, text: &str) -> String {
    format!("\x1b[{style}m{text}\x1b[0m")
}

fn cases(measurement: &Measurement, detail: Detail) -> String {
    let is_trouble =
        |verdict: Option<Verdict>| matches!(verdict, Some(Verdict::Unbuilt | Verdict::Invalid));
    let mut text = String::new();
    let mut in_full = 0;
    for case in &measurement.cases {
        let trouble = case.programs.iter().find(|run| is_trouble(run.verdict));
        if detail > Detail::Scores || trouble.is_some() {
            text += &case_line(&measurement.name, case);
        }
        if detail == Detail::Programs {
            text.extend(case.programs.iter().map(program));
            text.push('\n');
        } else if let Some(run) = trouble.filter(|_| in_full < SHOWN_IN_FULL) {
            in_full += 1;
            text += &program(run);
        }
    }
    text
}

fn case_line(sanitizer: &str, case: &CaseResult) -> String {
    let style = match case.verdict() {
        Verdict::Reported => "32",
        Verdict::Crashed => "36",
        Verdict::Precondition | Verdict::Incompatible => "2",
        Verdict::Missed => "33",
        Verdict::Invalid | Verdict::Unbuilt => "1;31",
    };
    let verdict = paint(style, &format!("{:>12}", case.verdict()));
    let line = format!("{verdict}  {sanitizer}::{}  {}", case.name, ending(case));
    format!("{}\n", line.trim_end())
}

fn scores(measurement: &Measurement, bugs: &[Bug]) -> String {
    let count = |bugs: &[Bug], verdict| measurement.count(bugs, |v| v == verdict);
    let usual = [
        Verdict::Reported,
        Verdict::Crashed,
        Verdict::Precondition,
        Verdict::Missed,
    ];
    let mut verdicts = Verdict::ALL.to_vec();
    verdicts.retain(|verdict| usual.contains(verdict) || count(bugs, *verdict).mean() > 0.0);
    let row = |title: &str, bugs: &[Bug]| {
        let mut row = vec![
            title.to_owned(),
            measurement.total(bugs).to_string(),
            super::score_cell(measurement, bugs),
        ];
        row.extend(
            verdicts
                .iter()
                .map(|verdict| count(bugs, *verdict).to_string()),
        );
        row
    };
    let titles = ["", "cases", "score"]
        .into_iter()
        .chain(verdicts.iter().map(|verdict| verdict.name()));
    let mut rows = vec![titles.map(str::to_owned).collect()];
    rows.extend(bugs.iter().map(|bug| row(bug.title(), &[*bug])));
    if bugs.len() > 1 {
        rows.push(row("Total", bugs));
    }
    align(&rows)
}

fn notes(measurement: &Measurement) -> String {
    let mut text = String::new();
    let mut unconfigured = BTreeMap::<Ending, usize>::new();
    let programs = measurement.cases.iter().flat_map(|case| &case.programs);
    for run in programs
        .clone()
        .filter(|run| run.verdict == Some(Verdict::Crashed))
    {
        *unconfigured.entry(run.ending).or_default() += 1;
    }
    unconfigured.remove(&Ending::Signal(libc::SIGSEGV));
    for (ending, count) in unconfigured {
        text += &format!(
            "{count} programs ended with {ending} and count as crashed. If that is a report, add it to <bug_detected_exit_values>.\n"
        );
    }
    let timeouts = programs.filter(|run| run.ending == Ending::Timeout).count();
    if timeouts > 0 {
        text += &format!(
            "{timeouts} programs timed out, which counts against the sanitizer. <timeout_seconds> sets the limit.\n"
        );
    }
    if let Some(baseline) = &measurement.baseline {
        let pairs = measurement.cases.iter().zip(&baseline.cases);
        let gains = pairs.filter(|(with, without)| {
            with.verdict().scores() && without.verdict() == Verdict::Missed
        });
        text += &format!(
            "{} cases that the baseline misses are in the score.\n",
            gains.count()
        );
    }
    let cached = measurement
        .cases
        .iter()
        .filter(|case| case.cached())
        .count();
    if cached > 0 {
        text += &format!(
            "{cached} of {} results came from the cache; --no-cache runs them again.\n",
            measurement.cases.len()
        );
    }
    text
}

/// The first column is set flush left, and the others flush right.
fn align(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .enumerate()
            .map(|(column, cell)| match (column, width(column)) {
                (0, width) => format!("  {cell:width$}"),
                (_, width) => format!("  {cell:>width$}"),
            });
        cells.collect::<String>() + "\n"
    };
    rows.iter().map(line).collect()
}
