//! Says what happened in a fault, to what, on which input, and why.

mod condition;
mod fault;
mod finding;
mod input;
mod rust;

pub(crate) use finding::describe;
