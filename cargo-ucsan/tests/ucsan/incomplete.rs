//! What CI relies on: that a result says what it lacks, and that code scanning can place it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Done, ENDLESS, Folder, OVERFLOW, UCSAN, clang, finish, rows};

const RUN: &str = "cargo-ucsan run a.c --entry store --format json";

fn invocation(sarif: &Value) -> &Value {
    &sarif["runs"][0]["invocations"][0]
}

#[test]
fn a_file_that_does_not_compile_is_a_failure_in_each_format() {
    let folder = Folder::with(&[("a.c", "void a(void) {}"), ("bad.c", "int f(")]);
    let sarif = folder.json("scan --time 500ms --format sarif a.c bad.c", 0);
    assert_eq!(invocation(&sarif)["executionSuccessful"], false);
    let first = &invocation(&sarif)["toolExecutionNotifications"][0];
    assert_eq!(first["level"], "error");
    assert!(
        first["message"]["text"]
            .as_str()
            .unwrap()
            .starts_with("bad.c: ")
    );

    let merge = "merge target/ucsan --out merged --deny-incomplete";
    folder
        .ucsan(merge)
        .exits(4)
        .prints("incomplete, with 1 failure");
    let report = folder.json(&format!("{merge} --format json"), 4);
    assert_eq!(report["incomplete"][0]["name"], "bad.c");
}

#[test]
fn a_library_of_which_no_program_ran_does_not_pass_for_clean() {
    let folder = Folder::with(&[("a.c", "void a(void) {}")]);
    let whole = folder.json("scan --deny-incomplete --format sarif a.c", 0);
    assert_eq!(invocation(&whole)["executionSuccessful"], true);

    // As on a machine so busy that the time is over before the first program.
    let saved = "target/ucsan/scan.json";
    let mut part: Value = serde_json::from_str(&folder.read(saved)).unwrap();
    part["report"]["libraries"][0]["runs"] = json!(0);
    folder.write(saved, part.to_string());
    let merged = folder.ucsan("merge target/ucsan --out merged --deny-incomplete");
    merged.exits(4).prints("before its first program ran");
}

#[test]
fn sarif_names_files_from_the_root_of_the_repository() {
    let folder = Folder::with(&[
        (".git/HEAD", ""),
        ("lib/a.c", OVERFLOW),
        ("build/.keep", ""),
    ]);
    let mut command = folder.command(UCSAN, "run ../lib/a.c --entry store --no-confirm");
    command
        .args(["--format", "sarif"])
        .current_dir(folder.path("build"));
    let sarif = finish(&mut command).exits(1).json();
    let run = &sarif["runs"][0];
    assert_eq!(
        run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"],
        json!({ "uri": "lib/a.c", "uriBaseId": "%SRCROOT%" })
    );
    let root = folder.path("").canonicalize().unwrap();
    let base = &run["originalUriBaseIds"]["%SRCROOT%"]["uri"];
    assert_eq!(*base, format!("file://{}/", root.display()));
    let rule = &run["tool"]["driver"]["rules"][0];
    assert_eq!(rule["properties"]["security-severity"], "8.8");
}

#[test]
fn a_sanitizer_is_given_room_and_one_that_cannot_start_is_a_failure() {
    let folder = Folder::with(&[("a.c", OVERFLOW)]);
    let limits = "ulimit -s $(ulimit -H -s); ulimit -S -v 8000000000";
    let report = folder.shell(&format!("{limits}; {RUN}")).exits(1).json();
    assert_eq!(report["findings"][0]["confirmation"]["confirmed"], true);

    // The reproducer is linked for a loader's error, so its sanitizer never says a word.
    let script = format!(
        r#"case "$*" in *repro.c*) set -- "$@" -Wl,--no-as-needed '{}' ;; esac; exec '{}' "$@""#,
        folder.path("gone.so").display(),
        clang().display()
    );
    folder
        .shell("$CLANG -shared -Wl,-soname,libgone.so -xc /dev/null -o gone.so")
        .exits(0);
    folder.fake_tool(&clang().file_name().unwrap().to_string_lossy(), &script);
    let report = folder
        .shell(&format!("{RUN} --deny-incomplete"))
        .exits(4)
        .json();
    let reason = report["incomplete"][0]["reason"].as_str().unwrap();
    assert!(
        reason.contains("could not run") && reason.contains("libgone.so"),
        "{reason}"
    );
    assert_eq!(report["findings"][0]["confidence"], "high");
}

#[test]
fn a_scan_logs_its_progress_and_reports_after_the_two_signals_of_timeout() {
    let folder = Folder::with(&[("a.c", ENDLESS)]);
    let mut command = folder.command(UCSAN, "scan a.c --time 100s -j 1 --format json");
    command
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("s left")));
    let id = child.id() as libc::pid_t;
    for target in [id, -id] {
        // SAFETY: the process and its group are the child's own.
        unsafe { libc::kill(target, libc::SIGINT) };
        std::thread::sleep(Duration::from_millis(2));
    }
    let report = Done::from(child.wait_with_output().unwrap())
        .exits(130)
        .json();
    assert_eq!(report["entries"][0]["entry"], "store");
    assert!(rows(&report, "incomplete").any(|row| row["reason"] == "it was interrupted"));
}

#[test]
fn a_scan_that_is_interrupted_in_its_build_still_gives_a_document() {
    let line = "scan --format sarif --build 'kill -INT $PPID'";
    let sarif = Folder::with(&[]).json(line, 130);
    assert_eq!(invocation(&sarif)["executionSuccessful"], false);
}

#[test]
fn limits_of_the_machine_are_named() {
    let folder = Folder::with(&[("a.c", OVERFLOW)]);
    let few_files = folder.shell(&format!("ulimit -n 128; {RUN}"));
    few_files.exits(2).says("ulimit -n 1024");

    // The kernel refuses a file without its execute bits as it does one on a noexec mount.
    let built = folder.files_in("target/ucsan/.cache/programs");
    for path in built.iter().filter(|path| path.extension().is_none()) {
        fs::set_permissions(
            path,
            fs::metadata(folder.path("a.c")).unwrap().permissions(),
        )
        .unwrap();
    }
    folder.shell(RUN).exits(2).says("noexec").says("--out");

    // Not even root can write there.
    let doctor = folder.succeeds("doctor --out /proc/self/results");
    doctor.prints("warning output").prints("ok      engine");
}

#[test]
fn no_tip_suggests_turning_confinement_off() {
    let folder = Folder::with(&[]);
    for line in [
        "scan --no-confin",
        "run a.c --no-config",
        "replay a --no-confirm",
    ] {
        let done = folder.refuses(line, "unexpected argument");
        assert!(!done.stderr.contains("--no-confine"), "{}", done.stderr);
    }
    folder.refuses("scan --no-confirms", "'--no-confirm'");
}
