//! The code that a crate's authors wrote to use it: tests, doctests, examples and cargo-fuzz targets.
//!
//! Each becomes a block of safe code in the driver. It shows which types go together, and it is the
//! only way into an exported macro. `items` gathers what a block needs from its file, `docs` finds
//! the blocks in comments, and `literals` turns the arguments in a block into input.

mod docs;
mod items;
mod literals;

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use walkdir::WalkDir;

use self::items::Item;
pub(super) use self::literals::{Part, parts};
use super::api::Span;
use super::text::{inside, is_group, is_word};

pub(super) struct Example {
    /// Such as `test grows`.
    pub title: String,
    pub span: Span,
    /// The items that it needs, and then its statements.
    pub code: TokenStream,
    /// The type of the variable [`FUZZ_INPUT`], if the code is a fuzz target's.
    pub input: Option<FuzzInput>,
}

#[derive(Clone, Copy)]
pub(super) enum FuzzInput {
    Bytes,
    Text,
}

pub(super) const FUZZ_INPUT: &str = "fuzz_input";

/// The examples of one crate.
#[derive(Default)]
pub struct Examples {
    /// That of the crate.
    pub(super) name: String,
    pub(super) all: Vec<Example>,
    /// The macros that hold unsafe code, or call one that does.
    pub(super) unsafe_macros: Vec<(String, Span)>,
    /// The files outside the crate that were read.
    pub files: Vec<PathBuf>,
}

/// What a file is for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Source,
    Test,
    Program,
}

const FOLDERS: [(&str, Role); 3] = [
    ("tests", Role::Test),
    ("examples", Role::Program),
    ("fuzz/fuzz_targets", Role::Program),
];

impl Examples {
    /// `sources` are the files of the crate `name`, and `package` is the folder of its manifest.
    /// Code that has `unsafe` is left out, since it could be at fault itself.
    pub fn of(name: &str, sources: &[PathBuf], package: Option<&Path>) -> Self {
        let mut files = Vec::from_iter(sources.iter().map(|file| (file.clone(), Role::Source)));
        let mut found = Self {
            name: name.into(),
            ..Self::default()
        };
        for (folder, role) in FOLDERS {
            let walk = package.map(|package| WalkDir::new(package.join(folder)).max_depth(2));
            for entry in walk.into_iter().flat_map(WalkDir::sort_by_file_name) {
                let path = entry.map(|own| own.into_path()).unwrap_or_default();
                if path.extension().is_some_and(|end| end == "rs") && path.is_file() {
                    found.files.push(path.clone());
                    files.push((path, role));
                }
            }
        }
        let mut macros = Vec::new();
        for (file, role) in &files {
            let text = fs::read_to_string(file).unwrap_or_default();
            let Ok(tokens) = text.parse::<TokenStream>() else {
                continue;
            };
            if *role == Role::Source {
                found.all.extend(docs::examples(&tokens, name, file));
            }
            let mut reader = Reader {
                name,
                file,
                role: *role,
                examples: &mut found.all,
                macros: &mut macros,
            };
            reader.module(tokens);
        }
        found.all.retain(|own| !mentions(&own.code, "unsafe"));
        let mut marks = vec!["unsafe".to_owned()];
        while let Some(mark) = marks.pop() {
            for (name, span, _) in macros.extract_if(.., |(.., body)| mentions(body, &mark)) {
                marks.push(name.clone());
                found.unsafe_macros.push((name, span));
            }
        }
        found
    }
}

/// Whether a word occurs at any depth.
pub(super) fn mentions(code: &TokenStream, word: &str) -> bool {
    code.clone().into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(&group.stream(), word),
        token => is_word(Some(&token), word),
    })
}

fn span(file: &Path, token: &TokenTree) -> Span {
    Span {
        file: file.to_owned(),
        line: token.span().start().line as u32,
        column: 1,
    }
}

fn lexed(text: &str) -> TokenStream {
    text.parse().unwrap_or_default()
}

struct Reader<'a> {
    name: &'a str,
    file: &'a Path,
    role: Role,
    examples: &'a mut Vec<Example>,
    macros: &'a mut Vec<(String, Span, TokenStream)>,
}

