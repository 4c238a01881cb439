//! Runs an instrumented program from one function, again and again, on inputs that the solver finds.

mod convert;
mod initialisers;

mod outcome;
mod path;
mod plan;
mod pointers;
mod process;
mod replay;
mod search;
mod seed;
mod shapes;
mod task;
mod trace;
mod witness;

pub use initialisers::initialisers;
pub use outcome::{
    Access, Condition, Coverage, Ending, Event, Fault, Gap, Progress, Region, Storage, Summary,
    Timing, Verdict, Witness,
};
pub use process::confine;
pub use replay::{Replayer, debug_command, replay};
pub use search::explore;
pub use shapes::{Container, has_invariants, is_optional};
pub use task::{Checkers, Contract, Custom, Limits, Scope, Search, Solving, Switches, Task};
pub use ucsan_model::{Extent, Input, InputObject, Origin};
pub use ucsan_runtime::library::primitive;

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
