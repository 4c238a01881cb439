//! Reads the make rule in which clang lists the files that it read.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// The prerequisites of the one rule in `text`, whose target has no colon.
pub(crate) fn prerequisites(text: &[u8]) -> Vec<PathBuf> {
    let after_target = text
        .iter()
        .copied()
        .skip_while(|&byte| byte != b':')
        .skip(1);
    let mut bytes = after_target.peekable();
    let mut paths = Vec::new();
    let mut path = Vec::new();
    while let Some(byte) = bytes.next() {
        match (byte, bytes.peek()) {
            (b'\\', Some(b' ' | b'#')) | (b'$', Some(b'$')) => path.extend(bytes.next()),
            (b'\\', Some(b'\n')) | (b' ' | b'\n', _) => paths.push(std::mem::take(&mut path)),
            _ => path.push(byte),
        }
    }
    paths.push(path);
    paths.retain(|path| !path.is_empty());
    paths
        .into_iter()
        .map(|path| OsString::from_vec(path).into())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_undone() {
        let paths = prerequisites("unit: a\\ b.c \\\n  /$$x/\\#é:1.h\n".as_bytes());
        assert_eq!(paths, ["a b.c", "/$x/#é:1.h"].map(PathBuf::from));
    }
}
