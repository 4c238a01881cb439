//! Finds what the code takes for granted where a fault breaks just that: an invariant of its own
//! fields, an assertion about its arguments, or a pointer that is never null.

mod evidence;
mod facts;
mod preconditions;
mod rules;
mod standard;
mod state;

pub(crate) use facts::Beliefs;
