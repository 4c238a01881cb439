//! Which rung answered how many queries, and how long that took.

use std::ops::AddAssign;
use std::time::Duration;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::answer::Answer;

/// One way of answering a query. The solver tries them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rung {
    /// The goal is false whatever the input, or true already.
    Direct,
    /// The exact set of values that the path allows a byte, a word or another term.
    Sets,
    /// An earlier answer for the same goal.
    Cache,
    /// Intervals and known bits.
    Ranges,
    /// Inverting operators, from a false condition down to an input.
    Invert,
    /// Orders and linear inequalities between numbers.
    Order,
    /// Inversion with random choices.
    Search,
    /// A SAT solver on the bits.
    Bits,
    /// The SMT solver.
    Z3,
}

impl Rung {
    /// Every rung, cheapest first.
    pub const ALL: &[Self] = &[
        Self::Direct,
        Self::Sets,
        Self::Cache,
        Self::Ranges,
        Self::Invert,
        Self::Order,
        Self::Search,
        Self::Bits,
        Self::Z3,
    ];

    /// The rung's name in reports and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Direct => "direct",
            Self::Sets => "sets",
            Self::Cache => "cache",
            Self::Ranges => "ranges",
            Self::Invert => "invert",
            Self::Order => "order",
            Self::Search => "search",
            Self::Bits => "bits",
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

    pub(crate) fn record(&mut self, rung: Rung, answer: &Answer, time: Duration) {
        let tally = &mut self.0[rung as usize];
        tally.nanoseconds += time.as_nanos() as u64;
        match answer {
            Answer::Sat(_) => tally.sat += 1,
            Answer::Unsat => tally.unsat += 1,
            Answer::Unknown => tally.unknown += 1,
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
