use askama::Template;
use itertools::Itertools;

use super::tables::{self, Scores};
use crate::{Bug, Measurement, Verdict};

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    suites: Vec<Scores>,
    columns: Vec<&'a Measurement>,
}

/// One page that needs no other file: the scores, and a heat map of sanitizers by cases.
pub fn html(measurements: &[Measurement]) -> String {
    let page = Page {
        suites: tables::suites(measurements),
        columns: tables::with_baselines(measurements),
    };
    tables::printable_lines(&format!("{page}\n"))
}

impl Page<'_> {
    /// Where the cases of `bug` stand among those of each column.
    fn rows(&self, bug: &Bug) -> Vec<usize> {
        let cases = self.columns[0].cases.iter();
        cases.positions(|case| case.bug() == *bug).collect()
    }
}
