use std::io;
use std::path::{Path, PathBuf};

use crate::measurement::Ending;

/// Why there is no measurement. Each message is complete, with its cause and its remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Text(#[from] ucsan_model::files::Error),
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        #[source]
        cause: io::Error,
    },
    #[error("cannot start threads: {0}; ask for fewer with --jobs")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    /// A configuration or a file of expected verdicts is malformed.
    #[error("{}:{line}: {problem}", path.display())]
    Malformed {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    #[error(
        "there is no sanitizer or file named `{name}`; give the path of an XML file, or one of: {known}"
    )]
    UnknownSanitizer { name: String, known: String },
    /// Something that the configuration names is not installed.
    #[error("{sanitizer} cannot run here: {problem}{}", remedy(install))]
    Missing {
        sanitizer: String,
        problem: Absence,
        install: Option<String>,
    },
    /// A program whose result is known in advance gave another one.
    #[error(
        "{sanitizer} failed its control run, so it gets no score: {problem}\n{transcript}{}",
        remedy(install)
    )]
    Control {
        sanitizer: String,
        problem: ControlFault,
        transcript: String,
        install: Option<String>,
    },
    #[error("{} is not empty; add --clean-test-cases to replace the test cases in it, or choose another --test-case-dir", .0.display())]
    FolderInUse(PathBuf),
    #[error("{} holds no test cases; add --generate to write them", .0.display())]
    NoCases(PathBuf),
    #[error("{} holds no prebuilt binaries; make them with --compile or --keep-binaries", .0.display())]
    NoBinaries(PathBuf),
    #[error("another command is using {}; wait for it, or choose another --test-case-dir", .0.display())]
    BinariesInUse(PathBuf),
    #[error("interrupted")]
    Interrupted,
}

/// What a sanitizer needs and this machine lacks.
#[derive(Debug, thiserror::Error)]
pub enum Absence {
    #[error("`{0}` was not found")]
    Program(PathBuf),
    #[error("`{0}`, named in LD_PRELOAD, was not found")]
    Preload(PathBuf),
    #[error("--cc names `{0}`, which was not found")]
    ChosenClang(PathBuf),
    #[error("there is no clang or clang-N on the PATH; install one, or name it with --cc")]
    Clang,
    #[error("{0} holds none of its binaries; make them with --compile")]
    Binaries(PathBuf),
}

/// What went wrong in a control run.
#[derive(Debug, thiserror::Error)]
pub enum ControlFault {
    #[error("a small program did not build")]
    Unbuilt,
    #[error("a library in LD_PRELOAD was not loaded")]
    NotPreloaded,
    #[error(
        "the run gave exit {0}, which the program never does; the wrapper must pass exit values on"
    )]
    ExitValueHidden(i32),
    #[error("a program with no bug ended with {ending}, not exit {expected}")]
    Stopped { ending: Ending, expected: i32 },
}

/// What is wrong with a text, and on which line.
pub(crate) struct Fault(pub(crate) usize, pub(crate) String);

impl Fault {
    pub(crate) fn in_file(self, path: &Path) -> Error {
        let Self(line, problem) = self;
        Error::Malformed {
            path: path.to_owned(),
            line,
            problem,
        }
    }
}

fn remedy(install: &Option<String>) -> String {
    install
        .as_ref()
        .map_or_else(String::new, |how| format!("\nTo install it: {how}"))
}

impl Error {
    /// For `map_err`: "cannot `action` `path`".
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io {
            action,
            path: path.to_owned(),
            cause,
        }
    }
}
