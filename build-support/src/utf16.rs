//! Lets clang read sources and headers that a Windows editor saved as UTF-16.
//!
//! Clang refuses such a file by name. It is then given a UTF-8 copy to read under that name, so
//! messages, debug information and dependencies still speak of the user's file.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use tempfile::NamedTempFile;

#[derive(Default)]
pub(crate) struct Utf8Copies(HashMap<String, NamedTempFile>);

impl Utf8Copies {
    /// The flags for another try, if `errors` refuse a file that has no copy yet.
    pub fn mend(&mut self, errors: &str, folder: &Path) -> Option<[OsString; 4]> {
        let (_, rest) = errors.split_once(" byte order mark detected in '")?;
        let (name, _) = rest.split_once("', but encoding is not supported")?;
        // The flag has no way to quote its separator.
        if name.contains(';') || self.0.contains_key(name) {
            return None;
        }
        let text = ucsan_model::files::read(&folder.join(name)).ok()?;
        let mut copy = NamedTempFile::new().ok()?;
        copy.write_all(text.as_bytes()).ok()?;
        let pair = format!("{name};{}", copy.path().display());
        self.0.insert(name.to_owned(), copy);
        Some(["-Xclang", "-remap-file", "-Xclang", &pair].map(Into::into))
    }
}
