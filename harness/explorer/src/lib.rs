//! Runs an instrumented program from one function, again and again, on inputs that the solver finds.

mod input;
mod outcome;
mod task;

use std::sync::atomic::AtomicBool;

pub use input::{Extent, Input, InputObject, Origin};
pub use outcome::{
    Access, Condition, Coverage, Ending, Event, Fault, Gap, Progress, Region, Storage, Summary,
    Timing, Verdict, Witness,
};
pub use task::{Checkers, Contract, Custom, Limits, Scope, Search, Solving, Switches, Task};
use ucsan_program::Program;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user's mistake; the text has the remedy.
    #[error("{0}")]
    Task(String),
    /// The machine refuses something; the text has the remedy.
    #[error("{0}")]
    System(String),
    #[error("{0}")]
    Internal(String),
}

/// Explores until nothing is left, the budget is spent or `cancel` is set. No process outlives the call.
pub fn explore(
    _program: &Program,
    _task: &Task,
    _cancel: &AtomicBool,
    _on_event: &(dyn Fn(Event<'_>) + Sync),
) -> Result<Summary, Error> {
    Err(Error::Internal("no search is built in".into()))
}

/// Runs the entry once on `input`.
pub fn replay(_program: &Program, _task: &Task, _input: &Input) -> Result<Witness, Error> {
    Err(Error::Internal("no search is built in".into()))
}

/// The program and arguments that run `input` under a debugger, and trap at its fault.
pub fn debug_command(
    _program: &Program,
    _task: &Task,
    _input: &Input,
    _scratch: &std::path::Path,
) -> Result<Vec<std::ffi::OsString>, Error> {
    Err(Error::Internal("no search is built in".into()))
}

/// Confines what `command` runs as explored code is.
pub fn confine(_command: &mut std::process::Command) -> Result<(), Error> {
    Err(Error::Internal("no search is built in".into()))
}
