//! What can go wrong with a seed.

use std::path::PathBuf;

use ucsan_model::stored::{LoadError, SaveError};

use crate::file::ObjectError;
use crate::solve::ConstraintError;

/// Each message is complete: it names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error("{} is not a valid seed: {source}", path.display())]
    Invalid { path: PathBuf, source: ObjectError },
    #[error(
        "the seed's source {} is gone; restore it, run from the folder that replaces {}, \
         or edit `recipe` in the seed", file.display(), folder.display()
    )]
    SourceGone { file: PathBuf, folder: PathBuf },
    #[error(
        "the program no longer defines `{0}`, the entry of this seed; \
         run the new entry for a new seed"
    )]
    EntryGone(String),
    #[error(transparent)]
    Constraint(#[from] Box<ConstraintError>),
    #[error(
        "this seed has no path to keep: it was edited off it, or it was too long to store; \
         start from the finding's own seed"
    )]
    NoPath,
    #[error("the seed is damaged: {0}")]
    DamagedPath(#[from] ucsan_solver::Error),
    #[error("the seed is damaged: a condition is not a truth value")]
    DamagedCondition,
    #[error("the solver gave up before it could decide; simplify the constraints")]
    Undecided,
}
