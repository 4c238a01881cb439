//! What a query comes to.

use crate::graph::Byte;

/// The answer to a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The bytes that must change, in order, with their new values. This has been evaluated.
    Sat(Vec<(Byte, u8)>),
    /// It is proved that no values will do.
    Unsat,
    /// The time or the tiers ran out.
    Unknown,
}

impl Answer {
    /// The changes, if any values will do.
    pub fn changes(self) -> Option<Vec<(Byte, u8)>> {
        match self {
            Self::Sat(changes) => Some(changes),
            Self::Unsat | Self::Unknown => None,
        }
    }
}
