//! What is counted, and what is not.

use serde_json::json;

use crate::sandbox::{MINE, SLEEPER, Sandbox, assert_sleeper_ends, verdicts};

#[test]
fn the_first_verdict_that_applies_holds() {
    let sandbox = Sandbox::new();
    for (name, body) in [
        ("reported_0", "return 43;"),
        ("reported_1", "return 1;"),
        ("missed_0", "return 1;"),
        ("missed_1", "return 42;"),
        ("crashed_0", "return 1;"),
        ("crashed_1", "return *(volatile int *)0;"),
        ("unconfigured_0", "return 77;"),
        ("precondition_0", "return PRECONDITIONS_FAILED_VALUE;"),
        ("incompatible_0", "return INCOMPATIBLE_VALUE;"),
        ("invalid_0", "return 1;"),
        ("invalid_validation_0", "return 1;"),
        ("unbuilt_0", "return 1;"),
        ("unbuilt_1", "return no_such_name;"),
    ] {
        sandbox.program(name, body);
    }
    let ran = sandbox.shell(&format!("ulimit -c unlimited; \"$0\" {MINE}"));
    for name in [
        "reported",
        "missed",
        "crashed",
        "precondition",
        "incompatible",
        "invalid",
        "unbuilt",
    ] {
        ran.prints(&format!("{name}  mine::{name}"));
    }
    ran.prints("crashed  mine::unconfigured  exit 77")
        .prints("no_such_name")
        .prints("5 (62.5%)");
    let mut files = sandbox.path(".").read_dir().unwrap().flatten();
    assert!(!files.any(|file| file.file_name().to_string_lossy().starts_with("core")));
    sandbox
        .run("compile --sanitizer mine.xml --test-case-dir cases --filter unbuilt")
        .fails(3, "no_such_name");
}

#[test]
fn a_timeout_is_a_miss_and_ends_the_whole_group() {
    let sandbox = Sandbox::with("slow_0", SLEEPER);
    sandbox.configure("clang", "", "<timeout_seconds>3</timeout_seconds>");
    sandbox.run(MINE).prints("missed  mine::slow  a timeout");
    assert_sleeper_ends(&sandbox);
}

#[test]
fn a_sanitizer_that_does_not_work_gets_no_score() {
    let sandbox = Sandbox::with("a_0", "return 1;");
    sandbox.write("fails.sh", "echo no licence; exit 1");
    sandbox.write("hides.sh", "exit 42");
    let preload = |library| {
        format!("<run_env_args><env_var name='LD_PRELOAD'>{library}</env_var></run_env_args>")
    };
    for (compiler, wrapper, more, message) in [
        ("clang", "sh fails.sh", "", "no licence"),
        ("clang", "sh hides.sh", "", "must pass exit values on"),
        ("clang", "./absent", "", "`./absent` was not found"),
        ("./absent/clang", "", "", "`./absent/clang` was not found"),
        ("clang -fsanitize=nonsense", "", "", "did not build"),
        ("true", "", "", "there is no binary"),
        ("clang", "", &preload("./absent.so"), "named in LD_PRELOAD"),
        ("clang", "", &preload("libabsent.so"), "was not loaded"),
    ] {
        sandbox.configure(compiler, wrapper, more);
        assert_eq!(sandbox.run(MINE).fails(2, message).out, "");
    }
}

#[test]
fn bad_arguments_name_the_remedy() {
    let sandbox = Sandbox::new();
    for (arguments, message) in [
        ("test --sanitizer asn", "one of: baseline, asan,"),
        ("test --sanitizer absent.xml", "cannot read absent.xml"),
        ("test --sanitizer asan --filter nothing", "cargo mset list"),
        ("test --sanitizer asan --filter strcpy", "add --suite all"),
        ("test --sanitizer asan --cc absent", "--cc names `absent`"),
        (
            "test --sanitizer asan --test-case-dir absent",
            "add --generate",
        ),
        ("test --sanitizer lowfat", "To install it: build https://"),
        ("--evaluate-prebuilt-binaries asan", "--compile"),
        ("--evaluate asan list", "put its flags after it"),
        ("--verbose", "nothing to do"),
    ] {
        sandbox.run(arguments).fails(2, message);
    }
}

