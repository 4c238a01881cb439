//! The expression graph, and the ladder of solvers that answers questions about it.
//!
//! A [`Solver`] follows one concrete run at a time. The run's *current values* satisfy its path,
//! so an answer names only the bytes that have to change.

mod bits;
mod cache;
mod domain;
mod facts;
mod formula;
mod graph;
mod ladder;
mod order;
mod path;
#[cfg(test)]
mod properties;
mod query;
mod refine;
mod search;
mod smt;
mod solver;
mod statistics;

pub use formula::{Error, Formula, Term};
pub use graph::{Byte, Expr};
pub use solver::{Answer, Mode, Pins, Solver};
pub use statistics::{Rung, Statistics, Tally};
