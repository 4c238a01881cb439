//! Reads text files as people save them, and writes files whole or not at all.

use std::borrow::Cow;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// The largest file that [`read`] accepts, in bytes.
pub const SIZE_LIMIT: u64 = 64 << 20;

/// Why a text file could not be read. The message is complete: it names the path and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Io {
        path: PathBuf,
        #[source]
        cause: io::Error,
    },
    #[error("{} is not a regular file", path.display())]
    NotRegular { path: PathBuf },
    #[error("{} is larger than the limit of {} MiB for a text file", path.display(), SIZE_LIMIT >> 20)]
    TooLarge { path: PathBuf },
    #[error("{} is not text in UTF-8, UTF-16 or Latin-1; save it as UTF-8", path.display())]
    NotText { path: PathBuf },
}

/// Reads UTF-8 or UTF-16, with or without a byte order mark, and anything else as Latin-1.
/// Every line of the result ends in LF alone.
pub fn read(path: &Path) -> Result<String, Error> {
    let bytes = contents(path)?;
    let text = decode(&bytes).ok_or_else(|| Error::NotText { path: path.into() })?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The lines of a source file as the compiler read them, without trailing white space.
///
/// They are bytes, because compilers count columns in bytes and a finding's id hashes its line.
/// Only UTF-16 with a byte order mark is decoded, since that reaches the compiler as UTF-8.
pub fn source_lines(path: &Path) -> Result<Vec<Vec<u8>>, Error> {
    // Opening a pipe would wait for a writer.
    if fs::metadata(path).is_ok_and(|file| !file.is_file()) {
        return Err(Error::NotRegular { path: path.into() });
    }
    let mut bytes = contents(path)?;
    if Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != UTF_8) {
        bytes = read(path)?.into_bytes();
    }
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    Ok(lines.map(|line| line.trim_ascii_end().to_vec()).collect())
}

fn contents(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 <= SIZE_LIMIT => Ok(bytes),
        Ok(_) => Err(Error::TooLarge { path: path.into() }),
        Err(cause) => Err(Error::Io {
            path: path.into(),
            cause,
        }),
    }
}

/// encoding_rs does all the decoding, but has to be told the encoding of a file with no byte order
/// mark. Stored files must keep opening, and the crates that guess an encoding miss unmarked
/// UTF-16 or take short Latin-1 text for another code page.
fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (encoding, mark) = match bytes {
        // This is UTF-32, or no text at all.
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, ..] => return None,
        // Unmarked UTF-16 shows in the zero half of a leading ASCII character.
        [_, 0, ..] => (UTF_16LE, 0),
        [0, _, ..] => (UTF_16BE, 0),
        _ => Encoding::for_bom(bytes).unwrap_or((UTF_8, 0)),
    };
    let bytes = &bytes[mark..];
    match encoding.decode_without_bom_handling_and_without_replacement(bytes) {
        None if encoding == UTF_8 => Some(encoding_rs::mem::decode_latin1(bytes)),
        text => text,
    }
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
    fn source_lines_keep_the_bytes_that_the_compiler_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let lines = |bytes: &[u8]| {
            fs::write(file.path(), bytes).unwrap();
            source_lines(file.path()).unwrap()
        };
        assert_eq!(lines(b"a\xe9 \r\n\nb\rc"), [&b"a\xe9"[..], b"", b"b\rc"]);
        assert_eq!(lines("\u{feff}é\n".as_bytes()), ["é".as_bytes()]);
        assert_eq!(lines(b"\xff\xfe\xe9\0\n\0"), ["é".as_bytes()]);
        let error = |path: &str| source_lines(path.as_ref()).unwrap_err();
        assert!(matches!(error("/dev/null"), Error::NotRegular { .. }));
        assert!(matches!(error("no/such.c"), Error::Io { .. }));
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
