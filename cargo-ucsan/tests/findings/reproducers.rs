//! Seeds replay, and their reproducers fail under stock sanitizers.

use std::process::Command;

use crate::common::{Explored, explore_with, recipe, written};
use ucsan_explorer::Scope;
use ucsan_findings::{Recipe, Replay};

fn assert_confirmed(explored: &Explored, error: &str) {
    let (finding, seed) = (explored.only(), explored.seed());
    let seed = seed.bind(explored.manager.program()).unwrap();
    let replayed = seed.replay(&finding.seed).unwrap();
    assert!(
        matches!(&replayed, Replay::Occurs(again) if again.id == finding.id),
        "{replayed:#?}"
    );
    let confirmation = finding.confirmation.as_ref().unwrap();
    assert!(
        confirmation.confirmed && confirmation.text.contains(error),
        "{}: {}\n{}",
        finding.entry,
        confirmation.text,
        seed.reproducer("repro.c".as_ref()).unwrap().text()
    );
}

fn assert_confirms(recipe: Recipe, entry: &str, error: &str) {
    let explored = explore_with(recipe, entry, |manager| manager.confirm = true);
    assert_confirmed(&explored, error);
}

#[test]
fn each_kind_of_fault() {
    for (entry, error) in [
        ("internal", "stack-buffer-overflow"),
        ("decode", "heap-buffer-overflow"),
        ("copy_name", "stack-buffer-overflow"),
        ("next_field", "out of bounds"),
        ("stale", "heap-use-after-free"),
        ("scoped", "stack-use-after-scope"),
        ("twice", "double-free"),
        ("not_heap", "bad-free"),
        ("unset", "use-of-uninitialized-value"),
        ("tested_null", "SEGV"),
        ("divide", "FPE"),
        ("asserts", "ABRT"),
    ] {
        assert_confirms(recipe("faults.c"), entry, error);
    }
}

#[test]
fn each_source_of_input() {
    for entry in [
        "walk",
        "from_stub",
        "from_output",
        "from_callback",
        "from_global",
        "from_external_global",
        "from_read",
        "from_file",
    ] {
        assert_confirms(recipe("faults.c"), entry, "overflow");
    }
    assert_confirms(recipe("shapes.c"), "draw", "overflow");
}

#[test]
fn cpp() {
    assert_confirms(recipe("classes.cpp"), "pick", "overflow");
    assert_confirms(recipe("classes.cpp"), "drain", "overflow");
    assert_confirms(recipe("classes.cpp"), "stale", "use-after-free");
}

#[test]
fn strings_of_libcxx() {
    let (_folder, mut recipe) = written(&[(
        "a.cpp",
        "#include <string>\nint f(const std::string &s, std::wstring w) { int t[4] = {}; return s.size() == 1 && w.size() == 1 && w[0] == 300 ? t[s[0] & 7] : 0; }\n",
    )]);
    recipe.clang_args.push("-stdlib=libc++".into());
    assert_confirms(recipe, "f", "overflow");
}

#[test]
fn several_files_and_a_function_that_is_out_of_scope() {
    let (_folder, recipe) = written(&[
        (
            "a.c",
            "struct box; int get(struct box *);\nstatic int mode(void) { return 0; }\nint f(struct box *b) { return mode() == 3 ? get(b) : 0; }\nint main(void) { return 0; }\n",
        ),
        (
            "b.c",
            "struct box { long pad; unsigned i; };\nint get(struct box *b) { int t[4] = {0}; return t[b->i & 7]; }\n",
        ),
    ]);
    let explored = explore_with(recipe, "f", |manager| {
        manager.confirm = true;
        manager.task.scope = Scope::Listed(vec!["get".into()]);
    });
    assert_confirmed(&explored, "overflow");
}

#[test]
fn one_file_at_an_odd_path_needs_nothing_but_the_sanitizer_and_passes_once_fixed() {
    let name = "a */ \"b\" $(c) é.c";
    let bad = "void note(void);\nstatic int f(unsigned i) { int t[SIZE] = {0}; note(); return t[i]; }\nint (*keep)(unsigned) = f;\n";
    let (folder, mut recipe) = written(&[(name, bad)]);
    recipe.clang_args = vec!["-DSIZE=4".into(), "-O2".into()];
    let explored = explore_with(recipe, "f", |_| {});
    let seed = explored.seed();
    let seed = seed.bind(explored.manager.program()).unwrap();
    let reproducer = seed.reproducer(&folder.path().join("repro.c")).unwrap();
    reproducer.save().unwrap();
    assert_eq!(reproducer.command(), "clang -g -fsanitize=address repro.c");
    let run = || {
        let clang = ucsan_build::find_clang(None).unwrap();
        let built = Command::new(clang)
            .args(["-fsanitize=address", "repro.c"])
            .current_dir(&folder)
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&built.stderr), "");
        Command::new(folder.path().join("a.out"))
            .env("ASAN_OPTIONS", "symbolize=0")
            .output()
            .unwrap()
    };
    assert!(String::from_utf8_lossy(&run().stderr).contains("stack-buffer-overflow"));
    std::fs::write(folder.path().join(name), bad.replace("t[i]", "t[i % SIZE]")).unwrap();
    assert!(run().status.success());
}
