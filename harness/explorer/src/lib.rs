//! Runs an instrumented program from one function, again and again, to find its faults.
//!
//! | Module | Job |
//! |---|---|
//! | `target` | checks a [`Task`] against a program, and prepares all that does not change from run to run |
//! | `executor` | runs inputs in a confined process |
//! | `corpus` | keeps the coverage, the inputs that reached it, and the witnesses of faults |
//! | `campaign` | is what the engines of one search share: target, corpus, statistics and budget |
//! | `concolic` | is the engine that asks the solver for inputs which leave known paths |
//! | `fuzz` | is the fast tier, which mutates inputs in their `flat` form |
//! | `inspect` | runs what the fast tier found in the exploring build, for coverage and witnesses |
//! | `worker`, `schedule` | give each thread's time to one engine or the other |
//! | `symbolic` | turns a run's trace into the solver's expressions |
//! | `shapes`, `types` | work out what lies behind each input pointer |
//!
//! To learn why a branch was missed, set `UCSAN_LOG=ucsan_explorer=debug` and look for its file and
//! line. The level `trace` adds each step and job that had to wait.

mod campaign;
mod clock;
mod concolic;
mod corpus;
mod error;
mod executor;
mod explore;
mod flat;
mod fuzz;
mod gap;
mod inspect;
mod outcome;
mod replay;
mod schedule;
mod shapes;
mod statistics;
mod symbolic;
mod target;
mod task;
mod types;
mod worker;

pub use campaign::Resources;
pub use corpus::{CorpusError, CorpusFolder};
pub use error::{
    ContractError, DictionaryError, Error, InputError, InternalError, PathError, SystemError,
    TaskError,
};
pub use executor::confine;
pub use explore::explore;
pub use fuzz::{Edit, FastFault, Grammar};
pub use gap::{Gap, Reason};
pub use outcome::{
    Access, Condition, Coverage, Ending, Event, Fault, Progress, Region, Storage, Summary, Timing,
    Witness,
};
pub use replay::{Replayer, debug_command, replay};
pub use target::{check, is_worth_fuzzing};
pub use task::{
    Checkers, Contract, Custom, Engine, Heuristics, Limits, Scope, Search, Solving, Switches, Task,
};
pub use types::{Container, Variant, has_invariants, is_optional, node_element, optional_value};
pub use ucsan_model::HARNESS;
pub use ucsan_model::Verdict;
pub use ucsan_runtime::library::primitive;
