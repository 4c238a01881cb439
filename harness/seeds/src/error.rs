//! What can go wrong with a seed.

use ucsan_model::stored::{LoadError, SaveError};

/// Each message is complete: it names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error("{0}")]
    Input(String),
}
