//! Why the pipeline could not do what was asked.

use std::io;
use std::path::PathBuf;

use ucsan_model::stored::SaveError;

use crate::config::{ConfigError, NoEntry};
use crate::scan::merge_error::MergeError;

/// Each message is complete, with the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    NoEntry(#[from] NoEntry),
    #[error("name what to explore, as in `cargo ucsan run parser.c --entry parse`")]
    NoTarget,
    #[error("{}: give one task file at a time", .0.display())]
    SecondTaskFile(PathBuf),
    #[error("the selected packages have no code to explore")]
    NoCodeToRun,
    #[error("there is nothing to scan: no selected package has Rust, C or C++ to run")]
    NoCodeToScan,
    #[error("there is no function to start at; give the files that define some")]
    NoFunction,
    #[error("no function is selected; `cargo ucsan list` without --filter shows them all")]
    NoneSelected,
    #[error(
        "no function could be started, so unsafe code such as that at {file}:{line} is unchecked; \
         `cargo ucsan list` says why"
    )]
    NothingStarted { file: String, line: u32 },
    #[error("a contract is about one function; declare it under [contracts.NAME] in ucsan.toml")]
    ContractInScan,
    #[error("in the contracts of `{function}`: {source}")]
    Contract {
        function: String,
        source: ucsan_drivers::c::contracts::StatedError,
    },
    #[error(
        "no public function of C or C++ can be called; name the library's headers with --public"
    )]
    NoLibrary,
    #[error("cannot read the public header {}: {source}", path.display())]
    Public { path: PathBuf, source: io::Error },
    #[error("{}: it is built already; name its sources", .0.display())]
    BuiltAlready(PathBuf),
    #[error("{}: it is one of the inputs; give -o another name", .0.display())]
    OutputIsInput(PathBuf),
    #[error("{}: cannot write it: {source}", path.display())]
    Export { path: PathBuf, source: io::Error },
    #[error("cannot start a process: {0}; lower -j")]
    Fork(#[source] io::Error),
    /// The process that examined one entry met an error that every other would meet too.
    #[error("{message}")]
    Relayed { message: String },
    #[error(transparent)]
    Merge(#[from] MergeError),
    #[error("{0}; choose another folder with --out")]
    Save(#[from] SaveError),
    #[error(transparent)]
    Build(#[from] ucsan_build::Error),
    #[error(transparent)]
    Explorer(#[from] ucsan_explorer::Error),
    #[error(transparent)]
    Triage(#[from] ucsan_triage::Error),
}
