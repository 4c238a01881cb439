//! Reads the make rule in which clang lists the files that it read.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// The prerequisites of the one rule in `text`, whose target has no colon.
pub(crate) fn prerequisites(text: &[u8]) -> Vec<PathBuf> {
    let mut rest = text
        .splitn(2, |&byte| byte == b':')
        .nth(1)
        .unwrap_or_default();
    let mut paths = vec![Vec::new()];
    loop {
        let (byte, tail) = match rest {
            [] => break,
            [b'\\', byte @ (b' ' | b'#'), tail @ ..] | [b'$', byte @ b'$', tail @ ..] => {
                (Some(byte), tail)
            }
            [b'\\', b'\n', tail @ ..] | [b' ' | b'\n', tail @ ..] => (None, tail),
            [byte, tail @ ..] => (Some(byte), tail),
        };
        rest = tail;
        match (byte, paths.last_mut()) {
            (Some(&byte), Some(path)) => path.push(byte),
            _ => paths.push(Vec::new()),
        }
    }
    paths
        .into_iter()
        .filter(|path| !path.is_empty())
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
