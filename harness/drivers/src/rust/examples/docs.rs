//! Finds the doctests in a file.

use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

use super::{Example, ending_anyhow, items, lexed, span};
use crate::rust::text::{inside, is_mark, is_word};

/// The words after an opening fence with which rustdoc still runs the code.
fn is_run(info: &str) -> bool {
    let mut words = info.split([',', ' ']).filter(|word| !word.is_empty());
    words.all(|word| matches!(word, "rust" | "should_panic") || word.starts_with("edition"))
}

/// The text of a token such as `[doc = " text"]`, which is what the lexer makes of a comment.
fn comment(token: &TokenTree) -> Option<String> {
    let [key, _, TokenTree::Literal(text)] = &inside(Some(token))[..] else {
        return None;
    };
    let text = Some(text.to_string()).filter(|_| is_word(Some(key), "doc"))?;
    let mut escaped = text.strip_prefix('"')?.strip_suffix('"')?.chars();
    let next = || match escaped.next()? {
        '\\' => escaped.next().map(|own| match own {
            'n' => '\n',
            'r' | 't' => ' ',
            other => other,
        }),
        other => Some(other),
    };
    Some(std::iter::from_fn(next).collect())
}

pub(super) fn examples(code: &TokenStream, name: &str, file: &Path) -> Vec<Example> {
    let tokens = Vec::from_iter(code.clone());
    let mut found = Vec::new();
    // Within a fence, whether it is run, and the code so far.
    let mut open: Option<(bool, String)> = None;
    for (at, token) in tokens.iter().enumerate() {
        let Some(text) = comment(token) else {
            if let TokenTree::Group(group) = token {
                open = None;
                found.extend(examples(&group.stream(), name, file));
            }
            continue;
        };
        for line in text.split('\n').map(str::trim) {
            match (line.strip_prefix("```"), &mut open) {
                (Some(info), None) => open = Some((is_run(info), String::new())),
                (Some(_), Some((is_run, text))) => {
                    let is_inner = at > 0 && is_mark(tokens.get(at - 1), '!');
                    let owner = documented(&tokens[at..]).filter(|_| !is_inner);
                    let code = text.parse().ok().filter(|_| *is_run);
                    found.extend(code.map(|code| Example {
                        title: format!("doctest of {}", owner.as_deref().unwrap_or(name)),
                        span: span(file, token),
                        code: ending_anyhow(&TokenStream::new(), statements(code)),
                        input: None,
                    }));
                    open = None;
                }
                (None, Some((_, text))) => {
                    let shown = line.strip_prefix("# ").unwrap_or(line);
                    *text += if line == "#" { "" } else { shown };
                    *text += "\n";
                }
                (None, None) => {}
            }
        }
    }
    found
}

/// The name of the next item.
fn documented(tokens: &[TokenTree]) -> Option<String> {
    let keywords = [
        "fn",
        "struct",
        "enum",
        "trait",
        "type",
        "mod",
        "macro_rules",
    ];
    let is_keyword = |own: &TokenTree| keywords.iter().any(|word| is_word(Some(own), word));
    let mut rest = tokens.iter().skip_while(|own| !is_keyword(own)).skip(1);
    let name = rest.find(|own| matches!(own, TokenTree::Ident(_)))?;
    Some(name.to_string())
}

/// Leaves out what only the root of a crate may have, and calls `main` if there is one.
fn statements(code: TokenStream) -> TokenStream {
    let mut all = items::split(code);
    all.retain(|item| item.keyword() != "extern" || item.name() != "crate");
    let has_main = (all.iter()).any(|item| item.keyword() == "fn" && item.name() == "main");
    let call = lexed(if has_main { "main()" } else { "" });
    all.iter()
        .flat_map(items::Item::tokens)
        .chain(call)
        .collect()
}
