//! The executable's file, and the record of what could not be read from it.

use std::fs::File;
use std::mem::discriminant;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use object::{Endianness, ReadCache};

pub(crate) type Elf<'a> = object::read::elf::ElfFile64<'a, Endianness, &'a ReadCache<File>>;

/// Some of an executable's debug information is unreadable, so the types that it gives are missing.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "cannot read the debug information of {}: {cause}; some types are unknown, so build it again, \
     with no flag that compresses or rewrites debug sections",
    executable.display()
)]
#[non_exhaustive]
pub struct DebugInfoError {
    pub executable: PathBuf,
    #[source]
    pub cause: DebugInfoCause,
}

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DebugInfoCause {
    #[error(transparent)]
    Io(#[from] Arc<std::io::Error>),
    #[error("the file is damaged ({0})")]
    Elf(#[from] object::Error),
    #[error("its DWARF is malformed ({0})")]
    Dwarf(#[from] gimli::Error),
}

/// Types are read lazily and deep inside a search, which can go on without them. So a failed read
/// gives `None` and leaves its error here, for the command to report.
#[derive(Debug)]
pub(crate) struct Executable {
    pub path: PathBuf,
    /// Only the first of each kind of cause is kept, since one flaw fails many reads.
    problems: Mutex<Vec<DebugInfoError>>,
}

impl Executable {
    pub fn new(path: PathBuf) -> Self {
        let problems = Mutex::default();
        Self { path, problems }
    }

    /// Opens the file for `read`, and records the error if either fails.
    pub fn with_elf<T>(&self, read: impl FnOnce(&Elf<'_>) -> object::Result<T>) -> Option<T> {
        let file = ReadCache::new(self.record(File::open(&self.path).map_err(Arc::new))?);
        self.record(Elf::parse(&file).and_then(|elf| read(&elf)))
    }

    /// Like `Result::ok`, but keeps the error.
    pub fn record<T>(&self, result: Result<T, impl Into<DebugInfoCause>>) -> Option<T> {
        let cause = match result {
            Ok(value) => return Some(value),
            Err(cause) => cause.into(),
        };
        let mut problems = self.problems.lock().unwrap_or_else(PoisonError::into_inner);
        let is_alike = |known: &DebugInfoError| discriminant(&known.cause) == discriminant(&cause);
        if !problems.iter().any(is_alike) {
            let executable = self.path.clone();
            problems.push(DebugInfoError { executable, cause });
        }
        None
    }

    pub fn problems(&self) -> Vec<DebugInfoError> {
        let problems = self.problems.lock().unwrap_or_else(PoisonError::into_inner);
        problems.clone()
    }
}
