//! The seed file. `docs/seeds.md` has the format.

mod bound;
mod names;
mod objects;
mod relocate;
mod seed;

pub use bound::BoundSeed;
pub(crate) use objects::OFFSET_LIMIT;
pub use objects::ObjectError;
pub use seed::{Expected, Seed};
