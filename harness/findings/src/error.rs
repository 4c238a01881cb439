//! What can go wrong with seeds and reports.

use std::io;
use std::path::{Path, PathBuf};

/// Each message is complete: it names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or an expression that the user gave cannot be used.
    #[error("{0}")]
    Input(String),
    #[error("cannot write {}: {cause}", path.display())]
    Output { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Build(#[from] ucsan_build::Error),
    #[error(transparent)]
    Explorer(#[from] ucsan_explorer::Error),
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Output {
            path: path.to_owned(),
            cause,
        }
    }
}
