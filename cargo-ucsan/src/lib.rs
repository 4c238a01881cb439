//! The command lines: arguments and printing only.

pub mod mset;
pub mod shell;
#[cfg(feature = "engine")]
pub mod ucsan;
