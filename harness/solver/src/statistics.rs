//! Which tier answered how many queries, and how long that took.

use std::time::Duration;

use strum::{IntoStaticStr, VariantArray};

use crate::answer::Answer;

/// One way of answering a query. The solver tries them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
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
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The tier's name in reports and JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The queries that ended on one tier, with all the time that they took on the way there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueryCounts {
    pub sat: u64,
    pub unsat: u64,
    pub unknown: u64,
    pub time: Duration,
}

impl QueryCounts {
    /// The number of queries, whatever their answer.
    pub fn queries(&self) -> u64 {
        self.sat + self.unsat + self.unknown
    }
}

/// A [`QueryCounts`] for each tier.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statistics([QueryCounts; Tier::ALL.len()]);

impl Statistics {
    /// The queries that ended on `tier`.
    pub fn of(&self, tier: Tier) -> QueryCounts {
        self.0[tier as usize]
    }

    pub(crate) fn record(&mut self, tier: Tier, answer: &Answer, time: Duration) {
        let counts = &mut self.0[tier as usize];
        counts.time += time;
        match answer {
            Answer::Sat(_) => counts.sat += 1,
            Answer::Unsat => counts.unsat += 1,
            Answer::Unknown => counts.unknown += 1,
        }
    }
}
