//! What the command prints, and the stored files that every later version must open.

use serde_json::Value;

use crate::sandbox::Sandbox;

/// The files in `fixtures` are never regenerated. A new format gets a new file.
fn with_fixtures() -> Sandbox {
    let sandbox = Sandbox::new();
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mset/fixtures/.");
    let copied = sandbox.start("cp").args(["-R", fixtures, "."]).status();
    assert!(copied.unwrap().success());
    sandbox
}

const STORED: &str = "test --sanitizer every_tag.xml --test-case-dir cases";

/// Whether `new` has every field of `old`, with the same value.
fn extends(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(fields) => fields
            .iter()
            .all(|(key, value)| key == "compiler" || extends(&new[key], value)),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .all(|(index, item)| extends(&new[index], item)),
        _ => new == old,
    }
}

#[test]
fn stored_files_still_open() {
    let sandbox = with_fixtures();
    let ran = sandbox.run(&format!("{STORED} --expect report_1.json --format json -q"));
    let old = serde_json::from_str(&sandbox.read("report_1.json")).unwrap();
    assert!(extends(&ran.json(), &old) && ran.err.is_empty(), "{ran:#?}");
    sandbox
        .run(&format!("{STORED} --expect table_1.tsv"))
        .prints("reported");
    sandbox.program("double_free_stored_0", "return TEST_CASE_SUCCESSFUL_VALUE;");
    for file in ["report_1.json", "table_1.tsv"] {
        sandbox
            .run(&format!("{STORED} --expect {file}"))
            .fails(1, "double_free_stored is missed");
    }
}

#[test]
fn each_format_shows_the_verdicts() {
    let sandbox = with_fixtures();
    let report = |format| sandbox.run(&format!("{STORED} --format {format}"));
    report("markdown").prints("| Sanitizer | Linear OOBA | Double-free |\n|---|---|---|\n| <all> & tags | 0 (0%) | 1 (100%) |");
    report("junit")
        .prints(r#"<testsuite name="&lt;all&gt; &amp; tags" tests="2" skipped="0" errors="0" failures="1">"#)
        .fails(0, "2 of 2 results came from the cache");
    let html = report("html");
    html.prints(r#"<i class="missed" title="linear_ooba_stored: missed"#);
    for text in ["<all>", "src=", "href=", "url("] {
        html.omits(text);
    }
    report("text").omits("\x1b");
    report("text --color always").prints("\x1b[32m    reported");
}

#[test]
fn lists_name_the_cases_and_what_each_sanitizer_lacks() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("list").out.lines().count(), 232);
    let list = sandbox.run("list --sanitizers --format json").json();
    let entries = list["sanitizers"].as_array().unwrap();
    let entry = |name| entries.iter().find(|entry| entry["name"] == name).unwrap();
    assert_eq!(entry("asan")["ready"], true);
    assert_eq!(
        entry("qasan")["problem"],
        "`sanitizers/qasan/qasan` was not found"
    );
}

#[test]
fn every_help_has_examples() {
    let sandbox = Sandbox::new();
    for command in ["", "test", "list", "generate", "compile"] {
        sandbox
            .run(&format!("{command} --help"))
            .prints(&format!(":\n  cargo mset {command}"));
    }
}
