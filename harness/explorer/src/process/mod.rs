//! The program under test as a process: confined, and served its runs through shared memory.

mod confine;
mod memory;
mod server;

pub use confine::confine;
pub(crate) use memory::{Memory, Run, RunLimits};
pub(crate) use server::{Server, Wait};
