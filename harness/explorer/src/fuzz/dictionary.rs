//! Dictionaries in the format of libFuzzer and AFL++.

use std::path::Path;

use ucsan_model::files;

use crate::error::{DictionaryError, TaskError};

/// The words of a file. It is read as bytes, since a word need not be text.
pub(super) fn read(path: &Path) -> Result<Vec<Vec<u8>>, TaskError> {
    let mut lines = files::source_lines(path).map_err(TaskError::UnreadableDictionary)?;
    // A carriage return ends a line only in a file with no line feed, since a word may hold one.
    if let [only] = &lines[..] {
        lines = only.split(|&byte| byte == b'\r').map(Vec::from).collect();
    }
    let mut words = Vec::new();
    for (line, bytes) in (1..).zip(lines) {
        let word = parse_line(bytes.trim_ascii()).map_err(|why| TaskError::Dictionary {
            path: path.into(),
            line,
            why,
        })?;
        if !word.is_empty() {
            words.push(word);
        }
    }
    Ok(words)
}

/// A comment or a blank line has an empty word. What precedes a word, such as `name@1=`, means nothing.
fn parse_line(line: &[u8]) -> Result<Vec<u8>, DictionaryError> {
    if matches!(line.first(), None | Some(b'#')) {
        return Ok(Vec::new());
    }
    let line = line.strip_suffix(b"\"").ok_or(DictionaryError::NoEntry)?;
    let quote = memchr::memchr(b'"', line).ok_or(DictionaryError::NoEntry)?;
    let mut rest = &line[quote + 1..];
    let mut word = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        if byte == b'\\' {
            word.push(take_escape(&mut rest).ok_or(DictionaryError::Escape)?);
        } else {
            word.push(byte);
        }
    }
    Ok(word)
}

fn take_escape(rest: &mut &[u8]) -> Option<u8> {
    match *rest.split_off_first()? {
        byte @ (b'\\' | b'"') => Some(byte),
        b'x' => {
            let mut digit = || char::from(*rest.split_off_first()?).to_digit(16);
            Some((digit()? * 16 + digit()?) as u8)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_of_both_fuzzers_are_read() {
        for (line, word) in [
            (&br#""plain""#[..], &b"plain"[..]),
            (br#"name="a b""#, b"a b"),
            (br#"name@2 = "\x00\xfF\\\"""#, b"\0\xff\\\""),
            (b"\"\xe9\"", b"\xe9"),
            (br#"# "comment""#, b""),
        ] {
            assert_eq!(parse_line(line).unwrap(), word);
        }
    }

    #[test]
    fn every_encoding_and_line_ending_gives_the_same_words() {
        let text = "# Words\n\"one\"\n\nname=\"two\"\n";
        let utf16 = format!("\u{feff}{text}");
        let file = tempfile::NamedTempFile::new().unwrap();
        for bytes in [
            text.into(),
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ] {
            std::fs::write(&file, bytes).unwrap();
            assert_eq!(read(file.path()).unwrap(), [b"one", b"two"]);
        }
    }

    #[test]
    fn a_file_that_is_too_large_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(files::SIZE_LIMIT + 1).unwrap();
        let message = read(file.path()).unwrap_err().to_string();
        assert!(message.contains("larger than the limit"), "{message}");
    }

    #[test]
    fn mistakes_are_told_apart() {
        for line in ["word", "\"", "name=\"open", "\"word\" and more"] {
            assert_eq!(parse_line(line.as_bytes()), Err(DictionaryError::NoEntry));
        }
        for line in [r#""\n""#, r#""\x4""#, r#""\xzz""#, r#""\""#] {
            assert_eq!(parse_line(line.as_bytes()), Err(DictionaryError::Escape));
        }
    }
}
