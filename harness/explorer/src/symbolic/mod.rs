//! A run's trace as the solver's expressions, and what needs those: objects for pointers, and witnesses.

pub(crate) mod path;
pub(crate) mod pointers;
pub(crate) mod runner;
pub(crate) mod witness;
