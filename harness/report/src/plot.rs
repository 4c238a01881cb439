//! Coverage over time as SVG: one band for each finder of inputs, stacked.

use askama::Template;
use itertools::Itertools;
use ucsan_model::{CoveragePoint, Entry};

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 160.0;

#[derive(Template)]
#[template(path = "plot.html")]
pub(crate) struct Plot<'a> {
    entry: &'a Entry,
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
    /// It is none for a search that covered nothing, or that was over within a moment.
    pub fn new(entry: &'a Entry) -> Option<Self> {
        let search = entry.search.as_ref()?;
        let mut last = *search.timeline.last()?;
        last.seconds = last.seconds.max(entry.seconds).max(0.001);
        (last.total() > 0 && (search.fast_runs > 0 || entry.seconds >= 1.0)).then_some(Self {
            entry,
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
                label: "the fast tier",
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
