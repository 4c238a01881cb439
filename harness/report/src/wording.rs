//! What several formats say in the same words.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use ucsan_model::words::{count, quoted};
use ucsan_model::{Cause, Coverage, Entry, Finding, LibrarySearch, Place, Report, Verdict};

/// The characters of a call that a report shows. The reproducer has them all.
const CALL_LIMIT: usize = 400;

/// `2 findings in 3 entries: 1 with bugs, 2 complete`.
pub(crate) fn totals(report: &Report) -> String {
    let mut text = match report.findings.len() {
        0 => "no findings".into(),
        number => count(number, "finding"),
    };
    if report.entries.len() > 1 {
        text += &format!(" in {}", verdicts(report));
    }
    if report.hidden > 0 {
        text += &format!("; `--min-confidence low` shows {} more", report.hidden);
    }
    match report.failures().len() {
        0 => {}
        number => text += &format!("; incomplete, with {}", count(number, "failure")),
    }
    text
}

/// `3 entries: 1 with bugs, 2 complete`.
pub(crate) fn verdicts(report: &Report) -> String {
    let verdicts = report.entries.iter().map(|entry| entry.verdict);
    let in_order = verdicts.sorted_by_key(|verdict| *verdict as u8);
    let mut tallies = in_order.dedup_with_count().map(|tally| match tally {
        (number, Verdict::Bugs) => format!("{number} with bugs"),
        (number, verdict) => format!("{number} {}", verdict_name(&verdict)),
    });
    let entries = count(report.entries.len(), "entry");
    format!("{entries}: {}", tallies.join(", "))
}

/// The failures that are no entry, since those have their own lines.
pub(crate) fn other_failures(report: &Report) -> Vec<String> {
    let is_entry = |name: &str| report.entries.iter().any(|entry| entry.entry == name);
    let failures = report.failures().into_iter();
    let others = failures.filter(|own| !is_entry(&own.name));
    (others.map(|own| format!("{}: {}", own.name, own.reason))).collect()
}

pub(crate) fn verdict_name(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Bugs => "bugs",
        Verdict::Complete => "complete",
        Verdict::Bounded => "bounded",
        Verdict::Unsupported => "unsupported",
    }
}

/// `41 runs, 37 paths, 22 of 24 branches, 0.1 s`.
pub(crate) fn figures(entry: &Entry) -> String {
    let runs = count(entry.runs, "run");
    let paths = count(entry.paths, "path");
    let Coverage { branches, covered } = entry.coverage;
    let seconds = entry.seconds;
    format!("{runs}, {paths}, {covered} of {branches} branches, {seconds:.1} s")
}

/// `3 inputs ran out of time, and 1 input asked for huge memory; see DIR`, if there are any.
pub(crate) fn set_aside(entry: &Entry) -> Option<String> {
    let inputs = &entry.search.as_ref()?.set_aside;
    let kinds = [
        (inputs.hangs, "ran out of time"),
        (inputs.out_of_memory, "asked for huge memory"),
    ];
    let seen = kinds.iter().filter(|(number, _)| *number > 0);
    let mut text = seen
        .map(|(number, deed)| format!("{} {deed}", count(*number, "input")))
        .reduce(|first, second| format!("{first}, and {second}"))?;
    if let Some(folder) = &inputs.folder {
        text += &format!("; see {}", folder.display());
    }
    Some(text)
}

/// The shell command that runs a finding's seed.
pub fn replay_command(finding: &Finding) -> String {
    let seed = quoted(&finding.seed.to_string_lossy());
    format!("cargo ucsan replay {seed}")
}

/// The places that a finding points at besides the fault, each with its label.
pub(crate) fn related(finding: &Finding) -> impl Iterator<Item = (&Place, &'static str)> {
    let labels = if finding.out_of_scope {
        ["its scope ends here", "declared here"]
    } else {
        ["freed here", "allocated here"]
    };
    let places = [&finding.freed, &finding.allocated].into_iter().zip(labels);
    places.filter_map(|(place, label)| Some((place.as_ref()?, label)))
}

/// The characters of `line` to point at: the word at `column`, or else one character. Column 0
/// stands for the first word.
pub(crate) fn marked(line: &[char], column: u32) -> Range<usize> {
    let indent = line.iter().take_while(|c| c.is_whitespace()).count();
    let start = (column.saturating_sub(1) as usize).clamp(indent, line.len());
    let is_word = |c: &&char| c.is_alphanumeric() || **c == '_';
    let width = line[start..].iter().take_while(is_word).count().max(1);
    start..line.len().min(start + width)
}

/// The label of a list below a finding's source.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Section {
    Stack,
    Calls,
    Input,
    Because,
    Assumed,
    Also,
    Sanitizer,
    Reproducer,
}

