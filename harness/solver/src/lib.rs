//! The expression graph, and the tiers of solvers that answer questions about it.
//!
//! A [`Solver`] follows one concrete run at a time. The run's *current values* satisfy its path,
//! so an answer names only the bytes that have to change.

mod answer;
mod bits;
mod cache;
mod domain;
mod facts;
mod formula;
mod graph;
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
mod strategy;

pub use answer::Answer;
pub use formula::{Error, Formula, Term};
pub use graph::{Byte, Expr};
pub use solver::{Concretisations, Solver, TableId};
pub use statistics::{QueryCounts, Statistics, Tier};
pub use strategy::Mode;