#[test]
fn every_repeat_runs() {
    let sandbox = Sandbox::new();
    let alternate =
        r#"FILE *log = fopen("log", "a"); fputc('x', log); return ftell(log) % 2 ? 1 : 42;"#;
    sandbox.program("double_free_0", alternate);
    assert_eq!(sandbox.measure(MINE)["score"]["double_free"], 1);
    let result = sandbox.measure(&format!("{MINE} --repeat 4"));
    assert_eq!(sandbox.read("log"), "xxxxx");
    assert_eq!(result["scores"]["double_free"], json!([0, 1, 0, 1]));
    assert_eq!(result["mean"]["double_free"], 0.5);
    assert_eq!(result["sigma"]["double_free"], (1f64 / 3.0).sqrt());
}

#[test]
fn gates_close_on_a_changed_verdict_or_a_low_score() {
    let sandbox = Sandbox::with("a_0", "return 1;");
    sandbox.write("known.json", &sandbox.mine("--format json").out);
    sandbox
        .mine("--expect known.json --min-score 1")
        .prints("reported");
    sandbox.program("a_0", "return 42;");
    sandbox
        .mine("--expect known.json --min-score 1")
        .fails(1, "a is missed, but reported was expected")
        .fails(1, "mine scores 0");
    sandbox.write("others.txt", "b* missed");
    sandbox
        .mine("--expect others.txt")
        .fails(2, "none of the selected cases");
}

#[test]
fn the_commands_that_are_shown_repeat_the_run() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("test --sanitizer asan --filter star_freed_memory_heap_direct_read -v");
    ran.prints("heap_direct_read_0.c: reported (exit 1)")
        .prints("heap-use-after-free");
    let commands: Vec<_> = ran
        .out
        .lines()
        .filter_map(|line| line.strip_prefix("  $ "))
        .collect();
    sandbox
        .shell(&commands[2..].join(" && "))
        .fails(1, "heap-use-after-free");
}

/// Cases of every bug type: four that ASan reports, and three that it misses.
const SAMPLE: &str = "test --sanitizer mine.xml --no-cache
    --filter linear_ooba_stack_stack_non_object_overflow_stdlib_write
    --filter non_linear_ooba_global_global_inter_object_underflow_direct_read
    --filter type_confusion_ooba_heap_heap_non_object_overflow_direct_read
    --filter non_linear_ooba_heap_heap_intra_object_overflow_direct_write
    --filter star_freed_memory_heap_stdlib_read
    --filter double_free_used_memory_heap_direct_write
    --filter misuse_of_free_used_memory_stack_direct_read";

#[test]
fn neither_shortcuts_nor_optimisation_change_a_verdict() {
    let sandbox = Sandbox::new();
    let measure = |level, flag| {
        let compiler =
            format!("clang {level} -Wall -Wextra -Werror -fsanitize=address -Wl,-T,after_text.ld");
        sandbox.configure(&compiler, "", "");
        sandbox.measure(&format!("{SAMPLE} {flag}"))
    };
    let exact = measure("-O0", "--exact");
    assert_eq!(
        (&exact["verdicts"]["reported"], &exact["verdicts"]["missed"]),
        (&json!(4), &json!(3))
    );
    assert_eq!(verdicts(&measure("-O0", "")), verdicts(&exact));
    assert_eq!(verdicts(&measure("-O2", "")), verdicts(&exact));
}

#[test]
fn the_extended_suite_is_scored_apart() {
    let result = Sandbox::new().measure(
        "test --sanitizer asan --baseline --suite all --filter double_free_used_memory_heap_direct_read
         --filter wcslen_heap_overflow --filter object_size_0013_global_overflow_direct_read",
    );
    assert_eq!(result["verdicts"]["reported"], 1);
    assert_eq!(
        result["extended_score"],
        json!({
            "libc_function": 1,
            "object_size": 1,
            "bad_free": 0,
            "object_kind": 0,
            "bad_operation": 0
        })
    );
    assert_eq!(result["baseline"]["extended_verdicts"]["missed"], 2);
}

#[test]
fn a_bug_that_needs_glibc_is_incompatible_with_musl() {
    let ran = Sandbox::new()
        .run("test --sanitizer musl --filter double_free_used_memory_heap_direct_read");
    ran.prints("incompatible  musl::double_free");
}
