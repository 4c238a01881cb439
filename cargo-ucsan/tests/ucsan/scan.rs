//! `scan`, `list` and `merge`.

use serde_json::Value;

use crate::support::{Folder, OVERFLOW, package, rows};

const LIBRARY: &str = include_str!("scan/ring.c");
const HEADER: &str = include_str!("scan/ring.h");
const PUBLIC: &str = "public = ['include']\n";
/// Every entry completes long before this, however busy the machine is.
const SCAN: &str = "scan --format json --budget 60s";
const SOURCES: &str = "ring.c -- -Iinclude";

fn library() -> Folder {
    Folder::with(&[
        ("ring.c", LIBRARY),
        ("include/ring.h", HEADER),
        ("ucsan.toml", PUBLIC),
    ])
}

fn column(report: &Value, list: &str, field: &str) -> Vec<Value> {
    rows(report, list).map(|row| row[field].clone()).collect()
}

/// The line and the grade of each finding, in order of line.
pub fn graded(report: &Value) -> Vec<(u64, String)> {
    let pair = |row: &Value| Some((row["line"].as_u64()?, row["confidence"].as_str()?.into()));
    let mut found = Vec::from_iter(rows(report, "findings").map(|row| pair(row).unwrap()));
    found.sort();
    found
}

/// What the comments of a source expect of [`graded`].
pub fn marked(source: &str) -> Vec<(u64, String)> {
    let mark = |(number, line): (u64, &str)| {
        let (_, grade) = line.split_once("/* bug: ")?;
        Some((number, grade.trim_end_matches(" */").to_owned()))
    };
    (1..).zip(source.lines()).filter_map(mark).collect()
}

#[test]
fn only_bugs_that_public_calls_reproduce_are_shown() {
    let folder = library();
    let report = folder.json(&format!("{SCAN} {SOURCES}"), 1);
    assert_eq!(graded(&report), marked(LIBRARY));
    assert_eq!(
        column(&report, "findings", "entry"),
        ["last_of", "reaches_bug"]
    );

    let all = folder
        .ucsan(&format!("{SCAN} --min-confidence low {SOURCES}"))
        .json();
    let about = |function: &str| rows(&all, "findings").find(|row| row["function"] == function);
    for function in ["helper", "ring_last", "ring_push_too_far", "starts_with_a"] {
        let lead = about(function).unwrap();
        assert_eq!(
            (&lead["confidence"], &lead["calls"]),
            (&"low".into(), &Value::Null)
        );
        assert!(column(lead, "assumptions", "kind").contains(&"unreproduced".into()));
    }
    for function in [
        "requires_positive",
        "tag_of",
        "first_byte",
        "reads_handle",
        "requires_order",
    ] {
        let kinds = column(about(function).unwrap(), "assumptions", "kind");
        assert!(
            kinds.contains(&"precondition".into()),
            "{function}: {kinds:?}"
        );
    }
    let through_pointer = column(about("visit_digit").unwrap(), "also", "entry");
    assert!(through_pointer.contains(&"dispatches".into()));
}

#[test]
fn a_repeat_explores_what_changed_and_follows_what_moved() {
    let (folder, line) = (library(), format!("{SCAN} {SOURCES}"));
    let first = folder.ucsan(&line).says(" 0 unchanged");
    assert_eq!(folder.ucsan(&line).says(" 0 explored").stdout, first.stdout);

    let moved = format!("\n\n{LIBRARY}");
    folder.write("ring.c", &moved);
    // An assertion holds the number of its line.
    let done = folder
        .ucsan(&format!("-v {line}"))
        .says("Explored requires_positive");
    assert_eq!(graded(&done.says(" 3 explored").json()), marked(&moved));

    // The caller changes, and with it the grade of the fault in the function that it calls.
    let broken = moved.replace("index < 8 ? helper", "index < 9 ? helper");
    folder.write("ring.c", &broken);
    let report = folder.ucsan(&line).says(" 1 explored").json();
    assert!(column(&report, "findings", "function").contains(&"helper".into()));
}

#[test]
fn contracts_find_more_and_accepted_ids_pass() {
    let folder = library();
    let line = format!("{SCAN} --filter checksum {SOURCES}");
    folder.succeeds(&line);
    let contract = format!("{PUBLIC}[contracts.checksum]\nbuffers = {{ p = 'q' }}\n");
    folder.write("ucsan.toml", &contract);
    let id = folder.json(&line, 1)["findings"][0]["id"].clone();
    let alone = folder.report(&format!("--entry checksum --no-confirm {SOURCES}"), 1);
    assert_eq!(alone["findings"][0]["id"], id, "`run` has the contract too");
    folder.write("ucsan.toml", format!("{contract}[accept]\n{id} = 'known'"));
    folder.succeeds(&line).says("Accepted 1");
    folder.write("ucsan.toml", contract.replace("'q'", "'size'"));
    folder.refuses(&line, "no parameter `size`");
}

