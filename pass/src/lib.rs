//! LLVM IR in, an instrumented object file out. Knows no files or processes.

/// The major version of the LLVM that the pass is built on. It reads older bitcode too.
pub const LLVM_VERSION: u32 = 22;

/// What the instrumented code is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Any function can be the entry, and input is traced.
    Explore,
    /// A whole program with the checkers alone.
    Check {
        /// Also look for uses of uninitialised memory.
        uninitialised: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub purpose: Purpose,
    /// Tells this unit from all others in a program. Only the low 40 bits count.
    pub unit_id: u64,
    /// The unit is one of the runtime's library models.
    pub is_model: bool,
    /// How hard to optimise after instrumenting, as in `-O0` to `-O3`.
    pub optimisation: u8,
    /// Confine a pointer derived from an array field to that field.
    pub field_bounds: bool,
}

pub struct Instrumented {
    /// A relocatable ELF object.
    pub object: Vec<u8>,
    pub unit: ucsan_program::Unit,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the LLVM IR: {0}")]
    Unreadable(String),
    #[error("the code is for {0}; only x86-64 Linux is supported, so compile it for that")]
    Target(String),
    #[error("LLVM cannot compile the code: {0}")]
    Backend(String),
    #[error("instrumenting failed: {0}")]
    Internal(String),
}

/// Instruments one module, given as bitcode or as text.
///
/// LLVM ends the process on some malformed input, so call this in a process that can be spared.
pub fn instrument(_ir: &[u8], _options: &Options) -> Result<Instrumented, Error> {
    Err(Error::Internal("no instrumentation is built in".into()))
}
