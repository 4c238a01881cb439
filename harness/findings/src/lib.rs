//! From what a search saw to findings that a person can understand, replay and edit.
//!
//! [`Triage`] turns the explorer's summary into a [`Report`], and saves a [`Seed`] for each finding.
//! Reports merge, and render in each [`Format`].

mod error;
mod library;
mod manager;
mod merge;
mod render;
mod report;
mod reproduce;
mod rust;
mod seed;
mod solve;
mod source;
mod stored;
mod triage;
mod view;

pub use error::Error;
pub use library::Library;
pub use manager::{Event, Manager};
pub use render::{Format, Style};
pub use report::{
    Assumption, AssumptionKind, Binding, Branch, Cause, Confidence, Confirmation, Coverage, Entry,
    Finding, Node, NodeField, Place, Report, Sighting,
};
pub use reproduce::Reproducer;
pub use seed::{BoundSeed, Description, Replay, Seed};
pub use solve::{Expression, SeedSolver};
pub use triage::Triage;
pub use ucsan_build::{Builder, Recipe};
pub use ucsan_explorer::Verdict;
