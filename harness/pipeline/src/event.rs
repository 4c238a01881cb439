//! What the pipeline has to say while it works. It prints nothing itself.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use ucsan_model::{DebugInfoError, Finding, Report, files};

pub enum Event<'a> {
    Entered(Stage),
    Compiled(ucsan_build::Progress<'a>),
    /// About ten times a second while a single entry is explored.
    Searching(ucsan_explorer::Progress),
    /// A fault of a single entry, whose seed is saved. The report has it minimised and graded.
    Found(&'a Finding),
    /// One entry of a scan is done.
    Scanned {
        report: &'a Report,
        /// Whether an earlier scan's result still holds.
        cached: bool,
        done: usize,
        total: usize,
        /// What remains of a limit on the whole scan.
        left: Option<Duration>,
    },
    Warning(Warning<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Building,
    Learning,
    Exploring,
    Examining,
    Scanning,
}

/// Something that the work goes on without.
#[derive(Debug)]
pub enum Warning<'a> {
    /// What the build of a project left out.
    Capture(&'a str),
    /// One that the process of an entry had.
    Relayed(&'a str),
    FileLeftOut(&'a ucsan_build::Error),
    ConfigIgnored(&'a dyn std::error::Error),
    UnusedContracts {
        function: &'a str,
    },
    UnreadHeader(&'a files::Error),
    /// A function has contracts that only programs of public calls keep, and is not public.
    PrivateContracts {
        function: &'a str,
    },
    /// No header was found, and the sources are too many to stand in for one.
    NoHeaders,
    UnparsedHeaders {
        /// Whether the user or the build has named it, and it was not guessed.
        is_named: bool,
        header: &'a Path,
        error: &'a str,
        /// The other headers that do not parse, each with its error.
        others: &'a [(PathBuf, String)],
    },
    /// Nobody has named the public headers, and these are taken for them.
    GuessedHeaders(&'a [PathBuf]),
    /// A library cannot be called through its public API.
    NoPrograms(&'a dyn std::error::Error),
    UnsafeBehindFeatures(&'a ucsan_model::driver::Driver),
    DebugInfo(&'a DebugInfoError),
    Corpus(&'a ucsan_explorer::CorpusError),
    /// The fast tier could not be built or started.
    NoFastTier(&'a dyn std::error::Error),
}

impl fmt::Display for Warning<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Capture(text) | Self::Relayed(text) => f.write_str(text),
            Self::FileLeftOut(error) => write!(f, "a file is left out: {error}"),
            Self::ConfigIgnored(error) => write!(f, "the configuration is ignored: {error}"),
            Self::UnusedContracts { function } => {
                write!(
                    f,
                    "there are contracts for `{function}`, which is no function here"
                )
            }
            Self::UnreadHeader(error) => {
                write!(
                    f,
                    "{error}; the functions that it declares may be graded as internal"
                )
            }
            Self::PrivateContracts { function } => write!(
                f,
                "no program calls `{function}`, so of its contracts only `buffers`, `ranges` and `strings` count"
            ),
            Self::NoHeaders => f.write_str(
                "no public header was found, so no sequence of calls is tried; name one with --public",
            ),
            Self::UnparsedHeaders {
                header,
                error,
                others,
                ..
            } => {
                write!(
                    f,
                    "the public header {} does not parse, so its functions are not called: {error}; \
                     give the flags that it needs after `--`, or name the header that includes it",
                    header.display()
                )?;
                if !others.is_empty() {
                    let names = others.iter().flat_map(|(path, _)| path.file_name());
                    let names = names.map(|name| name.display()).format(", ");
                    write!(f, ". Nor do these parse: {names}")?;
                }
                Ok(())
            }
            Self::GuessedHeaders(headers) => write!(
                f,
                "the public headers are taken to be {}; name them with --public",
                headers.iter().map(|header| header.display()).format(", ")
            ),
            Self::NoPrograms(error) => write!(f, "the public API cannot be called: {error}"),
            Self::UnsafeBehindFeatures(driver) => write!(
                f,
                "`{}` has more unsafe code behind features that are off: {}",
                driver.name,
                driver.unsafe_features.iter().format(", ")
            ),
            Self::DebugInfo(error) => error.fmt(f),
            Self::Corpus(error) => error.fmt(f),
            Self::NoFastTier(error) => write!(f, "inputs cannot be mutated: {error}"),
        }
    }
}
