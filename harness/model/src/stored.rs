//! Versioned JSON files: read as people save them, and written whole or not at all.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::json::plain_json;

/// The version of reports, and of seeds that hold an input. It grows only when an older reader would misread a file.
pub const SCHEMA: u32 = 1;

/// The version of seeds that hold a program of calls.
pub const CALLS_SCHEMA: u32 = 2;

const REMEDY: &str = "restore it, or run the entry again for a new one";

/// Why a file was refused. `what` is what it was meant to be, such as "seed".
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Unreadable(#[from] files::Error),
    #[error(
        "{} is a Python pickle, as UCSan writes; those are not read. \
         Run the entry with `cargo ucsan run` to get a {what}", path.display()
    )]
    Pickle { path: PathBuf, what: &'static str },
    #[error("{} is not a whole {what}: it is cut short; {REMEDY}", path.display())]
    CutShort { path: PathBuf, what: &'static str },
    #[error("{} is not a valid {what}: {source}; {REMEDY}", path.display())]
    Invalid {
        path: PathBuf,
        what: &'static str,
        source: serde_json::Error,
    },
    #[error("{} is not a {what}: it has no `schema` of 1 or more", path.display())]
    NoSchema { path: PathBuf, what: &'static str },
    #[error(
        "{} is a {what} of schema {schema}, and this release reads up to {newest}; \
         update cargo-ucsan", path.display()
    )]
    Newer {
        path: PathBuf,
        what: &'static str,
        schema: u64,
        newest: u32,
    },
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {source}", path.display())]
pub struct SaveError {
    pub path: PathBuf,
    pub source: io::Error,
}

/// The one field that every version has.
#[derive(Deserialize)]
struct Header {
    schema: Option<u64>,
}

/// `newest` is the last version that can be read.
pub fn load<T: DeserializeOwned>(
    path: &Path,
    what: &'static str,
    newest: u32,
) -> Result<T, LoadError> {
    let path = || path.to_owned();
    if is_pickle(&path()) {
        return Err(LoadError::Pickle { path: path(), what });
    }
    let text = plain_json(&files::read(&path())?);
    let damaged = |source: serde_json::Error| {
        let path = path();
        if source.is_eof() {
            LoadError::CutShort { path, what }
        } else {
            LoadError::Invalid { path, what, source }
        }
    };
    let header: Header = serde_json::from_str(&text).map_err(damaged)?;
    let path = path();
    match header.schema {
        None | Some(0) => Err(LoadError::NoSchema { path, what }),
        Some(schema) if schema > newest.into() => Err(LoadError::Newer {
            path,
            what,
            schema,
            newest,
        }),
        Some(_) => serde_json::from_str(&text).map_err(damaged),
    }
}

fn is_pickle(path: &Path) -> bool {
    let mut start = [0; 6];
    let read = |mut file: File| file.read_exact(&mut start);
    // Reading ahead in a pipe would lose the bytes.
    path.is_file()
        && File::open(path).and_then(read).is_ok()
        && (matches!(start, [0x80, 2..=5, ..]) || &start == b"ccopy_")
}

pub fn save(path: &Path, value: &impl Serialize) -> Result<(), SaveError> {
    write(path, to_json(value).map_err(io::Error::from))
}

/// Replaces `path` in one step with what a serialiser gave.
pub fn write(path: &Path, bytes: io::Result<impl AsRef<[u8]>>) -> Result<(), SaveError> {
    let written = bytes.and_then(|bytes| files::write_atomic(path, bytes.as_ref()));
    written.map_err(|source| SaveError {
        path: path.to_owned(),
        source,
    })
}

fn to_json(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// Indented JSON for printing. Only a path that is not UTF-8 can fail, and then the document is
/// that error.
pub fn to_json_document(value: &impl Serialize) -> String {
    to_json(value)
        .unwrap_or_else(|error| format!("{}\n", serde_json::json!({ "error": error.to_string() })))
}
