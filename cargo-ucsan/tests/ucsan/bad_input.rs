//! Each mistake gets its cause, its remedy and its exit code.

use crate::support::{Folder, OVERFLOW};

#[test]
fn mistakes_of_the_command_line_give_2() {
    let folder = Folder::with(&[
        ("a.c", OVERFLOW),
        ("notes.txt", "text"),
        ("broken.yaml", "entry: [store"),
        ("unknown.yaml", "entry: store\nscopes: []"),
        ("task.json", "{\"entry\": \"store\"}"),
        ("src/b.c", ""),
    ]);
    for (line, message) in [
        ("run", "name what to explore"),
        ("run gone.c --entry f", "gone.c: No such file"),
        ("run linklst", "did you mean `linklist`?"),
        ("run src --entry f", "name the source files"),
        ("run notes.txt --entry f", "cannot tell what"),
        ("run /bin/sh", "is not instrumented"),
        ("run a.c", "--entry; these sources define:\n  store"),
        ("run a.c --entry stoer", "did you mean `store`?"),
        ("run a.c --metadata gone.yaml", "cannot read gone.yaml"),
        ("run a.c --metadata broken.yaml", "line 1"),
        ("run a.c --metadata unknown.yaml", "unknown field `scopes`"),
        ("run task.json", "missing field `_path`"),
        ("run a.c --entry store --budget soon", "such as 500ms"),
        ("run a.c --entry store -j 0", "from 1 to"),
        ("run a.c --entry store --buffer data:size", "data"),
        ("run a.c --entry store --out notes.txt/below", "--out"),
        ("run a.c --entry store -- -lnowhere", "-lnowhere"),
        ("build a.c -o a.c", "one of the inputs"),
        (
            "build a.c --entry stoer -o program",
            "did you mean `store`?",
        ),
        ("test linklst", "did you mean `linklist`?"),
        ("test --filter nothing-like-it", "no selected test"),
        ("test src", "no programs in tests/"),
    ] {
        let done = folder.refuses(line, message);
        assert_eq!(done.stdout, "", "{line}");
    }
    assert_eq!(folder.read("a.c"), OVERFLOW);
}

#[test]
fn code_that_does_not_build_gives_3() {
    let folder = Folder::with(&[
        ("syntax.c", "int f( {"),
        ("header.c", "#include \"gone.h\""),
        ("cut.bc", "BC"),
        (
            "arm.ll",
            "target triple = \"aarch64-unknown-linux-gnu\"\ndefine void @f() { ret void }",
        ),
    ]);
    for (file, message) in [
        ("syntax.c", "syntax.c:1:"),
        ("header.c", "with -I"),
        ("cut.bc", "cannot read the LLVM IR"),
        ("arm.ll", "only x86-64"),
    ] {
        let line = format!("run {file} --entry f");
        folder.ucsan(&line).exits(3).says(message);
    }
}

#[test]
fn a_missing_clang_comes_with_its_install_command() {
    let folder = Folder::with(&[("a.c", OVERFLOW)]);
    let done = folder.ucsan_with_path("run a.c --entry store", "nothing");
    done.exits(2).says("apt-get install clang-");
}

#[test]
fn metadata_that_expands_without_end_is_refused() {
    let mut text = "a0: &a0 [x, x]\n".to_owned();
    for level in 0..28 {
        text += &format!("a{0}: &a{0} [*a{level}, *a{level}]\n", level + 1);
    }
    let folder = Folder::with(&[("a.c", OVERFLOW), ("m.yaml", &text)]);
    folder.refuses("run a.c --metadata m.yaml", "limit");
    folder.refuses("run a.c --metadata /dev/zero", "limit");
}
