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

/// The exit code, and all that was printed.
fn ucsan(folder: &Path, words: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-ucsan"));
    let command = command
        .args(words)
        .current_dir(folder)
        .env_remove("CARGO_TARGET_DIR");
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    (output.status.code().unwrap(), text)
}

#[test]
fn from_a_finding_to_its_fix() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("a 'project' $HOME é");
    ucsan_model::files::write_atomic(&folder.join("walk.c"), SOURCE.as_bytes()).unwrap();
    let expect = |folder: &Path, words: &[&str], code: i32, text: &str| {
        let (status, output) = ucsan(folder, words);
        assert!(
            status == code && output.contains(text),
            "{words:?} gave {status}:\n{output}"
        );
        output
    };
    let found = expect(
        &folder,
        &["run", "walk.c", "--entry", "walk"],
        1,
        "confirmed by AddressSanitizer",
    );
    let seed = found
        .lines()
        .find_map(|line| line.split_once("cargo ucsan replay "))
        .unwrap()
        .1;

    expect(&folder, &["replay", seed], 1, "t->left->slot = 4");
    expect(&folder, &["replay", seed, "--gdb"], 1, "marker = 1234");
    expect(
        &folder,
        &["seed", "report", seed],
        0,
        "int walk(struct tree *t)",
    );
    expect(
        &folder,
        &["seed", "report", seed, "--format", "json"],
        0,
        "\"references\"",
    );

    let solve = |constraint| {
        [
            "seed",
            "solve",
            seed,
            "--where",
            constraint,
            "-o",
            "edited.seed",
        ]
    };
    expect(
        &folder,
        &solve("t->slot > 2 && t->slot < 3"),
        1,
        "unsatisfiable",
    );
    expect(
        &folder,
        &solve("t->size == 1"),
        2,
        "its fields are left, slot",
    );
    assert!(!folder.join("edited.seed").exists());
    expect(&folder, &solve("t->left->slot < 4"), 0, "");
    expect(&folder, &["replay", "edited.seed"], 0, "passed");

    expect(
        &folder,
        &["seed", "reproduce", seed, "-o", "repro.c"],
        0,
        "clang -g -fsanitize=address repro.c",
    );
    expect(
        &folder,
        &["seed", "reproduce", seed, "-o", "walk.c"],
        2,
        "is a source of the program",
    );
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
        let (_, output) = ucsan(folder.path(), &["run", name, "-q", "--format", "json"]);
        let report: serde_json::Value = serde_json::from_str(&output).unwrap();
        let findings = report["findings"].as_array().unwrap();
        assert!(!findings.is_empty(), "{output}");
        for finding in findings {
            assert_eq!(finding["confirmation"]["confirmed"], true, "{finding:#}");
            let (status, output) = ucsan(
                folder.path(),
                &["replay", finding["seed"].as_str().unwrap()],
            );
            assert_eq!(status, 1, "{output}");
        }
    }
}
