//! One HTML page that needs no other file and runs no script. Its markup is in `templates`.

mod graph;
mod plot;
mod source;

use std::collections::BTreeMap;

use askama::Template;
use itertools::Itertools;
use ucsan_model::words::{count, printable};
use ucsan_model::{Clause, Confidence, Finding, Place, Report, UnsafeBlock};

use crate::wording::{self, Section};
use graph::Graph;
use plot::Plot;
use source::{File, Sides, excerpt};

const PLOT_LIMIT: usize = 6;
/// A longer table is folded until the reader opens it.
const OPEN_ROWS: usize = 12;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report,
    files: BTreeMap<&'a str, File<'a>>,
    total: Sides,
    /// Whether programs of public calls ran, so that other runs count as invented state.
    has_calls: bool,
    contracts: BTreeMap<&'a str, &'a [Clause]>,
    unreached: Vec<&'a Place>,
}

pub(crate) fn page(report: &Report) -> String {
    let files = source::files(report);
    let contracts = report.libraries.iter().flat_map(|own| &own.contracts);
    let page = Page {
        report,
        total: files.values().map(|file| file.total).sum(),
        files,
        has_calls: !report.libraries.is_empty(),
        contracts: contracts.map(|(name, own)| (&**name, &**own)).collect(),
        unreached: unreached(report),
    };
    // The template escapes markup, but leaves control characters as they are.
    page.to_string().split('\n').map(printable).join("\n") + "\n"
}

/// The partitions of a scan each search the whole library, so a function counts if all missed it.
fn unreached(report: &Report) -> Vec<&Place> {
    let all = &report.libraries;
    let listed = all.iter().flat_map(|search| {
        let twins = all.iter().filter(|own| own.headers == search.headers);
        let places = search.unreached.iter();
        places.filter(move |place| twins.clone().all(|own| own.unreached.contains(place)))
    });
    listed.unique_by(|at| (&at.file, at.line)).collect()
}

impl Page<'_> {
    fn file_number(&self, path: &str) -> usize {
        self.files.range(..path).count()
    }

    fn graded(&self, grade: Confidence) -> usize {
        let findings = self.report.findings.iter();
        findings.filter(|own| own.confidence == grade).count()
    }

    fn contract_of(&self, finding: &Finding) -> &[Clause] {
        let contract = self.contracts.get(&*finding.entry);
        match contract {
            Some(clauses) if !finding.calls.is_empty() => clauses,
            _ => &[],
        }
    }

    fn missed_blocks(&self) -> Vec<&UnsafeBlock> {
        let blocks = self.report.unsafe_blocks.iter();
        blocks.filter(|own| !own.reached).collect()
    }

    /// Why an entry's search stopped matters most where it has findings or could not start.
    fn entries(&self) -> impl Iterator<Item = &ucsan_model::Entry> {
        use ucsan_model::Verdict::{Bounded, Bugs, Complete, Unsupported};
        self.report.entries.iter().sorted_by_key(|own| {
            let order = [Bugs, Unsupported, Bounded, Complete];
            order.iter().position(|verdict| *verdict == own.verdict)
        })
    }

    /// The plots of the searches of libraries, or else of the longest searches from one function.
    fn plots(&self) -> Vec<Plot<'_>> {
        if self.has_calls {
            let libraries = self.report.libraries.iter();
            return (libraries.filter_map(Plot::of_library).take(PLOT_LIMIT)).collect();
        }
        let entries = self.report.entries.iter();
        let longest_first = entries.sorted_by(|a, b| b.seconds.total_cmp(&a.seconds));
        (longest_first.filter_map(Plot::of_entry).take(PLOT_LIMIT)).collect()
    }
}

/// What a reader should make of a grade.
fn meaning(grade: Confidence) -> &'static str {
    match grade {
        Confidence::High => "it needs nothing but what any caller may pass",
        Confidence::Medium => {
            "it is a bug if what is assumed holds, so check that against the documentation"
        }
        Confidence::Low => "it needs a state or a call that real callers may never produce",
    }
}
