//! The text of a program's source files, each read once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::files;
use crate::place::Place;

/// The lines of a source file as the compiler saw them, which need not be UTF-8.
pub type Lines = Arc<Vec<Vec<u8>>>;

/// Reads each file on first use, so all that look at one build should share one.
#[derive(Debug, Default)]
pub struct SourceFiles(Mutex<HashMap<PathBuf, File>>);

#[derive(Clone, Debug)]
struct File {
    lines: Lines,
    digest: u64,
}

impl SourceFiles {
    fn file(&self, path: &Path) -> File {
        let read = |path: &PathBuf| {
            // Bitcode and the standard library name sources that are not on this machine.
            let lines = files::source_lines(path).unwrap_or_else(|error| {
                tracing::debug!("places in this file have no text: {error}");
                Vec::new()
            });
            File {
                digest: xxhash_rust::xxh3::xxh3_64(&lines.join(&b'\n')),
                lines: lines.into(),
            }
        };
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(path.into()).or_insert_with_key(read).clone()
    }

    /// Empty if the file cannot be read.
    pub fn lines(&self, path: &Path) -> Lines {
        self.file(path).lines
    }

    /// The same whatever ends the lines. None if the file cannot be read.
    pub fn digest(&self, path: &Path) -> Option<String> {
        let file = self.file(path);
        (!file.lines.is_empty()).then(|| format!("{:016x}", file.digest))
    }

    /// Whether a place's line still has the text that it shows.
    pub fn still_has(&self, place: &Place) -> bool {
        let lines = self.lines(&std::path::absolute(&place.file).unwrap_or_default());
        let line = lines.get((place.line as usize).wrapping_sub(1));
        String::from_utf8_lossy(line.map_or(&[], Vec::as_slice)).trim_end() == place.source
    }
}
