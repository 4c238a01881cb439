//! Why a file of the user's was refused.

use std::io;
use std::path::{Path, PathBuf};

use super::yaml::YamlError;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error(transparent)]
    Unreadable(#[from] ucsan_model::files::Error),
    #[error("{}: {source}", path.display())]
    Invalid { path: PathBuf, source: Box<Problem> },
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Yaml(#[from] YamlError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Toml(#[from] toml::de::Error),
    #[error("it is empty; start it with `entry: NAME`")]
    Empty,
    #[error("it names `{0}`, which is neither beside it nor in the working folder")]
    MissingFile(String),
    /// What a built executable carries cannot be read.
    #[error("{0}; build it again")]
    Note(#[source] serde_json::Error),
    #[error("this release reads version {known}, not {found}; update cargo-ucsan")]
    Version { known: u32, found: u32 },
    #[error("`{0}` under [accept] is no id; copy the eight digits in `error[...]`")]
    NoId(String),
    #[error("cannot read {} of `public`: {source}", path.display())]
    Public { path: PathBuf, source: io::Error },
}

impl Problem {
    pub(super) fn within(self, path: &Path) -> ConfigError {
        ConfigError::Invalid {
            path: path.into(),
            source: self.into(),
        }
    }
}
