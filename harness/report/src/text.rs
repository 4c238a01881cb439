//! The report for a terminal.

use std::collections::BTreeSet;

use ucsan_model::words::{count, printable, quoted};
use ucsan_model::{Coverage, Entry, Finding, Place, Report, Verdict};

use crate::format::Style;

const RED: &str = "1;31";
const GREEN: &str = "1;32";
const YELLOW: &str = "1;33";
const BLUE: &str = "1;34";
const BOLD: &str = "1";

/// A longer line of source is cut around the place that matters.
const SOURCE_WIDTH: usize = 100;
/// With more entries than this, only those with findings and those that failed get a line.
const ENTRY_LIMIT: usize = 12;

struct Page {
    style: Style,
    text: String,
}

pub(super) fn report(report: &Report, style: Style) -> String {
    let mut page = Page {
        style,
        text: String::new(),
    };
    for found in &report.findings {
        page.text += &finding(found, style);
        page.text.push('\n');
    }
    let all = style.verbose || report.entries.len() <= ENTRY_LIMIT;
    let with_findings: BTreeSet<&str> = report.findings.iter().map(|f| &*f.entry).collect();
    for entry in report
        .entries
        .iter()
        .filter(|e| all || e.verdict == Verdict::Unsupported || with_findings.contains(&*e.entry))
    {
        page.entry(entry, report.entries.len() == 1 || style.verbose);
    }
    page.line(&totals(report));
    page.text
}

/// `2 findings in 3 entries: 1 with bugs, 2 complete`.
pub(super) fn totals(report: &Report) -> String {
    let mut text = match report.findings.len() {
        0 => "no findings".into(),
        number => count(number, "finding"),
    };
    if report.entries.len() > 1 {
        let verdicts = [
            Verdict::Bugs,
            Verdict::Complete,
            Verdict::Bounded,
            Verdict::Unsupported,
        ];
        let tally = |verdict| {
            let number = report
                .entries
                .iter()
                .filter(|e| e.verdict == verdict)
                .count();
            let with = if verdict == Verdict::Bugs {
                "with "
            } else {
                ""
            };
            (number > 0).then(|| format!("{number} {with}{}", verdict_name(verdict)))
        };
        let tallies: Vec<String> = verdicts.into_iter().filter_map(tally).collect();
        text += &format!(
            " in {}: {}",
            count(report.entries.len(), "entry"),
            tallies.join(", ")
        );
    }
    if report.hidden > 0 {
        text += &format!("; `--min-confidence low` shows {} more", report.hidden);
    }
    text
}

pub(super) fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Bugs => "bugs",
        Verdict::Complete => "complete",
        Verdict::Bounded => "bounded",
        Verdict::Unsupported => "unsupported",
    }
}

/// The shell command that runs a finding's seed.
pub fn replay_command(finding: &Finding) -> String {
    let seed = quoted(&finding.seed.to_string_lossy());
    format!("cargo ucsan replay {seed}")
}

/// The places that a finding points at besides the fault, each with its label.
pub(super) fn related(finding: &Finding) -> Vec<(&Place, &'static str)> {
    let (born, died) = match finding.out_of_scope {
        true => ("declared here", "its scope ends here"),
        false => ("allocated here", "freed here"),
    };
    let places = [(&finding.freed, died), (&finding.allocated, born)].into_iter();
    places
        .filter_map(|(place, label)| Some((place.as_ref()?, label)))
        .collect()
}

/// The labelled lists below a finding's source, with the most lines that each may take.
pub(super) fn sections(finding: &Finding) -> Vec<(&'static str, Vec<String>, usize)> {
    let frames = finding.stack.iter().filter(|_| finding.stack.len() > 1);
    let mut stack: Vec<String> = frames
        .map(|at| format!("{} at {at}", at.function))
        .collect();
    stack.dedup();
    let input = finding
        .input
        .iter()
        .map(|part| format!("{} = {}", part.name, part.value));
    let causes = finding.causes.iter().map(|cause| match &cause.condition {
        Some(condition) => format!("{condition}, at {}", cause.place),
        None if cause.place.source.is_empty() => format!("the branch at {}", cause.place),
        None => {
            let whole = cause.place.source.trim();
            let source: String = whole.chars().take(60).collect();
            let rest = if source.len() < whole.len() {
                "..."
            } else {
                ""
            };
            format!("`{source}{rest}`, at {}", cause.place)
        }
    });
    let assumed = finding
        .assumptions
        .iter()
        .map(|assumed| assumed.text.to_string());
    let confirmation = finding.confirmation.iter().map(|found| found.text.clone());
    let sections = [
        ("stack", stack, 6),
        ("input", input.collect(), 10),
        ("because", causes.collect(), 4),
        ("assumed", assumed.collect(), 5),
        ("also", sightings(finding), 2),
        ("sanitizer", confirmation.collect(), 1),
    ];
    sections
        .into_iter()
        .filter(|(_, lines, _)| !lines.is_empty())
        .collect()
}

