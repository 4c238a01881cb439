//! From a fault to a finding that can be believed.
//!
//! [`Triage`] minimises a fault's input, finds the conditions that it needs, describes and grades it,
//! saves its seed, confirms it with a [`Reproducer`], and joins the faults that share a root cause.
//! Every grade is decided in this crate.

pub mod calls;
mod causes;
mod codebase;
mod describe;
mod entry;
mod error;
mod fault;
mod grade;
mod identity;
mod invented;
mod minimise;
mod replay;
mod reproduce;
mod rerun;
mod scale;
mod shortlist;
mod triage;

pub use codebase::Codebase;
pub use error::Error;
pub use replay::{Replay, replay, reproducer};
pub use reproduce::{Reproducer, confirm_rust};
pub use scale::{Grading, allows};
pub use shortlist::{Batch, Candidate, Shortlist};
pub use triage::{DEFAULT_EFFORT, Triage};
