//! The stable Rust API of cargo-ucsan. `docs/stability.md` lists what it promises.
//!
//! A [`Manager`] explores one function and gives a [`Report`]. Each [`Finding`] has a [`Seed`], which
//! can be replayed, turned into a [`Reproducer`], or edited with a [`SeedSolver`].
//! These types wrap those of the crates that do the work, so that those are free to change.

mod error;
mod manager;
mod mirror;
mod report;
mod seed;
mod solver;

pub use error::Error;
pub use manager::{Event, Manager};
pub use report::{
    Assumption, AssumptionKind, Binding, Branch, Cause, Confirmation, Entry, Finding, Node,
    NodeField, Place, Report, Sighting,
};
pub use seed::{BoundSeed, Replay, Reproducer, Seed};
pub use solver::{Expression, SeedSolver};
pub use ucsan_build::{Builder, Recipe};
pub use ucsan_model::{Confidence, Coverage, Program, Verdict};
pub use ucsan_report::{Format, Style};
pub use ucsan_seeds::Description;
