//! The files and variables in which users say how to explore. Each ends up in a `Task`.
//!
//! A metadata file or a task file gives a [`Setup`], and `ucsan.toml` a [`Config`]. Flags and the
//! annotations of a test give [`SearchOptions`].

mod environment;
mod error;
mod metadata;
mod options;
mod project;
mod setup;
mod task_file;
mod yaml;

pub use environment::is_switched_on;
pub use error::{ConfigError, Problem};
pub use options::SearchOptions;
pub use project::Config;
pub use setup::{NoEntry, Setup};
