//! Measures which memory bugs a sanitizer catches.
//!
//! [`generate`] or [`folder`] gives [`Case`]s. An [`Evaluator`] builds and runs them as a
//! [`Config`] says, which gives a [`Measurement`]. [`report`] renders measurements, and
//! [`Expectations`] compares them with stored verdicts.

mod case;
mod config;
mod error;
mod evaluate;
mod expect;
pub mod folder;
pub mod generate;
mod measurement;
pub mod report;

pub use case::{Bug, Case, Program, Suite};
pub use config::Config;
pub use error::{Absence, ControlFault, Error};
pub use evaluate::{Binaries, Evaluator, Settings, Side};
pub use expect::Expectations;
pub use measurement::{CaseResult, Ending, Measurement, ProgramResult, Spread, Verdict};
