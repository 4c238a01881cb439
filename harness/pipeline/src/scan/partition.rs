//! The share of a scan that one machine does.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The `index`-th of `count` shares, from 1. An entry's share depends on its name alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Partition {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

impl Partition {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    pub(crate) fn holds(self, name: &str) -> bool {
        let hash = xxhash_rust::xxh3::xxh3_64(name.as_bytes());
        hash % u64::from(self.count) + 1 == u64::from(self.index)
    }
}

impl FromStr for Partition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .strip_prefix("hash:")
            .and_then(|rest| rest.split_once('/'));
        numbers
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()))
            .filter(|(index, count)| (1..=*count).contains(index))
            .map(|(index, count)| Self { index, count })
            .ok_or("give hash:M/N with M from 1 to N, as in hash:2/4")
    }
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "hash:{}/{}", self.index, self.count)
    }
}
