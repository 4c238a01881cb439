//! The ways to say what to explore, each of which ends in a [`Task`](ucsan_explorer::Task).
//!
//! A metadata file or a task file gives a [`Setup`]; a test's [`Annotations`] and the
//! [`SearchFlags`] of a command line then change the task that it makes. A [`Target`] holds
//! these together with what to build, and comes from [`TargetFlags`] or from a [`Suite`].

mod annotations;
mod environment;
mod flags;
mod metadata;
mod project;
mod setup;
mod suite;
mod target;
mod task_file;
mod yaml;

use std::path::{Path, PathBuf};

pub use annotations::{Annotations, Expectation, Rules};
pub use environment::is_switched_on;
pub use flags::SearchFlags;
pub use project::ProjectFlags;
pub use setup::Setup;
pub use suite::Suite;
pub use target::{Target, TargetFlags};

/// Each message is complete, with the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Read(#[from] ucsan_model::files::Error),
    #[error("{}: {problem}", path.display())]
    Invalid { path: PathBuf, problem: String },
    #[error(transparent)]
    Entry(#[from] ucsan_model::EntryError),
    #[error("name the function to start at with --entry; {0}")]
    NoEntry(String),
    #[error("{0}")]
    NoTarget(String),
    #[error(transparent)]
    Build(#[from] ucsan_build::Error),
}

impl Error {
    fn invalid(path: &Path, problem: impl ToString) -> Self {
        Self::Invalid {
            path: path.to_owned(),
            problem: problem.to_string(),
        }
    }
}
