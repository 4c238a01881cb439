//! Has clang read an altered copy of a file under the original's name, so that messages, debug
//! information and dependencies still speak of the user's file.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::Path;

use tempfile::NamedTempFile;
use ucsan_pass::FIELD_ANNOTATION;

/// Each constructor gives none where no copy can be arranged; the file then compiles as it is.
pub(crate) struct Remap {
    pub name: String,
    pub flags: Vec<OsString>,
    _copy: NamedTempFile,
}

impl Remap {
    fn new(name: &str, text: &[u8]) -> Option<Self> {
        // The flag has no way to quote its separator.
        if name.contains(';') {
            return None;
        }
        let mut copy = NamedTempFile::new().ok()?;
        copy.write_all(text).ok()?;
        let pair = format!("{name};{}", copy.path().display());
        let flags = ["-Xclang", "-remap-file", "-Xclang", &pair].map(Into::into);
        Some(Self {
            name: name.into(),
            flags: flags.into(),
            _copy: copy,
        })
    }

    /// Annotates every field, which shows the pass where a global's first field is selected. Only a
    /// pragma can ask for that, and the file itself must end it.
    pub fn marking_fields(file: &Path, folder: &Path) -> Option<Self> {
        let path = Some(folder.join(file)).filter(|path| path.is_file())?;
        let source = fs::read(path).ok()?;
        let text = source.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&source);
        let push = format!(
            "#pragma clang attribute ucsan.push (__attribute__((annotate(\"{FIELD_ANNOTATION}\"))), apply_to = field)\n#line 1\n"
        );
        let pop = b"\n\n#pragma clang attribute ucsan.pop\n";
        let mut remap = Self::new(file.to_str()?, &[push.as_bytes(), text, pop].concat())?;
        remap.flags.push("-Wno-pragma-clang-attribute".into());
        Some(remap)
    }

    /// A UTF-8 copy of the file that clang's `errors` refuse because it was saved as UTF-16.
    pub fn as_utf8(errors: &str, folder: &Path) -> Option<Self> {
        let (_, rest) = errors.split_once(" byte order mark detected in '")?;
        let (name, _) = rest.split_once("', but encoding is not supported")?;
        let text = ucsan_model::files::read(&folder.join(name)).ok()?;
        Self::new(name, text.as_bytes())
    }
}
