//! The one error of this API, which every error of the pipeline becomes.

use std::io;
use std::path::PathBuf;

use ucsan_model::stored::SaveError;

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

pub(crate) fn save_error(error: SaveError) -> Error {
    Error::Output {
        path: error.path,
        cause: error.source,
    }
}

pub(crate) fn seed_error(error: ucsan_seeds::Error) -> Error {
    match error {
        ucsan_seeds::Error::Save(error) => save_error(error),
        other => Error::Input(other.to_string()),
    }
}

pub(crate) fn triage_error(error: ucsan_triage::Error) -> Error {
    match error {
        ucsan_triage::Error::Seed(error) => seed_error(error),
        ucsan_triage::Error::Save(error) => save_error(error),
        ucsan_triage::Error::Build(error) => error.into(),
        ucsan_triage::Error::Explorer(error) => error.into(),
        other => Error::Input(other.to_string()),
    }
}

pub(crate) fn pipeline_error(error: ucsan_pipeline::Error) -> Error {
    match error {
        ucsan_pipeline::Error::Triage(error) => triage_error(error),
        ucsan_pipeline::Error::Build(error) => error.into(),
        ucsan_pipeline::Error::Explorer(error) => error.into(),
        other => Error::Input(other.to_string()),
    }
}
