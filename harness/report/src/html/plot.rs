//! Coverage over time as SVG: one band for each finder of inputs, stacked.

use askama::Template;
use itertools::Itertools;
use ucsan_model::{CoveragePoint, Entry, LibrarySearch, SearchRecord};

use crate::wording;

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 160.0;

#[derive(Template)]
#[template(path = "plot.html")]
pub(super) struct Plot<'a> {
    name: String,
    timeline: &'a [CoveragePoint],
    /// The figures at the right and at the top.
    last: CoveragePoint,
}

struct Band {
    class: &'static str,
    label: &'static str,
    sides: u64,
    /// The outline of this band and those below it.
    path: String,
}

impl<'a> Plot<'a> {
    /// It is none for a search that was over within a moment.
    pub fn of_entry(entry: &'a Entry) -> Option<Self> {
        let search = entry.search.as_ref()?;
        if search.fast_runs == 0 && entry.seconds < 1.0 {
            return None;
        }
        Self::new(entry.entry.clone(), search, entry.seconds)
    }

    pub fn of_library(library: &'a LibrarySearch) -> Option<Self> {
        Self::new(wording::headers(library), &library.search, library.seconds)
    }

    /// It is none for a search that covered nothing.
    fn new(name: String, search: &'a SearchRecord, seconds: f64) -> Option<Self> {
        let mut last = *search.timeline.last()?;
        last.seconds = last.seconds.max(seconds).max(0.001);
        (last.total() > 0).then_some(Self {
            name,
            timeline: &search.timeline,
            last,
        })
    }

    /// The top one comes first, so that each is drawn over those that include it.
    fn bands(&self) -> impl Iterator<Item = Band> {
        let bands = [
            Band {
                class: "concolic",
                label: "the solver",
                sides: self.last.concolic,
                path: self.outline(CoveragePoint::total),
            },
            Band {
                class: "fuzz",
                label: "the fuzzer",
                sides: self.last.fuzz,
                path: self.outline(|point| point.earlier.saturating_add(point.fuzz)),
            },
            Band {
                class: "earlier",
                label: "the corpus at the start",
                sides: self.last.earlier,
                path: self.outline(|point| point.earlier),
            },
        ];
        bands.into_iter().filter(|band| band.sides > 0)
    }

    fn outline(&self, sides: fn(&CoveragePoint) -> u64) -> String {
        let mut steps = self.timeline.iter().map(|point| {
            let x = WIDTH * point.seconds / self.last.seconds;
            let y = HEIGHT * (1.0 - sides(point) as f64 / self.last.total() as f64);
            format!("H{x:.1}V{y:.1}")
        });
        format!("M0 {HEIGHT}{}H{WIDTH}V{HEIGHT}Z", steps.join(""))
    }
}
