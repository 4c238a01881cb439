//! MSET's command lines, and its folder of test cases.

use std::fs;

use crate::sandbox::{Ran, Sandbox, verdicts};

const CASE: &str = "double_free_used_memory_heap_direct_read";

#[test]
fn evaluate_runs_the_files_in_the_folder() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("--generate --test-case-dir cases --filter {CASE}"))
        .prints("");
    sandbox.program(&format!("{CASE}_0"), "return 1;");
    sandbox.program(&format!("{CASE}_1"), "return 43;");
    sandbox.program("added_0", "#ifdef BASELINE\nreturn 42;\n#endif\nreturn 1;");
    sandbox.write("cases/notes.c", "");
    fs::rename(sandbox.path("cases"), sandbox.path("test_cases")).unwrap();
    fs::create_dir(sandbox.path("build")).unwrap();
    let mut command =
        sandbox.command("--evaluate ../mine.xml --evaluate-baseline --print-table-summary");
    Ran::from(command.current_dir(sandbox.path("build")).output())
        .prints(&format!("reported  mine::{CASE}"))
        .prints("reported  mine::added")
        .prints("missed  mine (baseline)::added")
        .prints("| mine | 1 (100%) |")
        .fails(0, "notes.c belongs to no case");
}

#[test]
fn run_all_variants_goes_on_after_a_miss() {
    let sandbox = Sandbox::with("a_0", "return 42;");
    sandbox.program("a_1", "return 1;");
    let arguments = "--evaluate mine.xml --test-case-dir cases --verbose";
    let ran = sandbox.run(arguments);
    ran.prints("a_0.c: missed").omits("a_1.c");
    sandbox
        .run(&format!("{arguments} --run-all-variants"))
        .prints("a_1.c: reported");
}

#[test]
fn binaries_are_kept_and_evaluated_without_a_compiler() {
    for build in [
        "--compile mine.xml",
        "--evaluate mine.xml --evaluate-baseline --keep-binaries",
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("{build} --filter {CASE}")).prints("");
        for suffix in ["0", "1_baseline", "validation_0"] {
            let binary = format!("target/mset/test_cases/test_case_binaries/{CASE}_{suffix}");
            assert!(sandbox.path(&binary).is_file(), "{binary}");
        }
        sandbox.configure("./absent", "", "");
        let result = sandbox.measure("--evaluate-prebuilt-binaries mine.xml --evaluate-baseline");
        assert_eq!(verdicts(&result), [(CASE, "missed")].into());
        assert_eq!(verdicts(&result["baseline"]), [(CASE, "missed")].into());
        sandbox.configure("./absent", "false", "");
        sandbox
            .run("--evaluate-prebuilt-binaries mine.xml")
            .fails(2, "failed its control run");
    }
}

#[test]
fn cleaning_removes_test_cases_and_nothing_else() {
    let sandbox = Sandbox::new();
    let ours = [
        "cases/linear_ooba_old_0.c",
        "cases/test_case_binaries/linear_ooba_old_0_baseline",
    ];
    let theirs = [
        "cases/notes.txt",
        "cases/parser_2.c",
        "cases/test_case_binaries/tool",
        "cases/old/double_free_0.c",
    ];
    for file in ours.iter().chain(&theirs) {
        sandbox.write(file, "text");
    }
    let generate = format!("--generate --test-case-dir cases --filter {CASE}");
    sandbox.run(&generate).fails(2, "add --clean-test-cases");
    sandbox
        .run(&format!("{generate} --clean-test-cases"))
        .prints("");
    assert_eq!(ours.map(|file| sandbox.read(file)), [""; 2]);
    assert_eq!(theirs.map(|file| sandbox.read(file)), ["text"; 4]);
    let source = sandbox.read(&format!("cases/{CASE}_0.c"));
    assert!(source.contains("The bug: a block is freed twice"));
}
