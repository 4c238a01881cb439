//! Which rung answered how many queries, and how long that took.

use std::ops::AddAssign;
use std::time::Duration;

use serde::ser::{Serialize, SerializeMap, Serializer};

/// One way of answering a query. The ladder tries them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rung {
    /// The simplifier, or the ranges that the path has already fixed.
    Direct,
    /// Exact sets of values for single bytes.
    Bytes,
    /// An earlier answer to the same query.
    Cache,
    /// Orders and linear inequalities between numbers.
    Order,
    /// Inverting operators, from a false condition down to an input.
    Invert,
    /// Propagating intervals and known bits, with backtracking.
    Search,
    /// The SMT solver.
    Z3,
}

impl Rung {
    /// Every rung, cheapest first.
    pub const ALL: &[Self] = &[
        Self::Direct,
        Self::Bytes,
        Self::Cache,
        Self::Order,
        Self::Invert,
        Self::Search,
        Self::Z3,
    ];

    /// The rung's name in reports and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Direct => "direct",
            Self::Bytes => "bytes",
            Self::Cache => "cache",
            Self::Order => "order",
            Self::Invert => "invert",
            Self::Search => "search",
            Self::Z3 => "z3",
        }
    }
}

/// The queries that ended on one rung, with all the time that they took on the way there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Tally {
    pub sat: u64,
    pub unsat: u64,
    pub unknown: u64,
    pub nanoseconds: u64,
}

impl Tally {
    /// The number of queries, whatever their answer.
    pub fn queries(&self) -> u64 {
        self.sat + self.unsat + self.unknown
    }

    /// The time that they took.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds)
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.sat += other.sat;
        self.unsat += other.unsat;
        self.unknown += other.unknown;
        self.nanoseconds += other.nanoseconds;
    }
}

/// A [`Tally`] for each rung. In JSON it is an object keyed by the rungs' names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statistics([Tally; Rung::ALL.len()]);

impl Statistics {
    /// The queries that ended on `rung`.
    pub fn of(&self, rung: Rung) -> Tally {
        self.0[rung as usize]
    }

    /// All queries.
    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.0.iter().for_each(|&tally| total += tally);
        total
    }

    pub(crate) fn record(&mut self, rung: Rung, answer: &crate::Answer, time: Duration) {
        let tally = &mut self.0[rung as usize];
        tally.nanoseconds += time.as_nanos() as u64;
        match answer {
            crate::Answer::Sat(_) => tally.sat += 1,
            crate::Answer::Unsat => tally.unsat += 1,
            crate::Answer::Unknown => tally.unknown += 1,
        }
    }
}

impl AddAssign for Statistics {
    fn add_assign(&mut self, other: Self) {
        for (mine, theirs) in self.0.iter_mut().zip(other.0) {
            *mine += theirs;
        }
    }
}

impl Serialize for Statistics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(Rung::ALL.len()))?;
        for &rung in Rung::ALL {
            map.serialize_entry(rung.name(), &self.of(rung))?;
        }
        map.end()
    }
}
