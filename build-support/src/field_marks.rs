//! Has clang annotate every field, which shows the pass where a global's first field is selected.
//!
//! Only a pragma can ask for that, and the file itself must end it. So clang reads a copy of the
//! source under the original's name.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::Path;

use tempfile::NamedTempFile;
use ucsan_pass::FIELD_ANNOTATION;

pub(crate) struct FieldMarks {
    pub flags: [OsString; 5],
    _copy: NamedTempFile,
}

impl FieldMarks {
    /// None where that cannot be arranged; the file then compiles as it is.
    pub fn new(file: &Path, folder: &Path) -> Option<Self> {
        // The flag has no way to quote its separator.
        let name = file.to_str().filter(|name| !name.contains(';'))?;
        let path = Some(folder.join(file)).filter(|path| path.is_file())?;
        let source = fs::read(path).ok()?;
        let push = format!(
            "#pragma clang attribute ucsan.push (__attribute__((annotate(\"{FIELD_ANNOTATION}\"))), apply_to = field)\n#line 1\n"
        );
        let text = source
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&source);
        let mut copy = NamedTempFile::new().ok()?;
        copy.write_all(
            &[
                push.as_bytes(),
                text,
                b"\n\n#pragma clang attribute ucsan.pop\n",
            ]
            .concat(),
        )
        .ok()?;
        let pair = format!("{name};{}", copy.path().display());
        Some(Self {
            flags: [
                "-Wno-pragma-clang-attribute",
                "-Xclang",
                "-remap-file",
                "-Xclang",
                &pair,
            ]
            .map(Into::into),
            _copy: copy,
        })
    }
}
