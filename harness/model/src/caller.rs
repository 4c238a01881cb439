//! Source text of ours that is built into a C or C++ program, in order to call its public API.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The entry of a driver. It takes an encoded program of calls, as a harness takes its data.
pub const PROGRAM_ENTRY: &str = "ucsan_run_program";
/// The folder of the build cache in which such texts become files.
pub const CALLER_FOLDER: &str = "ucsan-callers";

/// A driver, which can make any calls, or a reproducer, which makes those of one finding.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Caller {
    pub text: String,
    pub cpp: bool,
    /// The source file whose flags compile it.
    pub like: PathBuf,
    /// Whether it includes that file, which is then not compiled by itself.
    pub includes_it: bool,
    /// Where the headers that it names are.
    pub folders: Vec<PathBuf>,
}

impl Caller {
    /// What it needs besides the flags of [`Self::like`].
    pub fn flags(&self) -> Vec<String> {
        let folder = |folder: &PathBuf| format!("-I{}", folder.display());
        self.folders.iter().map(folder).collect()
    }

    pub fn extension(&self) -> &'static str {
        if self.cpp { "cpp" } else { "c" }
    }
}
