//! Source files with their branches and findings marked on them.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Sum;

use ucsan_model::{Branch, Finding, Place, Report, SourceFiles};

use crate::wording;

/// A longer file is shown only around what is marked on it.
const WHOLE_FILE_LIMIT: usize = 400;
const CONTEXT: usize = 3;
/// The characters of a source line.
const LINE_LIMIT: usize = 400;
/// A finding's longer line of source is cut around the place that matters.
const EXCERPT_WIDTH: usize = 100;

/// What is marked on one source file, by line.
#[derive(Default)]
pub(super) struct File<'a> {
    pub sides: BTreeMap<usize, Sides>,
    pub findings: BTreeMap<usize, &'a Finding>,
    /// The lines that other parts of the page link to.
    pub anchors: BTreeSet<usize>,
    pub total: Sides,
}

/// Counts the sides of branches.
#[derive(Clone, Copy, Default)]
pub(super) struct Sides {
    /// Taken by real calls; or by any run, in a report with no programs of calls.
    pub taken: usize,
    /// Taken only from invented state.
    pub invented: usize,
    pub all: usize,
}

pub(super) fn files(report: &Report) -> BTreeMap<&str, File<'_>> {
    let mut files = BTreeMap::<&str, File>::new();
    let mut anchor = |file, line: u32| {
        let file: &mut File = files.entry(file).or_default();
        file.anchors.insert(line as usize);
    };
    let unreached = report.libraries.iter().flat_map(|own| &own.unreached);
    for place in unreached.chain(report.findings.iter().map(|own| &own.place)) {
        anchor(&place.file, place.line);
    }
    for block in report.unsafe_blocks.iter().filter(|own| !own.reached) {
        anchor(&block.file, block.line);
    }
    for finding in &report.findings {
        let file = files.entry(&finding.place.file).or_default();
        file.findings.insert(finding.place.line as usize, finding);
    }
    for (path, branches) in &report.branches {
        // In a crate with C beneath it, programs of calls reach only the C.
        let has_calls = !report.libraries.is_empty() && !path.ends_with(".rs");
        let file = files.entry(path).or_default();
        for branch in branches {
            let line = file.sides.entry(branch.line as usize).or_default();
            *line = [*line, Sides::of(branch, has_calls)].into_iter().sum();
        }
        file.total = file.sides.values().copied().sum();
    }
    files
}

impl Sides {
    fn of(branch: &Branch, has_calls: bool) -> Self {
        let count = |sides: [bool; 2]| sides.iter().filter(|&&taken| taken).count();
        let real = if has_calls {
            branch.by_calls
        } else {
            branch.taken
        };
        Self {
            taken: count(real),
            invented: count(branch.taken).saturating_sub(count(real)),
            all: 2,
        }
    }

    pub fn missed(&self) -> usize {
        self.all - self.taken - self.invented
    }

    /// Rounded down, so that 100 means all.
    pub fn percent(&self) -> usize {
        100 * self.taken / self.all.max(1)
    }

    /// The class of a line in `page.css`.
    pub fn class(&self) -> &'static str {
        match (self.taken, self.invented) {
            (0, 0) => "none",
            (0, _) => "invented",
            (taken, _) if taken < self.all => "some",
            _ => "all",
        }
    }
}

impl Sum for Sides {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, next| Self {
            taken: sum.taken + next.taken,
            invented: sum.invented + next.invented,
            all: sum.all + next.all,
        })
    }
}

/// The part of a place's line to show: before the mark, in it and after it.
pub(super) fn excerpt(place: &Place) -> [String; 3] {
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
    pub fn lines(&self, path: &str) -> Option<BTreeMap<usize, String>> {
        let lines = SourceFiles::default().lines(path.as_ref());
        let mut shown = BTreeMap::new();
        for (number, line) in (1_usize..).zip(lines.iter()) {
            let mut near = number.saturating_sub(CONTEXT)..=number + CONTEXT;
            let is_marked = |n| self.sides.contains_key(&n) || self.anchors.contains(&n);
            if lines.len() <= WHOLE_FILE_LIMIT || near.any(is_marked) {
                let text = String::from_utf8_lossy(line);
                let text: String = text.chars().take(LINE_LIMIT).collect();
                shown.insert(number, text.replace('\t', "    "));
            }
        }
        (!lines.is_empty()).then_some(shown)
    }
}
