//! Edits a seed by constraints, without running the program.

mod arithmetic;
mod error;
mod expression;
mod kinds;
mod lower;
mod lvalues;
mod nearest;
mod parse;
mod solver;
mod state;

pub use error::ConstraintError;
pub use expression::Expression;
pub use solver::SeedSolver;