#[test]
fn partitions_merge_to_the_whole_and_nothing_less() {
    let folder = library();
    let whole = folder.ucsan(&format!("{SCAN} {SOURCES}")).json();
    let part = |index: u32, flags: &str| {
        let flags = format!("--partition hash:{index}/4 --out part{index} {flags}");
        folder.ucsan(&format!("{SCAN} {flags} {SOURCES}")).json();
    };
    (1..=4).for_each(|index| part(index, ""));
    let merge = "merge --format json --out merged part3 part1 part2";
    let merged = folder.json(&format!("{merge} part4"), 1);
    for (list, field) in [
        ("entries", "entry"),
        ("entries", "verdict"),
        ("findings", "id"),
        ("findings", "entry"),
    ] {
        assert_eq!(column(&merged, list, field), column(&whole, list, field));
    }
    assert_eq!(
        (&merged["branches"], graded(&merged)),
        (&whole["branches"], graded(&whole))
    );
    let seed = merged["findings"][0]["seed"].as_str().unwrap();
    assert!(seed.starts_with("merged/") && folder.path(seed).is_file());

    folder.refuses(merge, "missing hash:4/4");
    folder.refuses(&format!("{merge} part4 part1"), "both hash:1/4");
    part(4, "--checkers bounds");
    folder.refuses(&format!("{merge} part4"), "different options");
    folder.write("ring.c", LIBRARY.replace("100 /", "101 /"));
    part(4, "");
    folder.refuses(&format!("{merge} part4"), "different code");
    folder.write("part4/scan.json", "{\"schema\": 1, \"parti");
    folder.refuses(&format!("{merge} part4"), "is damaged");
}

#[test]
fn a_partition_and_a_configuration_of_the_first_version_open() {
    let folder = Folder::with(&[
        ("a.c", OVERFLOW),
        ("part/scan.json", include_str!("scan/part-1.json")),
        ("part/store/7adf3e10.seed", include_str!("scan/part-1.seed")),
        ("old.toml", include_str!("scan/config-1.toml")),
    ]);
    let merged = folder.json("merge --format json part", 1);
    assert_eq!(graded(&merged), [(3, "high".into())]);
    let seed = merged["findings"][0]["seed"].as_str().unwrap();
    folder.ucsan(&format!("replay {seed}")).exits(1);
    let accepting = folder.ucsan("merge --config old.toml part");
    accepting.exits(0).says("Accepted 1");
}

#[test]
fn a_database_is_enough_and_a_bad_file_costs_only_itself() {
    let folder = Folder::with(&[
        ("ring.c", LIBRARY),
        ("include/ring.h", HEADER),
        ("bad.c", "int f("),
    ]);
    let command = |file: &str| {
        let command = format!("gcc -O2 -DNDEBUG -fconserve-stack -Iinclude -c {file}");
        serde_json::json!({ "directory": folder.path(""), "file": file, "command": command })
    };
    let database = Value::from_iter(["ring.c", "bad.c"].map(command));
    folder.write("compile_commands.json", database.to_string());
    let listed = folder
        .succeeds("list --compile-commands .")
        .prints("failed bad.c");
    let mut lines = listed.stdout.lines();
    let helper = lines.find(|line| line.starts_with("helper"));
    assert!(helper.unwrap().contains("internal"));
    let report = folder.json(&format!("{SCAN} --compile-commands ."), 1);
    assert_eq!(graded(&report), marked(LIBRARY));
    assert_eq!(report["entries"][0]["entry"], "bad.c");
    assert_eq!(report["entries"][0]["verdict"], "unsupported");
}

/// Compiles as the cc crate does, with a generated header, a probe and an archive.
const BUILD_SCRIPT: &str = r##"
use std::{env, fs, process::Command};
fn main() {
    if env::var_os("CARGO_FEATURE_BUNDLED").is_none() {
        return println!("cargo:rustc-link-lib=ring");
    }
    let out = env::var("OUT_DIR").unwrap();
    fs::write(format!("{out}/size.h"), "#define SIZE 8").unwrap();
    fs::write(format!("{out}/probe.c"), "int probe(void) { return 0; }").unwrap();
    let script = "$CC -c $OUT_DIR/probe.c -o $OUT_DIR/probe.o && $CC -O3 -I$OUT_DIR -c get.c -o $OUT_DIR/get.o \
                  && ar cr $OUT_DIR/libget.a $OUT_DIR/get.o";
    assert!(Command::new("sh").args(["-c", script]).status().unwrap().success());
}
"##;

#[test]
fn the_c_beneath_a_crate_is_found_and_the_project_is_left_alone() {
    let get = "#include \"size.h\"\nint get(unsigned i) { static const char a[SIZE]; return i <= SIZE ? a[i] : 0; }\n\
               int undeclared(unsigned i) { static const char a[SIZE]; return a[i]; }";
    let folder = Folder::with(&[
        (
            "app/Cargo.toml",
            &package("app", "[dependencies]\nget-sys.path = '../get-sys'"),
        ),
        ("app/src/lib.rs", ""),
        (
            "get-sys/Cargo.toml",
            &package(
                "get-sys",
                "[lib]\npath = 'rust/lib.rs'\n[features]\nbundled = []",
            ),
        ),
        (
            "get-sys/rust/lib.rs",
            "extern \"C\" { pub fn get(i: u32) -> i32; }",
        ),
        ("get-sys/build.rs", BUILD_SCRIPT),
        ("get-sys/get.c", get),
    ]);
    let project = "--manifest-path app/Cargo.toml --offline";
    let unbundled = folder.ucsan(&format!("scan {project}")).exits(2);
    unbundled
        .says("get-sys@0.1.0 links the system library ring")
        .says("feature `bundled`");

    let report = folder.json(&format!("{SCAN} {project} --features get-sys/bundled"), 1);
    assert_eq!(column(&report, "entries", "entry"), ["get", "undeclared"]);
    assert_eq!(graded(&report), [(2, "medium".into())]);
    let one = folder.report(
        &format!("{project} -p get-sys -F bundled --entry get --no-confirm"),
        1,
    );
    assert_eq!(one["findings"][0]["id"], report["findings"][0]["id"]);

    folder.refuses(&format!("list {project} --locked"), "--locked");
    folder.refuses(&format!("list {project} -p absent"), "no package `absent`");
    assert_eq!(
        folder.files_in("app").len(),
        2,
        "no lock file and no target folder"
    );
}
