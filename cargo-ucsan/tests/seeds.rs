//! The life of a finding on the command line: found, replayed, edited, reproduced and fixed.
#![cfg(feature = "engine")]

use std::fs;
use std::path::Path;
use std::process::Command;

const SOURCE: &str = "struct tree { struct tree *left; unsigned slot; };
int walk(struct tree *t) {
    int slots[4] = {0}, marker = 1234;
    return t->left ? slots[t->left->slot] : marker;
}
";

/// Runs a command, checks its exit code and that it printed `text`, and gives all that it printed.
fn expect(folder: &Path, words: &[&str], code: i32, text: &str) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_cargo-ucsan"))
        .args(words)
        .current_dir(folder)
        .env_remove("CARGO_TARGET_DIR")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(code), "{words:?}:\n{printed}");
    assert!(printed.contains(text), "{words:?}:\n{printed}");
    printed
}

#[test]
fn from_a_finding_to_its_fix() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("a 'project' $HOME é");
    ucsan_model::files::write_atomic(&folder.join("walk.c"), SOURCE.as_bytes()).unwrap();
    let run = ["run", "walk.c", "--entry", "walk"];
    let found = expect(&folder, &run, 1, "confirmed by AddressSanitizer");
    let (_, rest) = found.split_once("cargo ucsan replay ").unwrap();
    let seed = rest.lines().next().unwrap();
    let on_seed = |action, flags: &[&str], code, text| {
        let words = [&["seed", action, seed], flags].concat();
        expect(&folder, &words, code, text);
    };

    expect(&folder, &["replay", seed], 1, "t->left->slot = 4");
    expect(&folder, &["replay", seed, "--gdb"], 1, "marker = 1234");
    on_seed("report", &[], 0, "int walk(struct tree *t)");
    on_seed("report", &["--format", "json"], 0, "\"references\"");

    let solve = |constraint, code, text| {
        let flags = ["--where", constraint, "-o", "edited.seed"];
        on_seed("solve", &flags, code, text);
    };
    solve("t->slot > 2 && t->slot < 3", 1, "unsatisfiable");
    solve("t->size == 1", 2, "its fields are left, slot");
    assert!(!folder.join("edited.seed").exists());
    solve("t->left->slot < 4", 0, "");
    expect(&folder, &["replay", "edited.seed"], 0, "passed");

    let reproduce = |file, code, text| on_seed("reproduce", &["-o", file], code, text);
    reproduce("repro.c", 0, "clang -g -fsanitize=address repro.c");
    reproduce("walk.c", 2, "is a source of the program");
    expect(&folder, &["replay", "repro.c"], 2, "is not a valid seed");

    let moved = root.path().join("clone");
    fs::rename(&folder, &moved).unwrap();
    expect(&moved, &["replay", seed], 1, "out-of-bounds");
    fs::write(moved.join("walk.c"), SOURCE.replace("slot]", "slot % 4]")).unwrap();
    ucsan_model::files::write_atomic(&folder.join("walk.c"), SOURCE.as_bytes()).unwrap();
    expect(&moved, &["replay", seed], 0, "walk.c has changed");
}

#[test]
fn findings_of_bundled_tests_replay_and_are_confirmed() {
    let folder = tempfile::tempdir().unwrap();
    for name in [
        "assumptions",
        "custom_model",
        "input_freed",
        "use_after_return",
    ] {
        let run = ["run", name, "-q", "--format", "json"];
        let output = expect(folder.path(), &run, 1, "");
        let report: serde_json::Value = serde_json::from_str(&output).unwrap();
        let findings = report["findings"].as_array().unwrap();
        assert!(!findings.is_empty(), "{output}");
        for finding in findings {
            assert_eq!(finding["confirmation"]["confirmed"], true, "{finding:#}");
            let seed = finding["seed"].as_str().unwrap();
            expect(folder.path(), &["replay", seed], 1, "");
        }
    }
}
