use anstyle::{AnsiColor, Style};
use itertools::{Itertools, chain};

use super::tables::{Scores, Table, ending, row, score_cell, suites, with_baselines};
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
    let suites = suites(measurements);
    let columns = with_baselines(measurements);
    let bold = Style::new().bold();
    let mut sections = Vec::new();
    for measurement in &columns {
        let Measurement { name, compiler, .. } = measurement;
        sections.push(cases(measurement, detail));
        for Scores { suite, bugs, .. } in &suites {
            let title = format!("{bold}{name}{bold:#}, {suite} suite, built with {compiler}");
            sections.push(format!("{title}\n{}", scores(measurement, bugs)));
        }
        sections.push(notes(measurement));
    }
    if columns.len() > 1 {
        sections.extend(suites.iter().map(|scores| align(&scores.by_bug)));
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
    let ProgramResult { source, ending, .. } = program;
    let verdict = program.verdict.map_or("passed".into(), |it| it.to_string());
    let cached = if program.cached {
        ", from the cache"
    } else {
        ""
    };
    let mut text = format!("{source}: {verdict} ({ending}{cached})\n");
    text.extend(program.commands.iter().map(|line| format!("  $ {line}\n")));
    text.extend(program.output.lines().map(|line| format!("  | {line}\n")));
    text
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
        } else if let Some(run) = trouble
            && in_full < SHOWN_IN_FULL
        {
            in_full += 1;
            text += &program(run);
        }
    }
    text
}

fn case_line(sanitizer: &str, case: &CaseResult) -> String {
    let style = match case.verdict() {
        Verdict::Reported => AnsiColor::Green.on_default(),
        Verdict::Crashed => AnsiColor::Cyan.on_default(),
        Verdict::Precondition | Verdict::Incompatible => Style::new().dimmed(),
        Verdict::Missed => AnsiColor::Yellow.on_default(),
        Verdict::Invalid | Verdict::Unbuilt => AnsiColor::Red.on_default().bold(),
    };
    let verdict = format!("{style}{:>12}{style:#}", case.verdict());
    let line = format!("{verdict}  {sanitizer}::{}  {}", case.name, ending(case));
    format!("{}\n", line.trim_end())
}

fn scores(measurement: &Measurement, bugs: &[Bug]) -> String {
    let rare = [Verdict::Incompatible, Verdict::Invalid, Verdict::Unbuilt];
    let mut verdicts = Verdict::ALL.to_vec();
    verdicts.retain(|one| !rare.contains(one) || measurement.count(bugs, *one).mean() > 0.0);
    let line = |title: &str, bugs: &[Bug]| {
        let total = measurement.total(bugs).to_string();
        let count = |verdict: &Verdict| measurement.count(bugs, *verdict).to_string();
        let counts = verdicts.iter().map(count);
        row(title, chain([total, score_cell(measurement, bugs)], counts))
    };
    let titles = verdicts.iter().map(Verdict::to_string);
    let mut rows = vec![row("", chain(["cases".into(), "score".into()], titles))];
    rows.extend(bugs.iter().map(|bug| line(bug.title(), &[*bug])));
    if bugs.len() > 1 {
        rows.push(line("Total", bugs));
    }
    align(&rows)
}

fn notes(measurement: &Measurement) -> String {
    let mut text = String::new();
    let cases = &measurement.cases;
    let programs = || cases.iter().flat_map(|case| &case.programs);
    let crashes = programs().filter(|run| run.verdict == Some(Verdict::Crashed));
    let mut unconfigured = crashes.counts_by(|run| run.ending);
    unconfigured.remove(&Ending::Signal(libc::SIGSEGV));
    for (ending, count) in unconfigured.into_iter().sorted() {
        text += &format!(
            "{count} programs ended with {ending} and count as crashed. If that is a report, add it to <bug_detected_exit_values>.\n"
        );
    }
    let timeouts = programs()
        .filter(|run| run.ending == Ending::Timeout)
        .count();
    if timeouts > 0 {
        text += &format!(
            "{timeouts} programs timed out, which counts against the sanitizer. <timeout_seconds> sets the limit.\n"
        );
    }
    if let Some(baseline) = &measurement.baseline {
        let gains = cases.iter().zip(&baseline.cases).filter(|(with, without)| {
            with.verdict().scores() && without.verdict() == Verdict::Missed
        });
        let gains = gains.count();
        text += &format!("{gains} cases that the baseline misses are in the score.\n");
    }
    let cached = cases.iter().filter(|case| case.cached()).count();
    if cached > 0 {
        text += &format!(
            "{cached} of {} results came from the cache; --no-cache runs them again.\n",
            cases.len()
        );
    }
    text
}

/// The first column is set flush left, and the others flush right.
fn align(rows: &Table) -> String {
    let mut text = String::new();
    for row in rows {
        for (column, cell) in row.iter().enumerate() {
            let widths = rows.iter().map(|row| row[column].chars().count());
            let width = widths.max().unwrap_or(0);
            text += &match column {
                0 => format!("  {cell:width$}"),
                _ => format!("  {cell:>width$}"),
            };
        }
        text.push('\n');
    }
    text
}
