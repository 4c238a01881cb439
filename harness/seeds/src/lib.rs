//! A seed is one input, saved with all that is needed to run it again.
//!
//! `file` is the stored form. [`view`] decodes an input with the program's types, for
//! [`Description`] and for triage, and `solve` edits one by constraints.

mod bound;
mod describe;
mod error;
mod file;
mod solve;
pub mod view;

pub use bound::BoundSeed;
pub use describe::{Description, describe};
pub use error::Error;
pub use file::{Expected, Seed};
pub use solve::{Expression, SeedSolver};
