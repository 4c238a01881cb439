//! `run`, `build`, and the small subcommands.

use crate::support::{ENDLESS, Folder, OVERFLOW, exits, findings};

#[test]
fn a_bundled_test_runs_from_an_empty_folder() {
    let folder = Folder::with(&[]);
    folder
        .succeeds("run linklist")
        .prints("no findings")
        .says("code 200");
    assert!(folder.path("target/ucsan/cal").is_dir());
}

#[test]
fn a_finding_has_its_kind_line_and_seed() {
    let folder = Folder::with(&[("a.c", OVERFLOW)]);
    let report = folder.report("a.c --entry store --out results", 1);
    assert_eq!(report["schema"], 1);
    assert_eq!(report["entries"][0]["verdict"], "bugs");
    assert_eq!(findings(&report), [(152, 3)]);
    let finding = &report["findings"][0];
    assert_eq!(finding["kind"], "out-of-bounds");
    assert_eq!(finding["function"], "store");
    let seed = finding["seed"].as_str().unwrap();
    assert!(seed.starts_with("results/store/") && folder.path(seed).is_file());
    assert!(!folder.path("target").exists());

    let text = folder
        .ucsan("run a.c --entry store --out results")
        .exits(1)
        .prints("a.c:3")
        .prints("slots[index] = 1");
    assert!(
        text.stderr.is_empty() && !text.stdout.contains('\x1b'),
        "{text:?}"
    );
    folder
        .ucsan("run a.c --entry store --out results --color always")
        .prints("\x1b[");
}

#[test]
fn flags_change_the_search() {
    let folder = Folder::with(&[("a.c", OVERFLOW), ("many.c", ENDLESS)]);
    for flags in [
        "--search paths -j 1",
        "-j 2",
        "--solver z3",
        "--solver fast",
        "--checkers bounds",
    ] {
        folder.finds_overflow(&format!("a.c --entry store {flags}"));
    }
    folder.report("a.c --entry store --checkers null", 0);
    let cut_short = folder.report("many.c --entry store --checkers none --budget 300ms", 0);
    assert_eq!(cut_short["entries"][0]["verdict"], "bounded");
    let stats = folder.ucsan("run a.c --entry store --stats -q").exits(1);
    stats.says("build").says("execution").says("solver");
}

#[test]
fn hidden_findings_do_not_fail_the_command() {
    let source =
        "unsigned pick(void);\nint get(void) { char few[2] = {0}; return few[pick() % 3]; }";
    let folder = Folder::with(&[("a.c", source)]);
    let report = folder.report("a.c --entry get", 1);
    assert_eq!(report["findings"][0]["confidence"], "low");
    let report = folder.report("a.c --entry get --min-confidence medium", 0);
    assert_eq!(findings(&report), []);
}

#[test]
fn a_changed_header_is_noticed_and_nothing_else_is_rebuilt() {
    let source = "#include \"limit.h\"\nint get(unsigned i) { char few[4] = {0}; return i < LIMIT ? few[i] : 0; }";
    let folder = Folder::with(&[("a.c", source), ("inc/limit.h", "#define LIMIT 4")]);
    let line = "run a.c --entry get -v -- -Iinc";
    folder.succeeds(line).says("Compiled").prints("complete");
    folder.succeeds(line).says("Fresh");
    folder.write("inc/limit.h", "#define LIMIT 5");
    folder.ucsan(line).exits(1).says("Compiled");
}

#[test]
fn a_built_executable_carries_its_setup_and_has_every_entry() {
    let other =
        "void exit(int);\nint store(unsigned);\nvoid other(void) { if (store(8) == 5) exit(9); }";
    let folder = Folder::with(&[
        ("a.c", OVERFLOW),
        ("b.c", other),
        ("m.yaml", "entry: other"),
    ]);
    folder.succeeds("build a.c b.c --metadata m.yaml -o out/program --out cache");
    std::fs::remove_dir_all(folder.path("cache")).unwrap();
    assert_eq!(exits(&folder.report("out/program", 0)), ["9"]);
    folder.finds_overflow("out/program --entry store");
}

#[test]
fn explored_code_cannot_change_files() {
    let source = "#include <unistd.h>\nvoid wipe(void) { if (unlink(VICTIM)) _exit(7); }";
    let folder = Folder::with(&[
        ("a.c", source),
        ("victim", "keep"),
        ("m.yaml", "entry: wipe\nscope: [unlink]"),
    ]);
    let victim = folder.path("victim");
    let line = format!("a.c --metadata m.yaml -- '-DVICTIM={victim:?}'");
    assert_eq!(exits(&folder.report(&line, 0)), ["7"]);
    assert!(victim.is_file());
}

#[test]
fn the_example_has_its_one_bug() {
    let folder = Folder::with(&[]);
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/record.c");
    assert_eq!(
        findings(&folder.report(&format!("'{example}' --entry record_parse"), 1)),
        [(152, 13)]
    );
}

#[test]
fn doctor_names_the_command_that_mends_a_missing_tool() {
    let folder = Folder::with(&[]);
    folder.succeeds("doctor").prints("explored it confined");
    let bare = folder.ucsan_with_path("doctor", "nothing");
    bare.exits(2)
        .prints("apt-get install clang-")
        .prints("apt-get install lld-");
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    let folder = Folder::with(&[]);
    for command in ["", "run", "test", "build", "completions"] {
        folder
            .succeeds(&format!("{command} --help"))
            .prints("Examples:\n  cargo ucsan ");
    }
    let script = folder.succeeds("completions bash").prints("--loop-limit");
    folder.write("complete.bash", script.stdout);
    folder.run("bash", "complete.bash").exits(0);
}
