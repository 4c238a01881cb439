//! What a report says of the engines that searched one entry.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What the engines did in one search.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SearchRecord {
    /// How many of the runs were the fast tier's.
    pub fast_runs: u64,
    /// The number of inputs in the corpus at the end.
    pub corpus: u64,
    pub set_aside: SetAside,
    pub timeline: Vec<CoveragePoint>,
}

/// Where an input came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finder {
    /// It was in the corpus when the search began.
    Earlier,
    Fuzz,
    Concolic,
}

/// The sides of branches that had been taken at one time, by the finder of the first input for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CoveragePoint {
    pub seconds: f64,
    pub earlier: u64,
    pub fuzz: u64,
    pub concolic: u64,
}

impl CoveragePoint {
    pub fn by(&mut self, finder: Finder) -> &mut u64 {
        match finder {
            Finder::Earlier => &mut self.earlier,
            Finder::Fuzz => &mut self.fuzz,
            Finder::Concolic => &mut self.concolic,
        }
    }

    pub fn total(&self) -> u64 {
        (self.earlier.saturating_add(self.fuzz)).saturating_add(self.concolic)
    }
}

/// The inputs that the fast tier did not go on with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SetAside {
    pub hangs: u64,
    pub out_of_memory: u64,
    /// It holds the first few of each kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
}

/// A time as reports give it: in seconds, to the millisecond.
pub fn in_seconds(time: Duration) -> f64 {
    time.as_millis() as f64 / 1000.0
}
