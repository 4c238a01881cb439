//! Writes an example on one line, with the literals that it passes to functions set apart.

use proc_macro2::{Delimiter, Literal, Spacing, TokenStream, TokenTree};

use crate::rust::text::{is_mark, is_word};

/// Longer strings stay as they are.
const LONGEST: usize = 256;

#[derive(Debug, PartialEq)]
pub(in crate::rust) enum Part {
    Code(String),
    Integer(String),
    Text(String),
    Bytes(String),
}

/// A literal is set apart if it is a whole argument of a function, a method or one of `macros`.
pub(in crate::rust) fn parts(code: &TokenStream, macros: &[String]) -> Vec<Part> {
    let mut parts = Vec::new();
    write(code.clone(), false, macros, &mut parts);
    parts
}

fn write(code: TokenStream, is_call: bool, macros: &[String], parts: &mut Vec<Part>) {
    let tokens = Vec::from_iter(code);
    for (at, token) in tokens.iter().enumerate() {
        let before = |by: usize| at.checked_sub(by).and_then(|at| tokens.get(at));
        let text = match token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis => ("(", ") "),
                    Delimiter::Brace => ("{", "} "),
                    Delimiter::Bracket => ("[", "] "),
                    Delimiter::None => ("", ""),
                };
                let is_call = match before(1) {
                    // With a capital it may be a pattern.
                    Some(TokenTree::Ident(name)) => {
                        name.to_string().starts_with(char::is_lowercase)
                    }
                    bang if is_mark(bang, '!') => macros.iter().any(|own| is_word(before(2), own)),
                    other => is_mark(other, '>'),
                };
                add(parts, open);
                write(group.stream(), is_call && open == "(", macros, parts);
                close.to_owned()
            }
            TokenTree::Literal(literal) => {
                let text = on_one_line(literal);
                let is_edge = |next: Option<&TokenTree>| next.is_none() || is_mark(next, ',');
                let is_argument = is_call && is_edge(before(1)) && is_edge(tokens.get(at + 1));
                if is_argument && let Some(kind) = kind_of(&text) {
                    parts.push(kind(text));
                    continue;
                }
                text + " "
            }
            TokenTree::Punct(mark) if mark.spacing() == Spacing::Joint => mark.to_string(),
            other => format!("{other} "),
        };
        add(parts, &text);
    }
}

fn add(parts: &mut Vec<Part>, text: &str) {
    match parts.last_mut() {
        Some(Part::Code(code)) => *code += text,
        _ => parts.push(Part::Code(text.into())),
    }
}

fn kind_of(literal: &str) -> Option<fn(String) -> Part> {
    let is_float = !literal.starts_with("0x") && literal.contains(['.', 'f', 'e']);
    match literal.as_bytes() {
        _ if literal.len() > LONGEST => None,
        [b'"' | b'r', ..] => Some(Part::Text),
        [b'b', b'"' | b'r', ..] => Some(Part::Bytes),
        [b'0'..=b'9', ..] if !is_float || literal.ends_with("size") => Some(Part::Integer),
        _ => None,
    }
}

fn on_one_line(literal: &Literal) -> String {
    let text = literal.to_string();
    let Some((prefix, rest)) = text.split_once('"').filter(|_| text.contains('\n')) else {
        return text;
    };
    let contents = rest.rsplit_once('"').map_or(rest, |(contents, _)| contents);
    match prefix.trim_end_matches('#') {
        "r" => Literal::string(contents).to_string(),
        "br" => Literal::byte_string(contents.as_bytes()).to_string(),
        _ => {
            let mut lines = text.split("\\\n");
            let first = lines.next().unwrap_or_default().to_owned();
            let joined = lines.fold(first, |all, line| all + line.trim_start());
            joined.replace('\n', "\\n").replace('\r', "")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_arguments_are_set_apart() {
        let code =
            "f(1, 2.0, 3 + 4); Some(5); v.g::<u8>(r\"a\nb\"); own!(b\"c\"); other!(6); [7; 8]";
        let mut found = parts(&code.parse().unwrap(), &["own".into()]);
        found.retain(|part| !matches!(part, Part::Code(_)));
        let expected = [
            Part::Integer("1".into()),
            Part::Text("\"a\\nb\"".into()),
            Part::Bytes("b\"c\"".into()),
        ];
        assert_eq!(found, expected);
    }
}
