//! Says what happened in a fault, to what, on which input, and why.

mod condition;
mod fault;
mod finding;
mod input;
pub(crate) mod rust;

pub(crate) use fault::in_buffer;
pub(crate) use finding::{describe, describe_fault};
