//! The expression graph, and the tiers of solvers that answer questions about it.
//!
//! A [`Solver`] follows one concrete run at a time. The run's *current values* satisfy its path,
//! so an answer names only the bytes that have to change.
//!
//! A run costs less than one query to Z3, so the design keeps queries away from Z3.
//!
//! # Before the tiers
//!
//! - **Expressions** are shared and simplified as they are built, and each knows its interval and its fixed
//!   bits. The graph outlives a run, so an operation that an earlier run built costs one look-up. It is
//!   dropped between runs once it passes 32 MB.
//! - **Conditions become facts**, each saying that a term is in an exact set of values. `len - 3 > k`, a
//!   `switch`, a character-class table and `x * 2.5 < 10.0` all become sets for their input, and all
//!   conditions on one term are one set. This happens when a query first needs the path.
//! - **Changes are evaluated upwards** from the bytes that they touch. A fact joins a query only when a tier
//!   reads it or a trial breaks it, so most of a long path is never looked at.
//!
//! # Tiers
//!
//! `--stats` shows how many queries ended on each tier, with all the time that they took.
//!
//! | Tier | Finds | Refutes | How |
//! |---|---|---|---|
//! | `direct` | yes | yes | the goal is true already, or simplifies to false |
//! | `sets` | yes | yes | intersects the goal's set with the path's, and takes the nearest member |
//! | `cache` | yes | yes | an earlier refutation whose facts this path has too; an earlier model; an earlier timeout |
//! | `ranges` | | yes | intervals and known bits, from the path's facts up to the goal |
//! | `invert` | yes | by ranges | inverts a broken fact's operators down to an input, then mends what that broke |
//! | `order` | yes | yes | linear inequalities with exact wrap-around, by Fourier-Motzkin elimination |
//! | `search` | yes | by ranges | `invert` with random choices, which also serves floating-point arithmetic |
//! | `bits` | yes | yes | a circuit for the `batsat` SAT solver, which tries the current values first |
//! | `z3` | yes | yes | one incremental Z3 solver, started when first needed |
//!
//! `--solver fast` leaves out `z3`, and `--solver z3` leaves out everything but `direct` and `z3`.
//!
//! A *concretisation* is a condition that fixes an expression at its value in this run, such as the length of
//! a `memcpy`. A query may keep these or drop them, and the solver says whether one had a part in an `Unsat`.
//!
//! Models stay near the current values: a number moves to the nearest value that does, and turns negative
//! only if it must. Changes that a model turns out not to need are taken back.
//!
//! # Limits
//!
//! - Ranges, sets and orders describe values of up to 64 bits. Wider ones go to `search`, `bits` and `z3`.
//! - `bits` gives up at 400,000 gates, and `z3` at 100,000 terms or a depth of 2,000.
//! - The timeout is wall time. A goal that ran out of it is `Unknown` at once on paths with the same facts.
//! - Z3 does not model the bits of a NaN, so a query that depends on them may be `Unknown`.
//!
//! # Testing and measuring
//!
//! ```sh
//! cargo test -p ucsan-solver
//! UCSAN_SOLVER_CASES=100 cargo test -p ucsan-solver --lib   # a hundred times as many random programs
//! cargo bench -p ucsan-solver                               # each tier, and whole explorations
//! ```
//!
//! The property tests put random programs to each tier on its own. Every model is run on the unsimplified
//! program, and refutations are compared with the other tiers and with Z3.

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
