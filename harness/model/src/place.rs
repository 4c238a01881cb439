//! Places in the source, and sentences that name them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::caller::CALLER_FOLDER;
use crate::driver::is_toolchain_file;

/// Folders whose code is not the user's.
const SYSTEM_FOLDERS: &[&str] = &["/usr/include/", "/usr/lib/"];

/// A place in the source. Without debug information `line` is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub function: String,
    pub file: String,
    pub line: u32,
    /// In characters of `source`, from 1; 0 if unknown.
    #[serde(default)]
    pub column: u32,
    /// The text of the line, if the file could be read.
    #[serde(default)]
    pub source: String,
}

impl Place {
    /// Whether it is in a header or library of the system, and so not the user's.
    pub fn is_system(&self) -> bool {
        is_system_file(&self.file)
    }
}

impl fmt::Display for Place {
    /// `file:line`, or the file alone.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.file),
            line => write!(f, "{}:{line}", self.file),
        }
    }
}

pub fn is_system_file(file: &str) -> bool {
    SYSTEM_FOLDERS.iter().any(|folder| file.starts_with(folder))
        || file.ends_with("/overlay/string")
        || file.contains(CALLER_FOLDER)
        || is_toolchain_file(file)
}

/// A sentence that keeps the place which it names as data, so that a cached result can follow code
/// that has moved. It is serialised as the finished sentence, which is what reports store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Remark(pub Vec<Phrase>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phrase {
    Text(String),
    /// Printed as ` at FILE:LINE`.
    At(Place),
}

impl Remark {
    /// Names a place next, if it is known.
    pub fn at(mut self, place: Option<Place>) -> Self {
        self.0.extend(place.map(|place| {
            Phrase::At(Place {
                file: place.file,
                line: place.line,
                ..Place::default()
            })
        }));
        self
    }

    pub fn then(mut self, text: impl Into<String>) -> Self {
        self.0.push(Phrase::Text(text.into()));
        self
    }
}

impl From<String> for Remark {
    fn from(text: String) -> Self {
        Self(vec![Phrase::Text(text)])
    }
}

impl From<&str> for Remark {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Remark> for String {
    fn from(remark: Remark) -> Self {
        remark.to_string()
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|phrase| match phrase {
            Phrase::Text(text) => f.write_str(text),
            Phrase::At(place) => write!(f, " at {place}"),
        })
    }
}
