//! A `#[test]` that repeats the call of a Rust function.

use std::collections::BTreeSet;
use std::path::Path;

use ucsan_build::Recipe;
use ucsan_drivers::rust::DOUBLES;
use ucsan_explorer::Witness;
use ucsan_model::{FunctionId, Program};

use super::Reproducer;
use crate::Finding;
use crate::render::{printable, quoted};
use crate::rust::{self, Call};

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

pub(super) fn reproducer(
    (program, entry, recipe): (&Program, FunctionId, &Recipe),
    call: &Call<'_>,
    witness: &Witness,
    finding: Option<&Finding>,
    path: &Path,
) -> Reproducer {
    let (replay, function) = (&call.replay, call.function);
    let root = Path::new(program.unit(entry.unit()).map_or("", |unit| &unit.source));
    let is_lone = recipe.sources.iter().any(|source| source == root);
    let (file, stem) = (
        path.file_name().unwrap_or_default(),
        path.file_stem().unwrap_or_default(),
    );
    let command = match is_lone {
        true => format!(
            "rustc --edition 2021 --test {} -o a.out",
            quoted(&file.to_string_lossy())
        ),
        false => format!("cargo test --test {}", quoted(&stem.to_string_lossy())),
    };
    let mut caveats = BTreeSet::new();
    if !function.public || !replay.private.is_empty() {
        caveats.insert(format!(
            "it uses private items, so it compiles only inside {}",
            function.file
        ));
    }
    if is_lone && recipe.sources.len() > 1 {
        caveats.insert("the program's other files have to be compiled and linked with it".into());
    }
    if !witness.stubs.is_empty() {
        caveats.insert(
            "functions that did not run in the search run here, and may answer otherwise".into(),
        );
    }

    let mut notes = vec![finding.map_or_else(
        || "An input on which no fault occurs.".into(),
        |finding| {
            format!(
                "{} at {}",
                crate::render::text::headline(finding),
                finding.place
            )
        },
    )];
    notes.extend([String::new(), format!("    {command}"), String::new()]);
    notes.extend((!is_lone).then(|| "It belongs in the package's tests folder.".into()));
    notes.push("Undefined behaviour need not make a test fail; under Miri it does.".into());
    notes.extend(caveats.iter().map(|caveat| format!("Note: {caveat}.")));
    let comment = |note: &String| format!("// {}", printable(note)).trim_end().to_owned() + "\n";
    let mut text: String = notes.iter().map(comment).collect();
    text += "\n#![allow(unused)]\n\n";
    if is_lone && let Some(driver) = program.driven(entry).map(|(driver, _)| driver) {
        let name = &driver.name;
        text += &format!(
            "#[path = {:?}]\nmod {name};\nuse {name}::*;\n\n",
            root.to_string_lossy()
        );
    }

    let mut statements = replay.statements.clone();
    let is_watched = rust::is_watched(program, witness);
    if is_watched {
        // A panic must not keep the arguments from being read.
        let call = statements.pop().unwrap_or_default();
        statements.push(format!(
            "let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {{\n        \
             {call}\n        (&Read(&result)).read();\n    }}));"
        ));
        statements.extend(
            replay
                .changed
                .iter()
                .map(|name| format!("(&Read(&{name})).read();")),
        );
    } else {
        statements.push("std::hint::black_box(&result);".into());
    }
    let body: String = statements
        .iter()
        .map(|line| format!("    {line}\n"))
        .collect();
    text += &format!("#[test]\nfn reproduce() {{\n{body}}}\n");
    if is_watched {
        text += &format!("\n{READ}");
    }
    if DOUBLE_NAMES.iter().any(|name| {
        body.replace("::leak(", "")
            .replace(".leak(", "")
            .contains(name)
    }) {
        text += &format!("\n{DOUBLES}");
    }
    let mut sources = recipe.sources.clone();
    sources.extend([root.to_owned(), function.file.clone().into()]);
    Reproducer {
        path: path.to_owned(),
        text,
        command,
        sources,
        caveats,
        native: None,
    }
}
