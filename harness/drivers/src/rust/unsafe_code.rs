//! Lists the unsafe code that a crate's build has, and the features that would add more.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, LineColumn, TokenStream, TokenTree};
use ucsan_model::driver::Block;

use super::text::{inside, is_group, is_mark, is_word, unsafe_body, unsafe_lines};

#[derive(Default)]
pub struct UnsafeCode {
    pub blocks: Vec<Block>,
    /// The features that are off, and without which some unsafe code is left out.
    pub features: BTreeSet<String>,
}

/// What is known of the configuration, beside the crate's `--cfg` flags.
const SETTINGS: [(&str, &str); 5] = [
    ("target_arch", "x86_64"),
    ("target_endian", "little"),
    ("target_family", "unix"),
    ("target_os", "linux"),
    ("target_pointer_width", "64"),
];
const UNSET: [&str; 6] = [
    "debug_assertions",
    "doc",
    "doctest",
    "miri",
    "test",
    "windows",
];

struct Reader<'a> {
    file: &'a Path,
    /// The features that are on.
    features: &'a [&'a str],
    found: &'a mut UnsafeCode,
}

impl UnsafeCode {
    /// A file that cannot be read or does not lex has none.
    pub fn of(files: &[PathBuf], features: &[&str]) -> Self {
        let mut found = Self::default();
        for file in files
            .iter()
            .filter(|file| file.extension().is_some_and(|end| end == "rs"))
        {
            let text = fs::read_to_string(file).unwrap_or_default();
            let mut left = Vec::from_iter(text.parse::<TokenStream>());
            let found = &mut found;
            let mut reader = Reader {
                file,
                features,
                found,
            };
            while let Some(stream) = left.pop() {
                reader.read(&Vec::from_iter(stream), &mut left);
            }
        }
        found
    }
}

/// How many tokens the item, statement, field or arm at the start of these has.
fn item_length(tokens: &[TokenTree]) -> usize {
    let mut has_generics = false;
    let end = tokens.iter().position(|token| {
        has_generics |= is_mark(Some(token), '<') || is_word(Some(token), "where");
        is_group(Some(token), Delimiter::Brace)
            || is_mark(Some(token), ';')
            || is_mark(Some(token), ',') && !has_generics
    });
    end.map_or(tokens.len(), |end| end + 1)
}

impl Reader<'_> {
    /// The groups within the tokens go to `left`.
    fn read(&mut self, tokens: &[TokenTree], left: &mut Vec<TokenStream>) {
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            if is_mark(Some(token), '#') {
                let is_inner = is_mark(tokens.get(at + 1), '!');
                let after = at + 2 + usize::from(is_inner);
                let attribute = inside(tokens.get(after - 1));
                let mut wanted = BTreeSet::new();
                let is_off = is_word(attribute.first(), "test")
                    || is_word(attribute.first(), "cfg")
                        && self.holds(&inside(attribute.get(1)), &mut wanted) == Some(false);
                if is_off {
                    let rest = &tokens[after..];
                    let item = if is_inner {
                        rest
                    } else {
                        &rest[..item_length(rest)]
                    };
                    if !wanted.is_empty() && self.has_unsafe(item) {
                        self.found.features.append(&mut wanted);
                    }
                    at = after + item.len();
                    continue;
                }
            } else if let TokenTree::Group(group) = token {
                left.push(group.stream());
            } else if let Some(body) = unsafe_body(&tokens[at..]) {
                let position = |at: LineColumn| (at.line as u32, at.column as u32 + 1);
                self.found.blocks.push(Block {
                    file: self.file.to_string_lossy().into_owned(),
                    start: position(body.start()),
                    end: position(body.end()),
                });
            }
            at += 1;
        }
    }

    /// Of a module in another file, only that file is looked at.
    fn has_unsafe(&self, item: &[TokenTree]) -> bool {
        let mut text = TokenStream::from_iter(item.iter().cloned()).to_string();
        if let [.., keyword, name, end] = item
            && is_word(Some(keyword), "mod")
            && is_mark(Some(end), ';')
        {
            let folders = [self.file.with_extension(""), self.file.with_file_name("")];
            let names = [format!("{name}.rs"), format!("{name}/mod.rs")];
            let mut paths = folders
                .iter()
                .flat_map(|folder| names.iter().map(|name| folder.join(name)));
            text = paths
                .find_map(|path| fs::read_to_string(path).ok())
                .unwrap_or_default();
        }
        unsafe_lines(&text).is_ok_and(|lines| !lines.is_empty())
    }

    /// Whether a `cfg` predicate holds, if that is known. If it does not, `wanted` gets the features
    /// that could change that.
    fn holds(&self, predicate: &[TokenTree], wanted: &mut BTreeSet<String>) -> Option<bool> {
        let name = predicate.first()?.to_string();
        let value = predicate.get(2).map(|own| own.to_string().replace('"', ""));
        let operands = inside(predicate.get(1));
        let operands = operands.split(|token| is_mark(Some(token), ','));
        let mut outcomes = Vec::new();
        for operand in operands.filter(|own| !own.is_empty()) {
            let mut features = BTreeSet::new();
            outcomes.push((self.holds(operand, &mut features), features));
        }
        match (&*name, value) {
            ("not", _) => outcomes.first()?.0.map(|holds| !holds),
            ("all" | "any", _) => {
                let decisive = name == "any";
                let is_hopeless = |(holds, features): &(_, BTreeSet<_>)| {
                    *holds == Some(false) && features.is_empty()
                };
                if decisive || !outcomes.iter().any(is_hopeless) {
                    wanted.extend(outcomes.iter().flat_map(|(_, features)| features.clone()));
                }
                if outcomes.iter().any(|(holds, _)| *holds == Some(decisive)) {
                    return Some(decisive);
                }
                outcomes
                    .iter()
                    .all(|(holds, _)| holds.is_some())
                    .then_some(!decisive)
            }
            ("feature", Some(feature)) => {
                let is_on = self.features.contains(&&*feature);
                wanted.extend((!is_on).then_some(feature));
                Some(is_on)
            }
            (_, Some(value)) => SETTINGS
                .iter()
                .find(|(own, _)| *own == name)
                .map(|(_, own)| *own == value),
            ("unix", _) => Some(true),
            _ => UNSET.contains(&&*name).then_some(false),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_that_is_left_out_has_no_blocks_and_names_its_features() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("lib.rs");
        let text = r#"fn a() { unsafe { 1 } }
            #[cfg(feature = "on")] unsafe fn b() {}
            #[cfg(all(unix, feature = "off"))] impl<A, B> C<A, B> { fn c() { unsafe {} } }
            #[cfg(all(windows, feature = "other"))] fn d() { unsafe {} }
            #[cfg(feature = "safe")] fn e() {}
            #[cfg(feature = "module")] mod inner;
            #[cfg(test)] mod tests { fn f() { unsafe {} } }
            #[cfg(not(unknown))] fn g() { unsafe {} }"#;
        fs::write(&root, text).unwrap();
        fs::write(folder.path().join("inner.rs"), "unsafe fn h() {}").unwrap();
        let found = UnsafeCode::of(&[root], &["on"]);
        let lines = BTreeSet::from_iter(found.blocks.iter().map(|own| own.start.0));
        assert_eq!(lines, [1, 2, 8].into());
        assert_eq!(Vec::from_iter(found.features), ["module", "off"]);
    }
}
