//! Results are reused, but never after something that they depend on has changed.

use std::fs;

use crate::sandbox::{MINE, Sandbox};

/// The verdict of the only case, and whether it came from the cache.
#[track_caller]
fn result(sandbox: &Sandbox, arguments: &str) -> (String, bool) {
    let case = &sandbox.measure(arguments)["cases"][0];
    (
        case["verdict"].as_str().unwrap().into(),
        case["cached"] == true,
    )
}

/// Under `set_up(42)` the only case is missed, and under `set_up(1)` it is reported.
#[track_caller]
fn assert_noticed(sandbox: &Sandbox, arguments: &str, set_up: impl Fn(u8)) {
    set_up(42);
    assert_eq!(result(sandbox, arguments), ("missed".into(), false));
    assert_eq!(result(sandbox, arguments), ("missed".into(), true));
    set_up(1);
    assert_eq!(result(sandbox, arguments), ("reported".into(), false));
}

/// Builds a file whose `answer` returns `value`, and backdates it as `cp -p` would.
fn build_answer(sandbox: &Sandbox, value: u8, flags: &str, file: &str) {
    sandbox.write(
        "answer.c",
        &format!("int answer(void) {{ return {value}; }}"),
    );
    sandbox
        .shell(&format!(
            "cc {flags} answer.c -o {file} && touch -d 2001-01-01 {file}"
        ))
        .prints("");
}

#[test]
fn a_changed_source_or_header_runs_again() {
    let sandbox = Sandbox::new();
    assert_noticed(&sandbox, MINE, |value| {
        sandbox.program("a_0", &format!("return {value};"))
    });
    sandbox.program("a_0", "#include \"own.h\"");
    for (value, verdict) in [(42, "missed"), (1, "reported")] {
        sandbox.write("cases/own.h", &format!("return {value};"));
        assert_eq!(result(&sandbox, MINE), (verdict.into(), false));
    }
}

#[test]
fn a_changed_configuration_runs_again() {
    let sandbox = Sandbox::new();
    sandbox.program("a_0", "return ANSWER;");
    assert_noticed(&sandbox, MINE, |value| {
        sandbox.configure(&format!("clang -DANSWER={value}"), "", "")
    });
}

#[test]
fn a_rebuilt_runtime_library_runs_again() {
    let sandbox = Sandbox::new();
    sandbox.configure("clang runtime.o", "", "");
    sandbox.program("a_0", "int answer(void); return answer();");
    assert_noticed(&sandbox, MINE, |value| {
        build_answer(&sandbox, value, "-c", "runtime.o")
    });
}

#[test]
fn a_rebuilt_preloaded_library_runs_again() {
    let sandbox = Sandbox::new();
    let preload = "<run_env_args><env_var name='LD_PRELOAD'>./answer.so</env_var></run_env_args>";
    sandbox.configure("clang -fPIC", "", preload);
    sandbox.program(
        "a_0",
        "__attribute__((weak)) int answer(void); return answer();",
    );
    assert_noticed(&sandbox, MINE, |value| {
        build_answer(&sandbox, value, "-shared", "answer.so")
    });
}

#[test]
fn a_changed_helper_of_the_wrapper_runs_again() {
    let sandbox = Sandbox::new();
    sandbox.configure("clang", "sh wrapper.sh", "");
    sandbox.write("wrapper.sh", ". ./helper.sh; exec \"$@\"");
    sandbox.program("a_0", "return atoi(getenv(\"ANSWER\"));");
    assert_noticed(&sandbox, MINE, |value| {
        sandbox.write("helper.sh", &format!("export ANSWER={value}"))
    });
}

#[test]
fn ucsan_compiles_with_the_command_beside_this_one_and_notices_a_new_one() {
    let sandbox = Sandbox::new();
    sandbox.program("a_0", "return ANSWER;");
    sandbox.shell("mkdir bin && cp \"$0\" bin").prints("");
    let run = || sandbox.shell("bin/cargo-mset test --sanitizer ucsan --test-case-dir cases");
    for (value, verdict) in [(42, "missed"), (152, "reported")] {
        sandbox.write(
            "script",
            &format!("#!/bin/sh\n[ $1 = cc ] && shift && exec cc -DANSWER={value} \"$@\""),
        );
        sandbox.shell("install script bin/cargo-ucsan").prints("");
        assert!(
            !run()
                .prints(&format!("{verdict}  ucsan::a"))
                .out
                .contains("cache")
        );
        run().prints("1 of 1 results came from the cache");
    }
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let sandbox = Sandbox::new();
    sandbox.program("a_0", "return 42;");
    result(&sandbox, MINE);
    let first =
        |folder: std::path::PathBuf| folder.read_dir().unwrap().next().unwrap().unwrap().path();
    let entry = first(first(sandbox.path("target/mset/cache")));
    let forged = fs::read_to_string(&entry).unwrap().replace(":42", ":1");
    for damage in [forged.as_bytes(), b"", b"\xff\0"] {
        fs::write(&entry, damage).unwrap();
        assert_eq!(result(&sandbox, MINE), ("missed".into(), false));
    }
    assert_eq!(result(&sandbox, MINE), ("missed".into(), true));
    assert_eq!(
        result(&sandbox, &format!("{MINE} --no-cache")),
        ("missed".into(), false)
    );
}
