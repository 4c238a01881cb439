//! Dictionaries in the format of libFuzzer and AFL++.

use std::fs;
use std::path::Path;

use crate::error::{DictionaryError, TaskError};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The words of a file. It is read as bytes, since a word need not be text.
pub(super) fn read(path: &Path) -> Result<Vec<Vec<u8>>, TaskError> {
    let text = fs::read(path).map_err(|source| TaskError::UnreadableDictionary {
        path: path.into(),
        source,
    })?;
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text);
    let mut words = Vec::new();
    for (line, bytes) in (1..).zip(text.split(|&byte| byte == b'\n')) {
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
    fn mistakes_are_told_apart() {
        for line in ["word", "\"", "name=\"open", "\"word\" and more"] {
            assert_eq!(parse_line(line.as_bytes()), Err(DictionaryError::NoEntry));
        }
        for line in [r#""\n""#, r#""\x4""#, r#""\xzz""#, r#""\""#] {
            assert_eq!(parse_line(line.as_bytes()), Err(DictionaryError::Escape));
        }
    }
}
