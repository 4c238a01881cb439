//! Pieces of C in which names and data stay inert.

use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;
use ucsan_model::words::printable;

use crate::error::Error;

/// Text for the inside of a block comment.
pub(crate) fn comment(text: &str) -> String {
    printable(text).replace("*/", "* /").replace("/*", "/ *")
}

/// A string literal of text, such as a symbol.
pub(super) fn string(text: &str) -> String {
    literal(text.as_bytes(), true)
}

/// A string literal of data: readable if it is text, and in hexadecimal otherwise.
pub(super) fn data(bytes: &[u8]) -> String {
    let is_text = bytes.len() > 1 && bytes.iter().all(|byte| (b' '..=b'~').contains(byte));
    let lines = bytes.chunks(if is_text { 72 } else { 20 });
    lines.map(|line| literal(line, is_text)).join("\n        ")
}

fn literal(bytes: &[u8], is_text: bool) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        _ = match byte {
            _ if !is_text => write!(text, "\\x{byte:02x}"),
            // A question mark could start a trigraph.
            b'"' | b'\\' | b'?' => write!(text, "\\{}", char::from(byte)),
            b' '..=b'~' => write!(text, "{}", char::from(byte)),
            _ => write!(text, "\\{byte:03o}"),
        };
    }
    text + "\""
}

/// The lines of a block.
pub(super) fn indented(lines: &[String]) -> String {
    lines.iter().map(|line| format!("    {line}\n")).collect()
}

/// What follows `#include`, where no character can be escaped.
pub(super) fn header_name(path: &Path) -> Result<String, Error> {
    match path.to_str().filter(|text| !text.contains(['\n', '\r'])) {
        Some(text) if !text.contains('"') => Ok(format!("\"{text}\"")),
        Some(text) if !text.contains('>') => Ok(format!("<{text}>")),
        _ => Err(Error::NotIncludable(path.to_owned())),
    }
}

pub(super) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// An expression for the address of a symbol, even a local one.
pub(super) fn address_of(symbol: &str) -> String {
    let plain = symbol.replace(['"', '\\', '%', '\n', '{', '|', '}'], "_");
    format!("repro_address({})", string(&format!("\"{plain}\"")))
}

/// Those paragraphs of `helpers.h` that `code` needs, directly or through one another.
pub(super) fn helpers_for(code: &str) -> String {
    fn names(text: &str) -> impl Iterator<Item = &str> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.filter(|word| word.starts_with("repro_"))
    }
    let mut used: std::collections::HashSet<&str> = names(code).collect();
    let mut kept = Vec::new();
    for paragraph in include_str!("helpers.h").trim_end().rsplit("\n\n") {
        let mut defined = paragraph.lines().filter(|line| !line.starts_with(' '));
        let is_used = |line: &str| {
            let head = line.split('(').next().unwrap_or(line);
            names(head).last().is_some_and(|name| used.contains(name))
        };
        if defined.any(is_used) {
            used.extend(names(paragraph));
            kept.insert(0, paragraph);
        }
    }
    kept.join("\n") + "\n"
}
