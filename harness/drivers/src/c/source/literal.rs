//! Values as C writes them.

use std::fmt::Write;

use itertools::Itertools;

/// A string literal, in several pieces if it is long. Data that is mostly not text is in hexadecimal.
pub(super) fn literal(bytes: &[u8]) -> String {
    let is_readable = |byte: &&u8| matches!(**byte, b' '..=b'~' | b'\n' | b'\t' | b'\r');
    let is_text = bytes.iter().filter(is_readable).count() * 3 >= bytes.len() * 2;
    let piece = |bytes: &[u8]| {
        let mut text = String::from('"');
        for (index, &byte) in bytes.iter().enumerate() {
            _ = match byte {
                _ if !is_text => write!(text, "\\x{byte:02x}"),
                // Two question marks could start a trigraph.
                b'?' if index > 0 && bytes[index - 1] == b'?' => write!(text, "\\?"),
                b'"' | b'\\' | b'\n' | b'\t' | b'\r' => write!(text, "{}", byte.escape_ascii()),
                b' '..=b'~' => write!(text, "{}", char::from(byte)),
                _ => write!(text, "\\{byte:03o}"),
            };
        }
        text + "\""
    };
    if bytes.is_empty() {
        return piece(bytes);
    }
    bytes
        .chunks(if is_text { 72 } else { 20 })
        .map(piece)
        .join("\n        ")
}

pub(super) fn float(bits: i64) -> String {
    match f64::from_bits(bits as u64) {
        value if value.is_nan() => "__builtin_nan(\"\")".into(),
        f64::INFINITY => "__builtin_inf()".into(),
        f64::NEG_INFINITY => "-__builtin_inf()".into(),
        value => format!("{value:?}"),
    }
}
