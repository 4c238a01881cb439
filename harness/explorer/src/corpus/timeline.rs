//! How coverage has grown over time.

use std::time::Duration;

use ucsan_model::{CoveragePoint, Finder, in_seconds};

/// A point takes in what follows it for this part of its own age, so a day has a few hundred.
const RESOLUTION: f64 = 0.03;
const FINEST_SECONDS: f64 = 0.01;

#[derive(Default)]
pub(crate) struct Timeline {
    points: Vec<CoveragePoint>,
    /// When the last point stops taking in further sides, in seconds.
    closes: f64,
}

impl Timeline {
    pub fn add(&mut self, elapsed: Duration, finder: Finder, sides: u64) {
        let seconds = in_seconds(elapsed);
        let mut point = self.latest();
        point.seconds = seconds.max(point.seconds);
        *point.by(finder) += sides;
        if seconds < self.closes {
            self.points.pop();
        } else {
            self.closes = seconds + (seconds * RESOLUTION).max(FINEST_SECONDS);
        }
        self.points.push(point);
    }

    pub fn latest(&self) -> CoveragePoint {
        self.points.last().copied().unwrap_or_default()
    }

    pub fn into_points(self) -> Vec<CoveragePoint> {
        self.points
    }
}
