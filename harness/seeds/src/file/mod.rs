//! The seed file. `docs/seeds.md` has the format.

mod names;
pub(crate) mod objects;
mod relocate;
mod seed;

pub(crate) use objects::OFFSET_LIMIT;
pub use seed::{Expected, Seed};
