//! The report for a terminal.

use std::collections::BTreeSet;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use anstyle::AnsiColor;
use ucsan_model::words::printable;
use ucsan_model::{Entry, Finding, Place, Report, Verdict};

use crate::wording::{self, Section};

/// With more entries than this, only those with findings and those that failed get a line.
const ENTRY_LIMIT: usize = 12;
/// The most characters to underline. The renderer keeps them all when it cuts a long line.
const MARK_LIMIT: usize = 60;

/// How text looks. The other formats ignore it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Use ANSI colours.
    pub colour: bool,
    /// Shorten no list.
    pub verbose: bool,
}

pub(crate) fn report(report: &Report, style: Style) -> String {
    let findings = report.findings.iter();
    let mut text: String = findings.map(|one| finding(one, style) + "\n").collect();
    let all = style.verbose || report.entries.len() <= ENTRY_LIMIT;
    let with_findings: BTreeSet<_> = report.findings.iter().map(|one| &one.entry).collect();
    for entry in &report.entries {
        let failed = entry.verdict == Verdict::Unsupported;
        if all || failed || with_findings.contains(&entry.entry) {
            text += &entry_line(entry, style);
        }
        if failed || style.verbose || report.entries.len() == 1 {
            let gaps = entry.gaps.iter().map(ToString::to_string);
            text += &list("limits", gaps.collect(), 4, style);
            text += &list(
                "set aside",
                Vec::from_iter(wording::set_aside(entry)),
                1,
                style,
            );
        }
    }
    for search in &report.libraries {
        text += &(printable(&wording::library(search)) + "\n");
    }
    let skipped = report
        .skipped
        .iter()
        .map(|own| format!("{}: {}", own.name, own.reason));
    text += &list("not called", skipped.collect(), 4, style);
    text += &list("failed", wording::other_failures(report), 8, style);
    text + &wording::totals(report) + "\n"
}

/// A finding as it stands in a text report.
pub fn finding(finding: &Finding, style: Style) -> String {
    let title = Level::ERROR.primary_title(printable(&finding.headline()));
    let fault = excerpt(&finding.place, AnnotationKind::Primary, &finding.detail);
    let mut group = title.id(printable(&finding.id)).elements(fault);
    for (place, label) in wording::related(finding) {
        group = group.elements(excerpt(place, AnnotationKind::Context, label));
    }
    let renderer = if style.colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let mut text = renderer.render(&[group]) + "\n";
    for (section, lines) in wording::sections(finding) {
        let limit = match section {
            Section::Calls => 16,
            Section::Input => 10,
            Section::Stack => 6,
            Section::Assumed => 5,
            Section::Because | Section::Also | Section::Sanitizer | Section::Reproducer => 4,
        };
        text += &list(&section.to_string(), lines, limit, style);
    }
    let grade = format!("{}, from `{}`", finding.confidence, finding.entry);
    text += &list("confidence", vec![grade], 1, style);
    text + &list("replay", vec![wording::replay_command(finding)], 1, style)
}

/// A place with its line of source, which the renderer cuts if it is long.
fn excerpt(place: &Place, kind: AnnotationKind, label: &str) -> Vec<Element<'static>> {
    let label = (!label.is_empty()).then(|| printable(label));
    if place.source.is_empty() {
        let origin = match place.column {
            0 => place.to_string(),
            column => format!("{place}:{column}"),
        };
        let mut elements = vec![Origin::path(printable(&origin)).into()];
        elements.extend(label.map(|label| Level::NOTE.no_name().message(label).into()));
        return elements;
    }
    let source = printable(&place.source);
    let line: Vec<char> = source.chars().collect();
    let marked = wording::marked(&line, place.column);
    let offset = |index: usize| line[..index].iter().map(|c| c.len_utf8()).sum();
    let span = kind.span(offset(marked.start)..offset(marked.end.min(marked.start + MARK_LIMIT)));
    let snippet = Snippet::source(source).path(printable(&place.file));
    let snippet = snippet.line_start(place.line as usize);
    vec![snippet.annotation(span.label(label)).into()]
}

fn paint(look: anstyle::Style, text: &str, style: Style) -> String {
    if style.colour {
        format!("{look}{text}{look:#}")
    } else {
        text.to_owned()
    }
}

/// `label` stands in the margin of the first line.
fn list(mut label: &str, mut lines: Vec<String>, limit: usize, style: Style) -> String {
    if !style.verbose {
        lines = wording::shortened(lines, limit, ", which -v shows");
    }
    let mut text = String::new();
    for line in lines {
        let margin = paint(anstyle::Style::new().bold(), &format!("{label:>10}"), style);
        text += &format!("{margin}  {}\n", printable(&line));
        label = "";
    }
    text
}

fn entry_line(entry: &Entry, style: Style) -> String {
    let colour = match entry.verdict {
        Verdict::Bugs => AnsiColor::Red,
        Verdict::Complete => AnsiColor::Green,
        Verdict::Bounded | Verdict::Unsupported => AnsiColor::Yellow,
    };
    let verdict = wording::verdict_name(&entry.verdict);
    let verdict = paint(colour.on_default().bold(), verdict, style);
    let name = printable(&entry.entry);
    match entry.runs {
        0 => format!("{name}: {verdict}\n"),
        _ => format!("{name}: {verdict}, {}\n", wording::figures(entry)),
    }
}