impl Reader<'_> {
    fn module(&mut self, tokens: TokenStream) {
        let all = items::split(tokens);
        let stem = self.file.file_stem().unwrap_or_default().to_string_lossy();
        for item in &all {
            let (Some(first), Some(last)) = (item.bare().first(), item.bare().last()) else {
                continue;
            };
            let (name, span) = (item.name(), span(self.file, first));
            let body = TokenStream::from_iter(inside(Some(last)));
            let (title, code, input) = match &*item.keyword() {
                "mod" => {
                    self.module(body);
                    continue;
                }
                "macro_rules" if self.role == Role::Source => {
                    self.macros.push((name, span, body));
                    continue;
                }
                "fn" if item.has_attribute("test") && !item.has_attribute("ignore") => {
                    (format!("test {name}"), body, None)
                }
                "fn" if name == "main" && self.role == Role::Program => {
                    (format!("example {stem}"), body, None)
                }
                "fuzz_target" => match fuzz_target(item) {
                    Some((code, input)) => (format!("fuzz target {stem}"), code, Some(input)),
                    None => continue,
                },
                _ => continue,
            };
            let mut whole = items::needed(&all, &code, self.name);
            whole.extend(ending_anyhow(&item.result(), code));
            self.examples.push(Example {
                title,
                span,
                code: items::from_outside(whole, self.name),
                input,
            });
        }
    }
}

/// A statement that runs a body which may return early. `result` is such as `-> Result<()>`.
fn ending_anyhow(result: &TokenStream, body: TokenStream) -> TokenStream {
    let block = proc_macro2::Group::new(Delimiter::Brace, body);
    let mut closure = lexed("||");
    closure.extend(result.clone().into_iter().chain([block.into()]));
    let mut statement = lexed("_ =");
    statement.extend([TokenTree::from(proc_macro2::Group::new(
        Delimiter::Parenthesis,
        closure,
    ))]);
    statement.extend(lexed("();"));
    statement
}

/// Reads `fuzz_target!(|data: &[u8]| body)`. A type that needs the crate `arbitrary` gives none.
fn fuzz_target(item: &Item) -> Option<(TokenStream, FuzzInput)> {
    let is_arguments = |token: &&TokenTree| matches!(token, TokenTree::Group(_));
    let closure = inside(item.bare().iter().find(is_arguments));
    let mut parts = closure.splitn(3, |token| token.to_string() == "|").skip(1);
    let (parameter, body) = (parts.next()?, parts.next()?);
    let input = match parameter {
        [_] => FuzzInput::Bytes,
        [.., last] if is_group(Some(last), Delimiter::Bracket) => FuzzInput::Bytes,
        [.., last] if is_word(Some(last), "str") => FuzzInput::Text,
        _ => return None,
    };
    let mut code = lexed(&format!("let {} = {FUZZ_INPUT};", parameter.first()?));
    code.extend(body.iter().cloned());
    Some((code, input))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_example_is_found_with_the_items_that_it_needs() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
            path
        };
        let library =
            "/// ```\n/// # use demo::f;\n/// f();\n/// ```\n/// ```ignore\n/// g\n/// ```
            pub fn f() {}
            macro_rules! raw { () => { unsafe {} } }
            macro_rules! outer { () => { raw!() } }
            macro_rules! plain { () => {} }
            mod tests { use super::*; #[test] fn unit() { crate::f() } }";
        let root = write("src/lib.rs", library);
        let test = "use other::X; struct A; impl Drop for A {} struct B;
            #[test] fn one() { A; } #[test] fn risky() { unsafe {} }";
        write("tests/all.rs", test);
        write("examples/show.rs", "fn main() -> R { h()? }");
        write(
            "fuzz/fuzz_targets/any.rs",
            "fuzz_target!(|d: &[u8]| { p(d) });",
        );
        write("tests/broken.rs", "fn (");
        let found = Examples::of("demo", &[root], Some(folder.path()));
        let text =
            |own: &Example| format!("{}: {}", own.title, own.code.to_string().replace(' ', ""));
        let expected = [
            "doctest of f: _=(||{usedemo::f;f();})();",
            "test unit: usedemo::*;_=(||{demo::f()})();",
            "test one: structA;implDropforA{}_=(||{A;})();",
            "example show: _=(||->R{h()?})();",
            "fuzz target any: _=(||{letd=fuzz_input;{p(d)}})();",
        ];
        assert_eq!(Vec::from_iter(found.all.iter().map(text)), expected);
        let macros = found.unsafe_macros.iter().map(|(name, _)| name);
        assert_eq!(Vec::from_iter(macros), ["raw", "outer"]);
    }
}
