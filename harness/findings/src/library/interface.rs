//! The names that public headers and `extern` blocks mention.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::tokens::{is_word, tokens};
use crate::source;

const HEADERS: [&str; 5] = ["h", "hh", "hpp", "hxx", "inl"];
/// How deep folders are searched, which also ends a cycle of links.
const DEPTH: u32 = 8;

/// Every word of a header outside its directives, since macros hide which are functions, and each `fn` of Rust with no body.
pub(super) fn names(paths: &[PathBuf]) -> HashSet<String> {
    let mut names = HashSet::new();
    paths
        .iter()
        .for_each(|path| gather(path, DEPTH, &mut names));
    names
}

fn gather(path: &Path, depth: u32, names: &mut HashSet<String>) {
    if let Ok(entries) = fs::read_dir(path) {
        for entry in entries.flatten().filter(|_| depth > 0) {
            gather(&entry.path(), depth - 1, names);
        }
        return;
    }
    let ends = |end: &str| path.extension().is_some_and(|own| own == end);
    if !ends("rs") && depth < DEPTH && !HEADERS.into_iter().any(ends) {
        return;
    }
    // Directives that rename symbols also name the internal ones.
    let mut lines = source::read_lines(path);
    lines.retain(|line| {
        ends("rs") || !line.trim_ascii_start().starts_with(b"#") || opens_comment(line)
    });
    let text = lines.join(&b'\n');
    let tokens = tokens(&text);
    let declares = |at: usize| {
        let mut rest = tokens[at..].iter();
        at > 0
            && tokens[at - 1] == b"fn"
            && rest.find(|token| matches!(**token, b";" | b"{")) == Some(&&b";"[..])
    };
    let words =
        (0..tokens.len()).filter(|&at| is_word(tokens[at]) && (!ends("rs") || declares(at)));
    names.extend(words.map(|at| String::from_utf8_lossy(tokens[at]).into_owned()));
}

fn opens_comment(line: &[u8]) -> bool {
    let last = |mark: &[u8]| line.windows(2).rposition(|pair| pair == mark);
    last(b"/*") > last(b"*/")
}

/// The word by which a header would mention a function: `~Tree<int>` is `Tree`.
pub(super) fn plain(name: &str) -> &str {
    let mut words = name.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.find(|word| !word.is_empty()).unwrap_or(name)
}
