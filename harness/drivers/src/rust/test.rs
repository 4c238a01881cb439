//! A `#[test]` that repeats the call of a Rust function.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ucsan_model::Finding;
use ucsan_model::driver::Make;
use ucsan_model::words::{printable, quoted};

use super::api::names_in;
use super::call::Call;
use super::source::DOUBLES;

/// The flags under which a reproducer fails: the checks of a release build, and AddressSanitizer,
/// and the standard library's checks of its callers. They need `RUSTC_BOOTSTRAP`.
pub const SANITIZER_FLAGS: &str =
    "-Zsanitizer=address -Zub-checks -Cdebug-assertions=off -Coverflow-checks=off";

/// What only a reproducer needs, laid out as [`DOUBLES`] is.
const SUPPORT: &str = include_str!("support.rs");

/// The items of some source, each with the name that it defines or implements a trait for.
fn items(source: &str) -> Vec<(&str, String)> {
    let mut items: Vec<(&str, String)> = Vec::new();
    for paragraph in source.split("\n\n").filter(|own| !own.starts_with("// ")) {
        if let Some((_, text)) = items.last_mut().filter(|_| paragraph.starts_with(' ')) {
            *text += &format!("\n\n{paragraph}");
            continue;
        }
        let code = paragraph
            .lines()
            .filter(|line| !line.trim_start().starts_with("///"));
        let mut names = code.flat_map(names_in);
        names.find(|word| matches!(*word, "fn" | "struct" | "static" | "for" | "trait"));
        items.push((names.next().unwrap_or_default(), paragraph.to_owned()));
    }
    items
}

/// The reproducer of one call.
pub struct Test<'a> {
    pub call: &'a Call<'a>,
    /// Where it will be saved.
    pub path: &'a Path,
    /// The crate's root file.
    pub root: &'a Path,
    /// The files that the user named, among which the root of a package's crate is not.
    pub sources: &'a [PathBuf],
    /// Whether the explored run called a function that did not really run.
    pub had_stubs: bool,
    /// Whether the fault shows only when the result or a changed argument is read.
    pub reads_results: bool,
}

impl Test<'_> {
    /// Whether the crate is a file that no package holds.
    fn is_lone(&self) -> bool {
        self.sources.iter().any(|source| source == self.root)
    }

    /// The shell command that builds it, in the folder where it is saved.
    pub fn command(&self) -> String {
        if self.is_lone() {
            let file = self.path.file_name().unwrap_or_default().to_string_lossy();
            let rustc = format!("RUSTC_BOOTSTRAP=1 rustc --edition 2021 {SANITIZER_FLAGS}");
            let name = self.call.driver.name.trim_start_matches("r#");
            format!(
                "{rustc} --crate-type rlib --crate-name {name} {} && \
                 {rustc} --extern {name}=lib{name}.rlib --test {} -o a.out",
                quoted(&self.root.to_string_lossy()),
                quoted(&file)
            )
        } else {
            let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
            format!(
                "RUSTC_BOOTSTRAP=1 RUSTFLAGS='{SANITIZER_FLAGS}' ASAN_OPTIONS=detect_leaks=0 \
                 cargo test --target x86_64-unknown-linux-gnu --test {}",
                quoted(&stem)
            )
        }
    }

    /// Where it may behave otherwise than the explored run did, as sentences.
    pub fn caveats(&self) -> BTreeSet<String> {
        let Call {
            function, replay, ..
        } = self.call;
        let mut caveats = BTreeSet::new();
        if !function.public || !replay.private.is_empty() {
            let file = &function.file;
            caveats.insert(format!(
                "it uses private items, so it compiles only inside {file}"
            ));
        }
        if self.is_lone() && self.sources.len() > 1 {
            caveats
                .insert("the program's other files have to be compiled and linked with it".into());
        }
        if self.had_stubs {
            caveats.insert(
                "functions that did not run in the search run here, and may answer otherwise"
                    .into(),
            );
        }
        caveats
    }

    /// `finding` is none for a run without a fault.
    pub fn text(&self, finding: Option<&Finding>) -> String {
        let text = self.heading(finding) + "\n#![allow(unused)]\n\n";
        text + &self.function("#[test]\nfn reproduce")
    }

    /// The same calls as a plain function `reproduce`, for a program that links the crate.
    pub fn bare(&self) -> String {
        self.function("fn reproduce")
    }

    fn function(&self, head: &str) -> String {
        let indented = |line: String| format!("    {line}\n");
        let body: String = self.statements().into_iter().map(indented).collect();
        let is_counted = self.definitions(&body).contains("fn one_too_many");
        let count = if is_counted {
            "    let _count = Count;\n"
        } else {
            ""
        };
        let function = format!("{head}() {{\n{count}{body}}}\n");
        function.clone() + &self.definitions(&function)
    }

    /// The stand-ins and helpers that a test names, and those that they name.
    fn definitions(&self, test: &str) -> String {
        let generated = self.call.driver.nodes.iter().filter_map(|node| match node {
            Make::StandIn { name, source } => Some((name.as_str(), source.clone())),
            _ => None,
        });
        let all: Vec<_> = generated
            .chain(items(DOUBLES))
            .chain(items(SUPPORT))
            .collect();
        let mut named = BTreeSet::new();
        let mut left = Vec::from_iter(names_in(test));
        while let Some(name) = left.pop() {
            if named.insert(name) {
                let defining = all.iter().filter(|(own, _)| *own == name);
                let code = defining.flat_map(|(_, text)| text.lines());
                left.extend(
                    code.filter(|line| !line.starts_with("///"))
                        .flat_map(names_in),
                );
            }
        }
        let used = all.iter().filter(|(name, _)| named.contains(name));
        used.map(|(_, text)| format!("\n{}\n", text.trim_end()))
            .collect()
    }

    fn heading(&self, finding: Option<&Finding>) -> String {
        let mut notes = vec![match finding {
            Some(finding) => format!("{} at {}", finding.headline(), finding.place),
            None => "An input on which no fault occurs.".into(),
        }];
        let command = format!("    {}", self.command());
        notes.extend([String::new(), command, String::new()]);
        if !self.is_lone() {
            notes.push("It belongs in the package's tests folder.".into());
        }
        notes.push(
            "Only Miri sees an uninitialised or invalid value, a wrong layout or a stray pointer."
                .into(),
        );
        notes.extend(self.caveats().iter().map(|text| format!("Note: {text}.")));
        let comment =
            |note: &String| format!("// {}", printable(note)).trim_end().to_owned() + "\n";
        notes.iter().map(comment).collect()
    }

    fn statements(&self) -> Vec<String> {
        let replay = &self.call.replay;
        if self.reads_results {
            return replay.reading.clone();
        }
        let mut statements = replay.statements.clone();
        if statements
            .last()
            .is_some_and(|last| last.starts_with("let result"))
        {
            statements.push("std::hint::black_box(&result);".into());
        }
        statements
    }
}
