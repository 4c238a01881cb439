//! The command lines: arguments and printing only.

#[cfg(feature = "engine")]
pub mod ko_clang;
pub mod mset;
pub mod shell;
#[cfg(feature = "engine")]
pub mod ucsan;
