//! Why a module could not be instrumented.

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
