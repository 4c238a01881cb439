use std::io;
use std::path::{Path, PathBuf};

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
        cause: io::Error,
    },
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
        problem: String,
        install: Option<String>,
    },
    /// A program whose result is known in advance gave another one.
    #[error(
        "{sanitizer} failed its control run, so it gets no score: {problem}\n{transcript}{}",
        remedy(install)
    )]
    Control {
        sanitizer: String,
        problem: String,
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
