//! Why a seed could not be run or saved, or a reproducer not be written.

use std::path::PathBuf;

/// Each message is complete: it names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a reproducer is written for C and C++ only, and {file} is Rust")]
    RustWithoutDriver { file: String },
    #[error("a reproducer needs the source file {file}, which is not there")]
    NoSource { file: String },
    #[error("C cannot include a file named {0:?}; move it to a plainer path")]
    NotIncludable(PathBuf),
    #[error("{} is a source of the program; choose another name", .0.display())]
    ReplacesSource(PathBuf),
    #[error("cannot make a temporary folder: {0}; set TMPDIR")]
    NoScratch(#[source] std::io::Error),
    #[error(transparent)]
    Seed(#[from] ucsan_seeds::Error),
    #[error(transparent)]
    Save(#[from] ucsan_model::stored::SaveError),
    #[error(transparent)]
    Build(#[from] ucsan_build::Error),
    #[error(transparent)]
    Explorer(#[from] ucsan_explorer::Error),
}