/// The sections that have something to say, each with its lines.
pub(crate) fn sections(finding: &Finding) -> Vec<(Section, Vec<String>)> {
    let frame = |at: &Place| format!("{} at {at}", at.function);
    let stack = match &finding.stack[..] {
        [_] => Vec::new(),
        frames => frames.iter().map(frame).dedup().collect(),
    };
    let input = (finding.input.iter()).map(|part| format!("{} = {}", part.name, part.value));
    let assumed = finding.assumptions.iter().map(|one| one.text.to_string());
    let confirmation = finding.confirmation.iter().map(|found| found.text.clone());
    let mut sections = vec![
        (Section::Stack, stack),
        (Section::Calls, calls(finding)),
        (Section::Input, input.collect()),
        (Section::Because, finding.causes.iter().map(cause).collect()),
        (Section::Assumed, assumed.collect()),
        (Section::Also, sightings(finding)),
        (Section::Sanitizer, confirmation.collect()),
        (
            Section::Reproducer,
            Vec::from_iter(
                finding
                    .reproducer
                    .iter()
                    .map(|path| path.display().to_string()),
            ),
        ),
    ];
    sections.retain(|(_, lines)| !lines.is_empty());
    sections
}

pub(crate) fn calls(finding: &Finding) -> Vec<String> {
    let calls = finding.calls.iter();
    calls.map(|call| without_middle(call, CALL_LIMIT)).collect()
}

/// A long call is mostly data, and the function that it calls stands before that or after it.
fn without_middle(text: &str, limit: usize) -> String {
    let characters = Vec::from_iter(text.chars());
    if characters.len() <= limit {
        return text.into();
    }
    let start = String::from_iter(&characters[..limit / 2]);
    let end = String::from_iter(&characters[characters.len() - limit / 2..]);
    format!("{start} ... {end}")
}

pub(crate) fn headers(search: &LibrarySearch) -> String {
    let all = search.headers.iter().map(|own| own.display().to_string());
    shortened(all.collect(), 4, "").join(", ")
}

/// `json.h: 78 functions, 120 runs, 22 of 24 branches by public calls, 0.1 s`.
pub(crate) fn library(search: &LibrarySearch) -> String {
    let headers = headers(search);
    let (functions, runs) = (
        count(search.functions, "function"),
        count(search.runs, "program"),
    );
    let (Coverage { branches, covered }, seconds) = (search.coverage, search.seconds);
    format!(
        "{headers}: {functions}, {runs}, {covered} of {branches} branches by public calls, {seconds:.1} s"
    )
}

fn cause(Cause { place, condition }: &Cause) -> String {
    let source = place.source.trim();
    match (condition, source.char_indices().nth(60)) {
        (Some(condition), _) => format!("{condition}, at {place}"),
        _ if place.source.is_empty() => format!("the branch at {place}"),
        (None, Some((cut, _))) => format!("`{}...`, at {place}", &source[..cut]),
        (None, None) => format!("`{source}`, at {place}"),
    }
}

/// `at a.c:3, 7, b.c:1` and `from f, g`, without the finding's own place and entry.
fn sightings(finding: &Finding) -> Vec<String> {
    let also = &finding.also;
    let mut places: BTreeSet<_> = also.iter().map(|seen| (&seen.file, seen.line)).collect();
    places.remove(&(&finding.place.file, finding.place.line));
    let mut last_file = None;
    let places = places.into_iter().map(|(file, line)| {
        if last_file.replace(file) == Some(file) {
            line.to_string()
        } else {
            format!("{file}:{line}")
        }
    });
    let mut entries: BTreeSet<_> = also.iter().map(|seen| seen.entry.clone()).collect();
    entries.remove(&finding.entry);
    let mut lines = Vec::new();
    for (word, items) in [("at", places.collect()), ("from", Vec::from_iter(entries))] {
        if !items.is_empty() {
            lines.push(format!("{word} {}", shortened(items, 8, "").join(", ")));
        }
    }
    lines
}

/// At most `limit` items, of which the last counts those left out and ends with `hint`.
pub(crate) fn shortened(mut items: Vec<String>, limit: usize, hint: &str) -> Vec<String> {
    if items.len() > limit {
        let rest = items.split_off(limit - 1).len();
        items.push(format!("and {rest} more{hint}"));
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_call_still_shows_its_function() {
        let data = format!("\"{}\"", "é".repeat(5000));
        let finding = Finding {
            calls: vec![
                format!("char *text = block_of({data}, 1, 1); parse(text);"),
                format!("feed(parser, {data}, 1);"),
            ],
            ..Finding::default()
        };
        let shown = calls(&finding);
        assert!(shown[0].ends_with("parse(text);") && shown[1].starts_with("feed(parser, "));
        assert!(shown.iter().all(|call| call.chars().count() < 500));
    }
}
