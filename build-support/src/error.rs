//! Why a build failed.

use std::io;
use std::path::{Path, PathBuf};

/// Each message is complete: it names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A tool or a system library is absent or unfit.
    #[error("{0}")]
    Tool(String),
    /// A file that the user named cannot be used.
    #[error("{0}")]
    Input(String),
    /// The compiler or the pass refused the user's code.
    #[error("{} does not compile\n{output}", file.display())]
    Compile { file: PathBuf, output: String },
    #[error("the program does not link\n{0}")]
    Link(String),
    #[error("cannot write {}: {cause}; choose another folder with --out", path.display())]
    Output { path: PathBuf, cause: io::Error },
    #[error("interrupted")]
    Cancelled,
    /// A fault of ours.
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Input(format!("cannot read {}: {cause}", path.display()))
    }

    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Output {
            path: path.to_owned(),
            cause,
        }
    }
}
