//! One HTML page that needs no other file and runs no script. Its markup is in `templates`.

use std::collections::BTreeMap;

use askama::Template;
use itertools::Itertools;
use ucsan_model::words::{count, printable};
use ucsan_model::{Finding, Place, Report, SourceFiles};

use crate::graph::Graph;
use crate::plot::Plot;
use crate::wording;

/// A longer file is shown only around its branches and findings.
const WHOLE_FILE_LIMIT: usize = 400;
const PLOT_LIMIT: usize = 6;
const CONTEXT: usize = 3;
/// The characters of a source line.
const LINE_LIMIT: usize = 400;
/// A finding's longer line of source is cut around the place that matters.
const EXCERPT_WIDTH: usize = 100;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report,
    files: BTreeMap<&'a str, File<'a>>,
}

/// What is marked on one source file, by line.
#[derive(Default)]
struct File<'a> {
    sides: BTreeMap<usize, Sides>,
    findings: BTreeMap<usize, &'a Finding>,
    total: Sides,
}

/// Counts the sides of branches.
#[derive(Default)]
struct Sides {
    taken: usize,
    all: usize,
}

pub(crate) fn page(report: &Report) -> String {
    let mut files = BTreeMap::<&str, File>::new();
    for finding in &report.findings {
        let file = files.entry(&finding.place.file).or_default();
        file.findings.insert(finding.place.line as usize, finding);
    }
    for (path, branches) in &report.branches {
        let file = files.entry(path).or_default();
        for branch in branches {
            let line = file.sides.entry(branch.line as usize).or_default();
            for sides in [line, &mut file.total] {
                sides.taken += branch.taken.iter().filter(|&&taken| taken).count();
                sides.all += 2;
            }
        }
    }
    // The template escapes markup, but leaves control characters as they are.
    let page = Page { report, files }.to_string();
    page.split('\n').map(printable).join("\n") + "\n"
}

impl Page<'_> {
    fn file_number(&self, path: &str) -> usize {
        self.files.range(..path).count()
    }

    /// The plots of the longest searches.
    fn plots(&self) -> impl Iterator<Item = Plot<'_>> {
        let entries = self.report.entries.iter();
        let longest_first = entries.sorted_by(|a, b| b.seconds.total_cmp(&a.seconds));
        longest_first.filter_map(Plot::new).take(PLOT_LIMIT)
    }
}

/// The part of a place's line to show: before the mark, in it and after it.
fn excerpt(place: &Place) -> [String; 3] {
    let line: Vec<char> = place.source.chars().collect();
    let marked = wording::marked(&line, place.column);
    let mut start = line.iter().take_while(|c| c.is_whitespace()).count();
    if marked.start - start > EXCERPT_WIDTH - 20 {
        start = marked.start - 40;
    }
    let end = line.len().min(start + EXCERPT_WIDTH);
    let after = marked.end.min(end);
    [start..marked.start, marked.start..after, after..end].map(|part| line[part].iter().collect())
}

impl File<'_> {
    /// The lines to show, by number. `None` if the file cannot be read.
    fn lines(&self, path: &str) -> Option<BTreeMap<usize, String>> {
        let lines = SourceFiles::default().lines(path.as_ref());
        let mut shown = BTreeMap::new();
        for (number, line) in (1_usize..).zip(lines.iter()) {
            let mut near = number.saturating_sub(CONTEXT)..=number + CONTEXT;
            let is_marked = |n| self.sides.contains_key(&n) || self.findings.contains_key(&n);
            if lines.len() <= WHOLE_FILE_LIMIT || near.any(is_marked) {
                let text = String::from_utf8_lossy(line);
                let text: String = text.chars().take(LINE_LIMIT).collect();
                shown.insert(number, text.replace('\t', "    "));
            }
        }
        (!lines.is_empty()).then_some(shown)
    }
}
