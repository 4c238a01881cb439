//! Which tier answered how many queries, and how long that took.

use std::ops::AddAssign;
use std::time::Duration;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::answer::Answer;

/// One way of answering a query. The solver tries them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tier {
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

impl Tier {
    /// Every tier, cheapest first.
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

    /// The tier's name in reports and JSON.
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

/// The queries that ended on one tier, with all the time that they took on the way there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct QueryCounts {
    pub sat: u64,
    pub unsat: u64,
    pub unknown: u64,
    pub nanoseconds: u64,
}

impl QueryCounts {
    /// The number of queries, whatever their answer.
    pub fn queries(&self) -> u64 {
        self.sat + self.unsat + self.unknown
    }

    /// The time that they took.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds)
    }
}

impl AddAssign for QueryCounts {
    fn add_assign(&mut self, other: Self) {
        self.sat += other.sat;
        self.unsat += other.unsat;
        self.unknown += other.unknown;
        self.nanoseconds += other.nanoseconds;
    }
}

/// A [`QueryCounts`] for each tier. In JSON it is an object keyed by the tiers' names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statistics([QueryCounts; Tier::ALL.len()]);

impl Statistics {
    /// The queries that ended on `tier`.
    pub fn of(&self, tier: Tier) -> QueryCounts {
        self.0[tier as usize]
    }

    /// All queries.
    pub fn total(&self) -> QueryCounts {
        let mut total = QueryCounts::default();
        self.0.iter().for_each(|&counts| total += counts);
        total
    }

    pub(crate) fn record(&mut self, tier: Tier, answer: &Answer, time: Duration) {
        let counts = &mut self.0[tier as usize];
        counts.nanoseconds += time.as_nanos() as u64;
        match answer {
            Answer::Sat(_) => counts.sat += 1,
            Answer::Unsat => counts.unsat += 1,
            Answer::Unknown => counts.unknown += 1,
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
        let mut map = serializer.serialize_map(Some(Tier::ALL.len()))?;
        for &tier in Tier::ALL {
            map.serialize_entry(tier.name(), &self.of(tier))?;
        }
        map.end()
    }
}
