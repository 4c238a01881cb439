//! Finds the unsafe code in a crate's source text, and makes a copy in which all is public.

use std::collections::HashMap;
use std::fs;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, LexError, Span, TokenStream, TokenTree};

use super::api::Api;

/// Each list of tokens in a text, whether or not it is in brackets.
fn token_lists(text: &str) -> Result<Vec<Vec<TokenTree>>, LexError> {
    let mut lists = Vec::new();
    let mut left = vec![text.parse::<TokenStream>()?];
    while let Some(stream) = left.pop() {
        let tokens: Vec<_> = stream.into_iter().collect();
        for token in &tokens {
            if let TokenTree::Group(group) = token {
                left.push(group.stream());
            }
        }
        lists.push(tokens);
    }
    Ok(lists)
}

pub(super) fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(own)) if own == word)
}

pub(super) fn is_group(token: Option<&TokenTree>, delimiter: Delimiter) -> bool {
    matches!(token, Some(TokenTree::Group(group)) if group.delimiter() == delimiter)
}

/// The tokens within brackets.
pub(super) fn inside(token: Option<&TokenTree>) -> Vec<TokenTree> {
    match token {
        Some(TokenTree::Group(group)) => group.stream().into_iter().collect(),
        _ => Vec::new(),
    }
}

pub(super) fn is_mark(token: Option<&TokenTree>, mark: char) -> bool {
    matches!(token, Some(TokenTree::Punct(own)) if own.as_char() == mark)
}

/// The lines of the `unsafe` blocks and of the bodies of `unsafe fn`, also in macros.
pub fn unsafe_lines(text: &str) -> Result<Vec<RangeInclusive<u32>>, LexError> {
    let mut lines = Vec::new();
    for tokens in token_lists(text)? {
        let bodies = (0..tokens.len()).filter_map(|at| unsafe_body(&tokens[at..]));
        lines.extend(bodies.map(|span| span.start().line as u32..=span.end().line as u32));
    }
    Ok(lines)
}

/// The braces of the `unsafe` block or `unsafe fn` that some tokens start with, if they do.
pub(super) fn unsafe_body(tokens: &[TokenTree]) -> Option<Span> {
    let rest = tokens
        .get(1..)
        .filter(|_| is_word(tokens.first(), "unsafe"))?;
    let is_end =
        |token: &TokenTree| is_group(Some(token), Delimiter::Brace) || token.to_string() == ";";
    let end = rest.iter().position(is_end)?;
    let names_function =
        |pair: &[TokenTree]| is_word(pair.first(), "fn") && !matches!(pair[1], TokenTree::Group(_));
    let is_code = end == 0 || rest[..end].windows(2).take(3).any(names_function);
    (is_code && is_group(rest.get(end), Delimiter::Brace)).then(|| rest[end].span())
}

/// rustdoc sets `cfg(doc)`, under which a crate may have other items, or may not compile. If any of
/// `files` tests it, this copies them below `folder` with a test that never holds in its place, and
/// returns the copy of `root`.
pub fn copy_without_doc(
    root: &Path,
    files: &[PathBuf],
    folder: &Path,
) -> std::io::Result<Option<PathBuf>> {
    let mut contents = Vec::new();
    let mut is_changed = false;
    for file in files {
        let mut bytes = fs::read(file)?;
        for at in str::from_utf8(&bytes).map(doc_tests).unwrap_or_default() {
            // The length stays, and so does every span.
            bytes[at + 1] = b'0';
            is_changed = true;
        }
        contents.push(bytes);
    }
    if !is_changed {
        return Ok(None);
    }
    let below = |file: &Path| folder.join(file.strip_prefix("/").unwrap_or(file));
    for (file, bytes) in files.iter().zip(contents) {
        fs::create_dir_all(below(file).parent().unwrap_or(folder))?;
        fs::write(below(file), bytes)?;
    }
    Ok(Some(below(root)))
}

/// The offset of each `doc` that is a predicate of `cfg`, `cfg_attr` or `cfg!`.
fn doc_tests(text: &str) -> Vec<usize> {
    let mut offsets = Vec::new();
    for tokens in token_lists(text).unwrap_or_default() {
        for (at, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else {
                continue;
            };
            let is_macro = at > 0 && tokens[at - 1].to_string() == "!";
            let name = at
                .checked_sub(1 + usize::from(is_macro))
                .and_then(|at| tokens.get(at));
            if !["cfg", "cfg_attr", "all", "any", "not"]
                .iter()
                .any(|word| is_word(name, word))
            {
                continue;
            }
            // Elsewhere, as in `items.any(doc)`, it is a variable.
            let is_method = at > 1 && tokens[at - 2].to_string() == ".";
            let inner = Vec::from_iter(group.stream());
            let operands = inner.split(|own| own.to_string() == ",");
            for operand in operands.filter(|own| !is_method && own.len() == 1) {
                offsets.extend(
                    is_word(operand.first(), "doc").then(|| operand[0].span().byte_range().start),
                );
            }
        }
    }
    offsets.retain(|&at| text.get(at..at + 3) == Some("doc"));
    offsets
}

