//! A `#[test]` that repeats the call of a Rust function.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ucsan_model::Finding;
use ucsan_model::words::{printable, quoted};

use super::call::Call;
use super::source::DOUBLES;

/// What a test that uses any double has in its text.
const DOUBLE_NAMES: [&str; 8] = [
    "panic_at(",
    "tick(",
    "leak(",
    "Owner",
    "owner(",
    "items_claiming(",
    "replies(",
    "Reader(",
];

/// Formats a value if its type allows that, and so reads all of it.
const READ: &str = "\
struct Read<'a, T>(&'a T);
trait Formatted {
    fn read(&self);
}
impl<T: std::fmt::Debug> Formatted for Read<'_, T> {
    fn read(&self) {
        println!(\"{:?}\", self.0);
    }
}
trait Opaque {
    fn read(&self) {}
}
impl<T> Opaque for &Read<'_, T> {}
";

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
            format!("rustc --edition 2021 --test {} -o a.out", quoted(&file))
        } else {
            let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
            format!("cargo test --test {}", quoted(&stem))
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
        let mut text = self.heading(finding) + "\n#![allow(unused)]\n\n";
        if self.is_lone() {
            let name = self.call.crate_name;
            let root = self.root.to_string_lossy();
            text += &format!("#[path = {root:?}]\nmod {name};\nuse {name}::*;\n\n");
        }
        let indented = |line: String| format!("    {line}\n");
        let body: String = self.statements().into_iter().map(indented).collect();
        text += &format!("#[test]\nfn reproduce() {{\n{body}}}\n");
        if self.reads_results {
            text += &format!("\n{READ}");
        }
        let without_methods = body.replace("::leak(", "").replace(".leak(", "");
        let is_used = |name: &&str| without_methods.contains(name);
        if DOUBLE_NAMES.iter().any(is_used) {
            text += &format!("\n{DOUBLES}");
        }
        text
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
        notes.push("Undefined behaviour need not make a test fail; under Miri it does.".into());
        notes.extend(self.caveats().iter().map(|text| format!("Note: {text}.")));
        let comment =
            |note: &String| format!("// {}", printable(note)).trim_end().to_owned() + "\n";
        notes.iter().map(comment).collect()
    }

    fn statements(&self) -> Vec<String> {
        let replay = &self.call.replay;
        let mut statements = replay.statements.clone();
        if !self.reads_results {
            statements.push("std::hint::black_box(&result);".into());
            return statements;
        }
        // A panic must not keep the arguments from being read.
        let call = statements.pop().unwrap_or_default();
        statements.push(format!(
            "let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {{\n        \
             {call}\n        (&Read(&result)).read();\n    }}));"
        ));
        let read = |name: &String| format!("(&Read(&{name})).read();");
        statements.extend(replay.changed.iter().map(read));
        statements
    }
}
