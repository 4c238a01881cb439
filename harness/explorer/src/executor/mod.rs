//! Runs inputs in a confined process, which gets its plan and leaves its traces in shared memory.

mod batch;
mod confine;
pub(crate) mod convert;
mod initialisers;
mod input;
pub(crate) mod limits;
mod memory;
mod plan;
mod process;
mod server;
mod sites;
mod trace;

pub(crate) use batch::Executor;
pub use confine::confine;
pub(crate) use confine::{keyed_filter, write_filter};
pub(crate) use input::{Binding, RawInput, pointee_of};
pub(crate) use limits::RunLimits;
pub(crate) use memory::{Run, anonymous_file, map_zeros};
pub(crate) use plan::Plan;
pub(crate) use process::{Answer, Process};
pub(crate) use server::BatchEnd;
pub(crate) use sites::{is_indirect_call, is_own_branch};
pub(crate) use trace::{Damaged, InputNode, Step, Trace, until_zero};
