//! A program as the fast tier runs it.

use std::path::PathBuf;

/// Two more executables of the sources that a [`Program`](crate::Program) was built from.
#[derive(Clone, Debug)]
pub struct FastProgram {
    /// Optimised, with the checkers and edge counters. It makes nearly all runs.
    pub counting: PathBuf,
    /// Logs the operands of comparisons, so that the other need not.
    pub comparing: PathBuf,
    /// The keywords and magic numbers of the code.
    pub constants: Vec<Vec<u8>>,
}
