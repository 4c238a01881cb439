//! Results are reused, but never after something that they depend on has changed.

use std::fs;

use crate::sandbox::{MINE, Sandbox};

/// Checks the verdict of the only case, and whether it came from the cache.
#[track_caller]
fn assert_result(sandbox: &Sandbox, flags: &str, verdict: &str, cached: bool) {
    let case = &sandbox.measure(&format!("{MINE} {flags}"))["cases"][0];
    assert_eq!(case["verdict"], verdict);
    assert_eq!(case["cached"], cached);
}

/// Under `set_up(42)` the only case is missed, and under `set_up(1)` it is reported.
#[track_caller]
fn assert_noticed(sandbox: &Sandbox, set_up: impl Fn(u8)) {
    set_up(42);
    assert_result(sandbox, "", "missed", false);
    assert_result(sandbox, "", "missed", true);
    set_up(1);
    assert_result(sandbox, "", "reported", false);
}

/// Builds a file whose `answer` returns `value`, and backdates it as `cp -p` would.
fn build_answer(sandbox: &Sandbox, value: u8, flags: &str, file: &str) {
    let source = format!("int answer(void) {{ return {value}; }}");
    sandbox.write("answer.c", &source);
    let script = format!("cc {flags} answer.c -o {file} && touch -d 2001-01-01 {file}");
    sandbox.shell(&script).prints("");
}

#[test]
fn a_changed_source_or_header_runs_again() {
    let sandbox = Sandbox::new();
    assert_noticed(&sandbox, |value| {
        sandbox.program("a_0", &format!("return {value};"))
    });
    sandbox.program("a_0", "#include \"own.h\"");
    for (value, verdict) in [(42, "missed"), (1, "reported")] {
        sandbox.write("cases/own.h", &format!("return {value};"));
        assert_result(&sandbox, "", verdict, false);
    }
}

#[test]
fn a_changed_configuration_runs_again() {
    let sandbox = Sandbox::with("a_0", "return ANSWER;");
    assert_noticed(&sandbox, |value| {
        sandbox.configure(&format!("clang -DANSWER={value}"), "", "")
    });
}

#[test]
fn a_rebuilt_runtime_library_runs_again() {
    let sandbox = Sandbox::with("a_0", "int answer(void); return answer();");
    sandbox.configure("clang runtime.o", "", "");
    assert_noticed(&sandbox, |value| {
        build_answer(&sandbox, value, "-c", "runtime.o")
    });
}

#[test]
fn a_rebuilt_preloaded_library_runs_again() {
    let sandbox = Sandbox::with(
        "a_0",
        "__attribute__((weak)) int answer(void); return answer();",
    );
    let preload = "<run_env_args><env_var name='LD_PRELOAD'>./answer.so</env_var></run_env_args>";
    sandbox.configure("clang -fPIC", "", preload);
    assert_noticed(&sandbox, |value| {
        build_answer(&sandbox, value, "-shared", "answer.so")
    });
}

#[test]
fn a_changed_helper_of_the_wrapper_runs_again() {
    let sandbox = Sandbox::with("a_0", "return atoi(getenv(\"ANSWER\"));");
    sandbox.configure("clang", "sh wrapper.sh", "");
    sandbox.write("wrapper.sh", ". ./helper.sh; exec \"$@\"");
    assert_noticed(&sandbox, |value| {
        sandbox.write("helper.sh", &format!("export ANSWER={value}"))
    });
}

#[test]
fn ucsan_compiles_with_the_command_beside_this_one_and_notices_a_new_one() {
    let sandbox = Sandbox::with("a_0", "return ANSWER;");
    sandbox.shell("mkdir bin && cp \"$0\" bin").prints("");
    let run = || sandbox.shell("bin/cargo-mset test --sanitizer ucsan --test-case-dir cases");
    for (value, verdict) in [(42, "missed"), (152, "reported")] {
        sandbox.write(
            "script",
            &format!("#!/bin/sh\n[ $1 = cc ] && shift && exec cc -DANSWER={value} \"$@\""),
        );
        sandbox.shell("install script bin/cargo-ucsan").prints("");
        run().prints(&format!("{verdict}  ucsan::a")).omits("cache");
        run().prints("1 of 1 results came from the cache");
    }
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let sandbox = Sandbox::with("a_0", "return 42;");
    assert_result(&sandbox, "", "missed", false);
    let first =
        |folder: std::path::PathBuf| folder.read_dir().unwrap().next().unwrap().unwrap().path();
    let entry = first(first(sandbox.path("target/mset/cache")));
    let forged = fs::read_to_string(&entry).unwrap().replace(":42", ":1");
    for damage in [forged.as_bytes(), b"", b"\xff\0"] {
        fs::write(&entry, damage).unwrap();
        assert_result(&sandbox, "", "missed", false);
    }
    assert_result(&sandbox, "", "missed", true);
    assert_result(&sandbox, "--no-cache", "missed", false);
}