/// Where a text has the word of a `#[panic_handler]` attribute, in bytes.
fn panic_handlers(text: &str) -> Vec<Range<usize>> {
    const WORD: &str = "panic_handler";
    let is_attribute = |at: &usize| {
        let before = text[..*at].trim_end();
        let after = text[at + WORD.len()..].trim_start();
        // The second form is the end of a `cfg_attr`.
        before.ends_with("#[") && after.starts_with(']')
            || before.ends_with(',') && after.starts_with(")]")
    };
    let found = text.match_indices(WORD).map(|(at, _)| at);
    let attributes = found.filter(is_attribute);
    attributes.map(|at| at..at + WORD.len()).collect()
}

/// Whether a file defines a panic handler. That clashes with the one of `std`, which the driver
/// uses, so only the [public copy](copy_as_public), which lacks the attribute, can be called.
pub fn has_panic_handler(file: &Path) -> bool {
    fs::read_to_string(file).is_ok_and(|text| !panic_handlers(&text).is_empty())
}

/// Copies `files` below `folder`, with every module and each private item made `pub`, so that the
/// driver can reach them. Every line keeps its number. Returns the copy of the crate's `root`.
pub fn copy_as_public(
    root: &Path,
    files: &[PathBuf],
    api: &Api,
    folder: &Path,
) -> std::io::Result<PathBuf> {
    let copy_of = |file: &Path| folder.join(file.strip_prefix("/").unwrap_or(file));
    let mut starts = HashMap::<&Path, Vec<(usize, usize)>>::new();
    for span in &api.private {
        let start = (span.line as usize, span.column.saturating_sub(1) as usize);
        starts.entry(&span.file).or_default().push(start);
    }
    for file in files {
        let copy = copy_of(file);
        let mut bytes = fs::read(file)?;
        if file.extension().is_some_and(|end| end == "rs")
            && let Ok(text) = str::from_utf8(&bytes)
        {
            let starts = starts.get(file.as_path()).map_or(&[][..], Vec::as_slice);
            bytes = opened(text.trim_start_matches('\u{feff}'), starts).into_bytes();
        }
        fs::create_dir_all(copy.parent().unwrap_or(folder))?;
        fs::write(copy, bytes)?;
    }
    Ok(copy_of(root))
}

/// `starts` has lines from 1 and columns from 0.
fn opened(text: &str, starts: &[(usize, usize)]) -> String {
    let mut edits: Vec<Range<usize>> = Vec::new();
    // Text that does not lex stays closed, and rustc then says why its items cannot be called.
    for tokens in token_lists(text).unwrap_or_default() {
        let before = |at: usize, by: usize| at.checked_sub(by).and_then(|at| tokens.get(at));
        for (at, token) in tokens.iter().enumerate() {
            let start = token.span().start();
            let bytes = token.span().byte_range();
            let is_restricted =
                is_word(Some(token), "pub") && is_group(tokens.get(at + 1), Delimiter::Parenthesis);
            // What a macro defines has the place of the macro's call.
            let calls_macro = tokens
                .get(at + 1)
                .is_some_and(|next| next.to_string() == "!");
            let is_listed = starts.contains(&(start.line, start.column)) && !calls_macro;
            let follows_visibility = is_word(before(at, 1), "pub")
                || is_word(before(at, 2), "pub") && is_group(before(at, 1), Delimiter::Parenthesis)
                || before(at, 2).is_some_and(|token| token.to_string() == "$");
            if is_restricted && (is_listed || is_word(tokens.get(at + 2), "mod")) {
                edits.push(bytes.start..tokens[at + 1].span().byte_range().end);
            } else if (is_listed || is_word(Some(token), "mod"))
                && !follows_visibility
                && !is_word(Some(token), "pub")
            {
                edits.push(bytes.start..bytes.start);
            }
        }
    }
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.start));
    let mut text = text.to_owned();
    for edit in edits {
        let width = edit.len().max(4);
        text.replace_range(edit, &format!("{:width$}", "pub"));
    }
    for word in panic_handlers(&text) {
        let width = word.len();
        text.replace_range(word, &format!("{:width$}", "cold"));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unsafe_code_is_told_from_the_word() {
        let text = "// unsafe {\nunsafe impl Send for A {\n}\nfn f(g: unsafe fn()) {\nunsafe {\n}\n}\n\
                    unsafe extern \"C\" fn h() {}";
        let mut lines = unsafe_lines(text).unwrap();
        lines.sort_by_key(|range| *range.start());
        assert_eq!(lines, [5..=6, 8..=8]);
    }

    #[test]
    fn opening_keeps_the_lines() {
        let text = "mod a;\npub(crate) mod b;\npub mod c;\nstruct É { x: u8, pub(super) y: u8 }";
        assert_eq!(
            opened(text, &[(4, 0), (4, 11), (4, 18)]),
            "pub mod a;\npub        mod b;\npub mod c;\npub struct É { pub x: u8, pub        y: u8 }"
        );
    }
}
