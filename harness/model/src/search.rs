//! What a report says of the engines that searched one entry.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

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
        self.earlier + self.fuzz + self.concolic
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
