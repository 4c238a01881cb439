//! Splits a module into its items, and picks those that a block of code needs.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

use super::mentions;
use crate::rust::text::{inside, is_group, is_mark, is_word};

const QUALIFIERS: [&str; 3] = ["pub", "async", "unsafe"];

/// An item or a statement.
pub(super) struct Item {
    tokens: Vec<TokenTree>,
    /// How many of those are its attributes and qualifiers.
    prefix: usize,
}

/// Inner attributes are dropped.
pub(super) fn split(module: TokenStream) -> Vec<Item> {
    let tokens = Vec::from_iter(module);
    let (mut rest, mut items) = (&tokens[..], Vec::new());
    while !rest.is_empty() {
        if is_mark(rest.first(), '#') && is_mark(rest.get(1), '!') {
            rest = rest.get(3..).unwrap_or_default();
            continue;
        }
        let is_prefix = |at: &usize| match &rest[*at] {
            TokenTree::Ident(word) if word == "const" => is_word(rest.get(at + 1), "fn"),
            TokenTree::Ident(word) => QUALIFIERS.iter().any(|own| word == own),
            TokenTree::Group(_) if *at > 0 => {
                is_mark(rest.get(at - 1), '#') || is_word(rest.get(at - 1), "pub")
            }
            token => is_mark(Some(token), '#'),
        };
        let prefix = (0..rest.len()).take_while(is_prefix).count();
        let needs_semicolon = ["use", "const", "static", "type", "let"]
            .iter()
            .any(|word| is_word(rest.get(prefix), word));
        let is_end = |token: &TokenTree| {
            is_mark(Some(token), ';') || !needs_semicolon && is_group(Some(token), Delimiter::Brace)
        };
        let length = rest.iter().position(is_end).map_or(rest.len(), |at| at + 1);
        let tokens = rest[..length].to_vec();
        items.push(Item { tokens, prefix });
        rest = &rest[length..];
    }
    items
}

impl Item {
    pub fn tokens(&self) -> impl Iterator<Item = TokenTree> {
        self.tokens.iter().cloned()
    }

    /// Its tokens from the keyword on.
    pub fn bare(&self) -> &[TokenTree] {
        self.tokens.get(self.prefix..).unwrap_or_default()
    }

    /// For the call of a macro, that is the macro's name.
    pub fn keyword(&self) -> String {
        let mut path = self
            .bare()
            .iter()
            .take_while(|own| !is_mark(Some(own), '!'));
        let word = match self.bare() {
            [_, colon, ..] if is_mark(Some(colon), ':') => path.last(),
            _ => path.next(),
        };
        word.map(ToString::to_string).unwrap_or_default()
    }

    pub fn name(&self) -> String {
        let mut words = self.bare().iter().skip(1);
        let name = words.find(|own| matches!(own, TokenTree::Ident(word) if word != "mut"));
        name.map(ToString::to_string).unwrap_or_default()
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        let mut prefix = self.tokens.iter().take(self.prefix);
        prefix.any(|own| is_word(inside(Some(own)).first(), name))
    }

    /// What stands between the parameters of a function and its body.
    pub fn result(&self) -> TokenStream {
        let head = self.bare().split_last().map_or(&[][..], |(_, head)| head);
        let rest = head.iter().skip_while(|own| !is_mark(Some(own), '-'));
        rest.cloned().collect()
    }

    /// The names for whose sake it is needed.
    fn provides(&self) -> BTreeSet<String> {
        let mut words = BTreeSet::new();
        let is_type = |word: &String| word.starts_with(char::is_uppercase);
        match &*self.keyword() {
            "fn" | "struct" | "enum" | "union" | "trait" | "type" | "const" | "static" | "mod"
            | "macro_rules" => return [self.name()].into(),
            "use" => {
                add_words(
                    self.bare().last_chunk::<2>().into_iter().flatten().cloned(),
                    &mut words,
                );
                return words;
            }
            "extern" => {}
            "impl" => {
                let head = self
                    .bare()
                    .iter()
                    .filter(|own| matches!(own, TokenTree::Ident(_)));
                add_words(head.cloned(), &mut words);
            }
            _ => add_words(self.bare().iter().cloned(), &mut words),
        }
        words.retain(is_type);
        words
    }
}

fn add_words(tokens: impl IntoIterator<Item = TokenTree>, words: &mut BTreeSet<String>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => add_words(group.stream(), words),
            TokenTree::Ident(word) => _ = words.insert(word.to_string()),
            _ => {}
        }
    }
}

/// The items that some code names, and those that they name. Imports from the crate `name` and from
/// the standard library all stay, since a trait is needed without being named.
pub(super) fn needed(items: &[Item], code: &TokenStream, name: &str) -> TokenStream {
    let is_import = |item: &Item| {
        item.keyword() == "use" && ["std", "core", "crate", "super", name].contains(&&*item.name())
    };
    let is_candidate = |item: &Item| {
        let has_test = || mentions(&item.tokens().collect(), "test");
        !item.has_attribute("test")
            && item.name() != "main"
            && item.keyword() != "fuzz_target"
            && !(item.keyword() == "mod" && has_test())
    };
    let provided = Vec::from_iter(items.iter().map(Item::provides));
    let mut is_needed = Vec::from_iter(items.iter().map(is_import));
    let mut words = BTreeSet::new();
    add_words(code.clone(), &mut words);
    while let Some(at) = (0..items.len())
        .find(|&at| !is_needed[at] && !provided[at].is_disjoint(&words) && is_candidate(&items[at]))
    {
        is_needed[at] = true;
        add_words(items[at].tokens(), &mut words);
    }
    let kept = items
        .iter()
        .zip(is_needed)
        .filter(|(_, is_needed)| *is_needed);
    kept.flat_map(|(item, _)| item.tokens()).collect()
}

/// Code as another crate must write it. The root of the crate `name` stands for any of its modules.
pub(super) fn from_outside(code: TokenStream, name: &str) -> TokenStream {
    let tokens = Vec::from_iter(code);
    let change = |(at, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), from_outside(group.stream(), name)).into()
        }
        TokenTree::Ident(word)
            if (word == "crate" || word == "super") && is_mark(tokens.get(at + 1), ':') =>
        {
            Ident::new(name, word.span()).into()
        }
        token => token.clone(),
    };
    tokens.iter().enumerate().map(change).collect()
}
