//! Explores every function of some programs, and keeps the findings that their callers bear out.
//!
//! A [`Listing`] names the entries of each [`Subject`]. A [`Scan`] runs them, or one [`Partition`]
//! of them, and gives a [`Part`]. Each entry's result depends on no other's, and is kept on disk
//! until the code that it reaches changes.

mod callers;
mod config;
mod examine;
mod graph;
mod layout;
mod listing;
mod part;
mod pool;
mod schedule;
mod store;
mod subject;

use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};

pub use config::Config;
pub use listing::{Listed, Listing, Skipped};
pub use part::{Part, Partition};
pub use schedule::{Progress, Scan};
pub use subject::Subject;

/// Each message is complete, with the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    Input(String),
    #[error("cannot write {}: {cause}; choose another folder with --out", path.display())]
    Output { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Findings(#[from] ucsan_findings::Error),
}

impl From<ucsan_explorer::Error> for Error {
    fn from(error: ucsan_explorer::Error) -> Self {
        Self::Findings(error.into())
    }
}

/// The same in every process.
fn digest(value: &impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest()
}

fn write(path: &Path, bytes: io::Result<Vec<u8>>) -> Result<(), Error> {
    let written = bytes.and_then(|bytes| ucsan_model::files::write_atomic(path, &bytes));
    written.map_err(|cause| Error::Output {
        path: path.to_owned(),
        cause,
    })
}

fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Error> {
    write(path, serde_json::to_vec(value).map_err(io::Error::other))
}
