//! `cargo ucsan test`, and that it can fail.

use crate::support::{Folder, OVERFLOW, rows};

/// Ends with 200 at two places, and with 7 at one.
const PROGRAM: &str = "
#include <stdlib.h>
void cal(int x) {
    if (x == 1) exit(200);
    if (x == 2) exit(200);
    if (x == 3) exit(7);
}
";

fn suite(tests: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(&[(
        "s/metadata/cal.yaml",
        "entry: \"cal\"\nscope:\n  - \"cal\"\n  - \"exit\"\n",
    )]);
    for (name, lines) in tests {
        folder.write(
            format!("s/tests/{name}.c"),
            format!("// METADATA: cal.yaml\n{lines}{PROGRAM}"),
        );
    }
    folder
}

#[test]
fn each_wrong_annotation_fails() {
    let folder = suite(&[
        ("right", "// FLAG: 200,2\n// DISCARD: 7 8\n// ABSENT: 199"),
        ("wrong_flag", "// FLAG: 200 201 7"),
        ("wrong_count", "// FLAG: 200,3 7"),
        ("unlisted", "// FLAG: 200"),
        ("present", "// FLAG: 200\n// ABSENT: 7"),
    ]);
    let results = folder.json("test s --format json", 1);
    let problems = |test: &serde_json::Value| format!("{} {}", test["name"], test["problems"]);
    let problems: Vec<_> = rows(&results, "tests").map(problems).collect();
    assert_eq!(
        problems,
        [
            r#""present" ["ABSENT: a run ended with 7"]"#,
            r#""right" []"#,
            r#""unlisted" ["a run ended with 7, which no FLAG or DISCARD lists"]"#,
            r#""wrong_count" ["FLAG: the seeds for 200 number 2, not 3"]"#,
            r#""wrong_flag" ["FLAG: no run ended with 201"]"#,
        ]
    );
    folder.succeeds("test s right").prints("1 passed, 0 failed");
    folder
        .ucsan("test s --filter wrong")
        .exits(1)
        .prints("0 passed, 2 failed")
        .prints("code-200-");
}

#[test]
fn exactly_the_marked_findings_must_be_reported() {
    let folder = Folder::with(&[]);
    for (name, from, to) in [
        ("right", "= 1;", "= 1; // FINDING: 152"),
        ("unmarked", "", ""),
        ("wrong_code", "= 1;", "= 1; // FINDING: 151"),
        ("wrong_line", "slots[0];", "slots[0]; // FINDING: 152"),
    ] {
        folder.write(
            format!("test/{name}.c"),
            format!("// RUN: --entry store\n{}", OVERFLOW.replacen(from, to, 1)),
        );
    }
    (folder.ucsan("test .").exits(1))
        .prints("1 passed, 3 failed")
        .prints(": unmarked wrong_code wrong_line")
        .prints("151 (use-after-free) was not reported at line 4")
        .prints("152 (out-of-bounds) was reported at line 4, where no FINDING expects it");
}

#[test]
fn a_test_that_cannot_run_does_not_stop_the_others() {
    let folder = suite(&[
        ("right", "// FLAG: 200 7"),
        ("word", "// ENV: trace_bound"),
        ("syntax", "("),
    ]);
    folder
        .ucsan("test s")
        .exits(3)
        .prints("1 passed, 2 failed")
        .prints("ENV has no word `trace_bound`");
    folder.ucsan("test s word").exits(2);
}

#[test]
fn every_env_word_is_known() {
    let words = "trace_bounds checker_nullderef KO_CHECKER_UBI no_upcast trace_bb KO_TRACE_BB KO_RESIGN_PTRARGS \
                 KO_WRAP_INDIRECT_CALL KO_USE_NATIVE_LIBCXX concrete_globals no_enlarge debug";
    suite(&[("all", &format!("// FLAG: 200 7\n// ENV: {words}"))]).succeeds("test s");
}

#[test]
fn bundled_tests_are_selected_by_name_or_filter() {
    let folder = Folder::with(&[]);
    folder
        .succeeds("test --filter linklist")
        .prints("] linklist\n");
    folder.succeeds("test linklist").prints("1 passed");
    folder
        .succeeds("test --list")
        .prints("\nlinklist\n")
        .prints("\nmethods_cpp\n");
}

#[test]
fn run_follows_the_annotations_of_a_test_file() {
    let folder = suite(&[("one", "// FLAG: 200 7")]);
    folder.succeeds("run s/tests/one.c").says("code 7");
}
