//! How a command ends.

use std::fmt::Display;

/// The exit codes. Scripts rely on these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Clean = 0,
    /// Findings, or an expectation that failed.
    Findings = 1,
    /// Bad arguments or configuration, a missing tool, or nothing selected.
    Usage = 2,
    /// The user's code did not build.
    Build = 3,
    /// Something could not be searched, and `--deny-incomplete` is given.
    Incomplete = 4,
    /// A fault of ours.
    Internal = 70,
    Interrupted = 130,
}

/// Why a command could not do its job.
#[derive(Debug)]
pub struct Failure {
    pub status: Status,
    /// The cause and the remedy.
    pub message: String,
}

impl Failure {
    pub fn new(status: Status, message: impl Display) -> Self {
        let message = message.to_string();
        Self { status, message }
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(Status::Usage, message)
    }
}