fn sightings(finding: &Finding) -> Vec<String> {
    let place = &finding.place;
    let places: BTreeSet<_> = finding
        .also
        .iter()
        .map(|seen| (&seen.file, seen.line))
        .collect();
    let mut last = None;
    let spell = |(file, line)| match last.replace(file) == Some(file) {
        true => format!("{line}"),
        false => format!("{file}:{line}"),
    };
    let elsewhere = places
        .into_iter()
        .filter(|&at| at != (&place.file, place.line));
    let lines: Vec<String> = elsewhere.map(spell).collect();
    let entries: BTreeSet<&str> = finding.also.iter().map(|seen| &*seen.entry).collect();
    let entries = entries.into_iter().filter(|&entry| entry != finding.entry);
    let line = |word, mut items: Vec<String>| {
        if items.len() > 8 {
            let rest = items.split_off(7).len();
            items.push(format!("and {rest} more"));
        }
        (!items.is_empty()).then(|| format!("{word} {}", items.join(", ")))
    };
    let both = [
        line("at", lines),
        line("from", entries.map(String::from).collect()),
    ];
    both.into_iter().flatten().collect()
}

/// A finding as it stands in a text report.
pub fn finding(finding: &Finding, style: Style) -> String {
    let mut page = Page {
        style,
        text: String::new(),
    };
    let title = page.paint(RED, &format!("error[{}]", finding.id));
    page.text += &format!("{title}: {}\n", page.paint(BOLD, &finding.headline()));
    let related = related(finding);
    let lines = related.iter().map(|(place, _)| place.line);
    let margin = lines.fold(finding.place.line, u32::max).to_string().len();
    page.excerpt(&finding.place, margin, ("-->", '^', RED), &finding.detail);
    for (place, label) in related {
        page.excerpt(place, margin, (":::", '-', BLUE), label);
    }
    for (label, lines, limit) in sections(finding) {
        page.list(label, lines, limit);
    }
    let grade = format!("{}, from `{}`", finding.confidence, finding.entry);
    page.list("confidence", vec![grade], 1);
    page.list("replay", vec![replay_command(finding)], 1);
    page.text
}

/// The part of a place's line to show, and the range of characters in it to point at.
pub(super) fn excerpt(place: &Place) -> (Vec<char>, std::ops::Range<usize>) {
    let line: Vec<char> = printable(&place.source).chars().collect();
    let indent = line.iter().take_while(|c| c.is_whitespace()).count();
    let at = (place.column as usize)
        .saturating_sub(1)
        .clamp(indent, line.len());
    let from = if at - indent > SOURCE_WIDTH - 20 {
        at - 40
    } else {
        indent
    };
    let shown = line[from..line.len().min(from + SOURCE_WIDTH)].to_vec();
    let is_word = |c: &&char| c.is_alphanumeric() || **c == '_';
    let width = shown[at - from..].iter().take_while(is_word).count().max(1);
    let range = at - from..(at - from + width).min(shown.len());
    (shown, range)
}

impl Page {
    fn paint(&self, colour: &str, text: &str) -> String {
        match self.style.colour {
            true => format!("\x1b[{colour}m{}\x1b[0m", printable(text)),
            false => printable(text),
        }
    }

    fn line(&mut self, text: &str) {
        self.text += &printable(text);
        self.text.push('\n');
    }

    fn excerpt(&mut self, place: &Place, margin: usize, marks: (&str, char, &str), label: &str) {
        let (arrow, mark, colour) = marks;
        self.text += &self.paint(BLUE, &format!("{:margin$}{arrow} ", ""));
        match place.column {
            0 => self.line(&place.to_string()),
            column => self.line(&format!("{place}:{column}")),
        }
        let (source, range) = excerpt(place);
        let mut pointer = String::new();
        if !source.is_empty() {
            self.text += &self.paint(BLUE, &format!("{:margin$} | ", place.line));
            self.line(&String::from_iter(&source));
            pointer = " ".repeat(range.start);
            pointer.extend(std::iter::repeat_n(mark, range.len().max(1)));
            pointer.push(' ');
        }
        let pointer = pointer + label;
        if !pointer.is_empty() {
            self.text += &self.paint(BLUE, &format!("{:margin$} | ", ""));
            self.text += &self.paint(colour, pointer.trim_end());
            self.text.push('\n');
        }
    }

    fn list(&mut self, mut label: &str, mut lines: Vec<String>, limit: usize) {
        if !self.style.verbose && lines.len() > limit {
            let rest = lines.split_off(limit - 1).len();
            lines.push(format!("and {rest} more, which -v shows"));
        }
        for line in lines {
            self.text += &self.paint(BOLD, &format!("{label:>10}  "));
            self.line(&line);
            label = "";
        }
    }

    fn entry(&mut self, entry: &Entry, with_gaps: bool) {
        let colour = match entry.verdict {
            Verdict::Bugs => RED,
            Verdict::Complete => GREEN,
            _ => YELLOW,
        };
        let verdict = self.paint(colour, verdict_name(entry.verdict));
        self.text += &format!("{}: {verdict}", printable(&entry.entry));
        self.line(&match entry.runs {
            0 => String::new(),
            _ => format!(", {}", figures(entry)),
        });
        if with_gaps || entry.verdict == Verdict::Unsupported {
            self.list(
                "limits",
                entry.gaps.iter().map(ToString::to_string).collect(),
                4,
            );
        }
    }
}

/// `41 runs, 37 paths, 22 of 24 branches, 0.1 s`.
pub(super) fn figures(entry: &Entry) -> String {
    let (runs, paths) = (count(entry.runs, "run"), count(entry.paths, "path"));
    let Coverage { branches, covered } = entry.coverage;
    format!(
        "{runs}, {paths}, {covered} of {branches} branches, {:.1} s",
        entry.seconds
    )
}
