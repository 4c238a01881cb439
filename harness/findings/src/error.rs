//! The one error of this API, which every error of the pipeline becomes.

use std::io;
use std::path::PathBuf;

use ucsan_pipeline::Error as Stage;
use ucsan_seeds::Error as Seed;
use ucsan_triage::Error as Triage;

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

/// Takes an error of any stage by the kind of its cause, since the stages nest each other's errors.
pub(crate) fn flatten(error: impl Into<Stage>) -> Error {
    match error.into() {
        Stage::Build(error) | Stage::Triage(Triage::Build(error)) => error.into(),
        Stage::Explorer(error) | Stage::Triage(Triage::Explorer(error)) => error.into(),
        Stage::Triage(Triage::Save(error) | Triage::Seed(Seed::Save(error))) => Error::Output {
            path: error.path,
            cause: error.source,
        },
        other => Error::Input(other.to_string()),
    }
}

pub(crate) fn of_seed(error: impl Into<Seed>) -> Error {
    flatten(Triage::Seed(error.into()))
}
