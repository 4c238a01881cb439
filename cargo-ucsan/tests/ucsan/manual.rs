//! Runs the commands that the README and the docs show, in a project that has what they name.

mod links;
mod reference;
mod tutorial;

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Folder, OVERFLOW, clang, package};

/// These build or test the checkout itself, which is what runs this test.
const OF_THE_CHECKOUT: [&str; 4] = ["./x ", "cargo install ", "cargo test ", "cargo run "];
/// A whole measurement takes minutes.
const ONE_CASE: &str = "mset test --filter double_free_used_memory_heap_direct_read";

const TREE: &str = "struct tree { struct tree *left, *right; unsigned slot; };
int visit(struct tree *t, unsigned len) {
    char slots[8] = {0};
    return t->left->right->slot < 8 && len > 7 && len < 12 ? slots[len] : 0;
}";
const HARNESS: &str = "int store(unsigned index);
int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size) {
    return size > 0 && store(data[0]);
}";
const PARSER: &str = "pub struct Parser;
impl Parser {
    pub fn next(bytes: &[u8; 2], at: u8) -> u8 { unsafe { *bytes.as_ptr().add(at as usize % 3) } }
}";
const BUILD_SCRIPT: &str = r#"fn main() {
    let script = "$CC -c store.c -o $OUT_DIR/store.o && ar cr $OUT_DIR/libz.a $OUT_DIR/store.o";
    assert!(std::process::Command::new("sh").args(["-c", script]).status().unwrap().success());
}"#;

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(checkout().join("docs")).unwrap();
    let mut pages: Vec<_> = docs.map(|entry| entry.unwrap().path()).collect();
    pages.retain(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.extend(["README.md", "CONTRIBUTING.md"].map(|name| checkout().join(name)));
    pages.sort();
    pages
}

/// Only the sources, since someone may have built the examples where they are.
fn copy_examples(folder: &Folder, to: &Path) {
    let files =
        "record.c lines/Makefile lines/lines.c lines/lines.h stack/Cargo.toml stack/src/lib.rs";
    for name in files.split(' ') {
        let path = Path::new("examples").join(name);
        folder.write(to.join(&path), fs::read(checkout().join(&path)).unwrap());
    }
}

fn project() -> Folder {
    let needs = "[dependencies]\nlibz-sys.path = 'z'\nrustdx.path = 'dx'";
    let folder = Folder::with(&[
        ("Cargo.toml", &package("app", needs)),
        ("src/lib.rs", ""),
        ("src/store.c", OVERFLOW),
        (
            "z/Cargo.toml",
            &package("libz-sys", "[features]\nstatic = []"),
        ),
        ("z/build.rs", BUILD_SCRIPT),
        ("z/src/lib.rs", ""),
        ("z/store.c", OVERFLOW),
        ("dx/Cargo.toml", &package("rustdx", "")),
        (
            "dx/src/lib.rs",
            &format!("pub mod bytes_helper {{ {PARSER} }}"),
        ),
        ("parser.rs", PARSER),
        ("tests/.keep", ""),
        ("main.c", "int main(void) { return 0; }"),
        ("util.c", OVERFLOW),
        ("a.c", OVERFLOW),
        ("Makefile", "main: main.c\n"),
        ("example.c", OVERFLOW),
        ("note.yaml", "entry: store"),
        ("tree.c", TREE),
        ("harness.c", HARNESS),
        ("lib.c", OVERFLOW),
        ("notes.c", include_str!("library/notes.c")),
        ("notes.h", include_str!("library/notes.h")),
        ("json.dict", "\"null\""),
    ]);
    copy_examples(&folder, Path::new(""));
    let command = serde_json::json!([
        { "directory": folder.path(""), "file": "util.c", "command": "cc -c util.c" }
    ]);
    folder.write("build/compile_commands.json", command.to_string());
    folder.fake_tool("clang", &format!("exec '{}' \"$@\"", clang().display()));
    folder
}

/// Saves the seed of an entry's first finding under a name that a page uses.
fn seed(folder: &Folder, target: &str, name: &str) {
    let report = folder.report(&format!("--no-confirm {target}"), 1);
    let saved = report["findings"][0]["seed"].as_str().unwrap();
    fs::copy(folder.path(saved), folder.path(name)).unwrap();
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.map(|block| block.split_once('\n').unwrap())
}

/// Each command of a block, with the lines that it is shown to print.
fn commands<'a>((language, text): (&str, &'a str)) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut found = Vec::new();
    let mut lines = text.lines();
    if language == "sh" {
        found.extend(lines.map(|line| (line, Vec::new())));
    } else if let Some(command) = lines.next().and_then(|line| line.strip_prefix("$ ")) {
        found.push((command, lines.collect()));
    }
    found.retain(|(line, _)| !OF_THE_CHECKOUT.iter().any(|own| line.contains(own)));
    found
}

/// The output must start with the lines that are shown, where `...` stands for any lines. Several
/// programs of calls lead to one fault, so the one that is shown need not be the one that is found.
#[track_caller]
fn assert_prints(command: &str, output: &str, shown: &[&str]) {
    let mut printed = output.lines();
    let (mut may_skip, mut is_call) = (false, false);
    for &line in shown {
        is_call = line.starts_with("     calls  ") || is_call && line.starts_with("            ");
        if is_call || line == "..." {
            may_skip = true;
        } else if std::mem::take(&mut may_skip) {
            assert!(
                printed.any(|own| own == line),
                "{command}: no `{line}` in\n{output}"
            );
        } else {
            assert_eq!(printed.next(), Some(line), "{command}:\n{output}");
        }
    }
}

#[test]
fn every_command_that_is_shown_works() {
    let folder = project();
    seed(&folder, "tree.c --entry visit", "bug.seed");
    seed(&folder, "util.c --entry store", "FINDING.seed");
    seed(&folder, "parser.rs --entry Parser::next", "SEED");
    for part in 2..=4 {
        folder.ucsan(&format!("scan --partition hash:{part}/4 --out part{part}"));
    }
    let mut count = 0;
    for page in pages().iter().filter(|page| !page.ends_with("tutorial.md")) {
        for (line, shown) in blocks(&fs::read_to_string(page).unwrap()).flat_map(commands) {
            let done = folder.shell(&line.replace("mset test", ONE_CASE));
            // 1 is for findings, and for a reproducer that the sanitizer stops.
            let finds = [
                "ucsan run",
                "ucsan scan",
                "ucsan merge",
                "ucsan replay",
                "./a.out",
            ];
            let most = i32::from(finds.iter().any(|words| line.contains(words)));
            let worked = done.code.is_some_and(|code| code <= most);
            assert!(worked, "{}: {line}\n{done:#?}", page.display());
            assert_prints(line, &done.stdout, &shown);
            count += 1;
        }
    }
    assert!(count > 25, "only {count} commands were found");
}
