//! Reads text files as people save them, and writes files whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The largest file that [`read`] accepts, in bytes.
pub const SIZE_LIMIT: u64 = 64 << 20;

/// Why a text file could not be read. The message is complete: it names the path and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is larger than the limit of {} MiB for a text file", path.display(), SIZE_LIMIT >> 20)]
    TooLarge { path: PathBuf },
    #[error("{} is not text in UTF-8, UTF-16 or Latin-1; save it as UTF-8", path.display())]
    NotText { path: PathBuf },
}

/// Reads UTF-8 or UTF-16, with or without a byte order mark, and anything else as Latin-1.
/// Every line of the result ends in LF alone.
pub fn read(path: &Path) -> Result<String, Error> {
    let path = || path.to_owned();
    let mut bytes = Vec::new();
    File::open(path())
        .and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::Io {
            path: path(),
            cause,
        })?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(Error::TooLarge { path: path() });
    }
    let text = decode(&bytes).ok_or_else(|| Error::NotText { path: path() })?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn decode(bytes: &[u8]) -> Option<String> {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, ..] => None,
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        // With no mark, UTF-16 shows in the zero half of a leading ASCII character.
        [_, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, _, ..] => utf16(bytes, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => Some(match str::from_utf8(rest) {
            Ok(text) => text.to_owned(),
            Err(_) => rest.iter().copied().map(char::from).collect(),
        }),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else {
        return None;
    };
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<_, _>>()
        .ok()
}

/// Replaces `path` in one step, so that a reader or a killed writer never leaves half a file.
/// Creates the parent folders.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    };
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_bytes(bytes: &[u8]) -> Result<String, Error> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new folder/file.txt");
        write_atomic(&path, bytes).unwrap();
        read(&path)
    }

    #[test]
    fn every_encoding_gives_the_same_text() {
        let wide = |text: &str, unit: fn(u16) -> [u8; 2]| -> Vec<u8> {
            text.encode_utf16().flat_map(unit).collect()
        };
        for bytes in [
            "aé\nb\n".into(),
            "\u{feff}aé\r\nb\r\n".into(),
            b"a\xe9\rb\r".to_vec(),
            wide("\u{feff}aé\r\nb\r\n", u16::to_le_bytes),
            wide("\u{feff}aé\nb\n", u16::to_be_bytes),
            wide("aé\nb\n", u16::to_le_bytes),
            wide("aé\nb\n", u16::to_be_bytes),
        ] {
            assert_eq!(read_bytes(&bytes).unwrap(), "aé\nb\n", "{bytes:?}");
        }
    }

    #[test]
    fn errors_name_the_path() {
        let cut_short = read_bytes(b"\xff\xfea\0b").unwrap_err();
        assert!(cut_short.to_string().contains("file.txt is not text"));
        let absent = read(Path::new("no/such.txt")).unwrap_err();
        assert!(absent.to_string().starts_with("cannot read no/such.txt"));
    }

    #[test]
    fn an_endless_file_is_refused() {
        let error = read(Path::new("/dev/zero")).unwrap_err();
        assert!(matches!(error, Error::TooLarge { .. }));
    }
}
