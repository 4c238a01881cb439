//! A seed is one input, saved with all that is needed to run it again.
//!
//! `file` is the stored form. [`view`] decodes an input with the program's types, for
//! [`Description`] and for triage, and `solve` edits one by constraints.

mod describe;
mod error;
mod file;
mod solve;
pub mod view;

pub use describe::{Description, describe};
pub use error::Error;
pub use file::{BoundSeed, Expected, Judgement, ObjectError, Seed};
pub use solve::{ConstraintError, Expression, SeedSolver};
