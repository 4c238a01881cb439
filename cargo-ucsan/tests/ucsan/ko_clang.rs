//! The build lines and files that UCSan's users have.

use crate::support::{Folder, OVERFLOW, exits};

const CAL: &str = "#include <stdlib.h>
int helper(int), outside(int);
void cal(int x) {
    if (helper(x) == 7) exit(199);
    if (helper(x) == 8 && outside(x) == 5) exit(200);
}
";
const HELPER: &str = "#include \"factor.h\"
int helper(int x) { return (x & 255) * FACTOR; }
int outside(int x) { return 0; }
";

fn project() -> Folder {
    Folder::with(&[
        ("cal.c", CAL),
        ("helper.c", HELPER),
        ("factor.h", "#define FACTOR 2"),
        (
            "note.yaml",
            "entry: cal # start\nscope:\n  - cal\n  - helper\n  - exit\n",
        ),
    ])
}

#[test]
fn the_c_build_line_works_with_each_solver() {
    let folder = project();
    for solver in ["THOROUPY", "Z3", "FASTGEN"] {
        let line = format!(
            "METADATA=note.yaml KO_CC=$CLANG KO_USE_{solver}=1 KO_TRACE_BB=1 KO_DONT_OPTIMIZE=1 \
             KO_WRAP_INDIRECT_CALL=1 ko-clang -o example.ucsan -g -O3 cal.c helper.c"
        );
        folder.shell(&line).exits(0);
        let built = ucsan_build::load(&folder.path("example.ucsan")).unwrap();
        let name = solver
            .replace("THOROUPY", "Auto")
            .replace("FASTGEN", "Fast");
        let carried = format!("\"solving\":\"{name}\"");
        assert!(built.note.contains(&carried), "{}", built.note);
        let report = folder.report("example.ucsan --out results", 0);
        assert_eq!(exits(&report), ["200"]);
    }
    assert!(!folder.path("target").exists());
}

#[test]
fn the_cxx_build_line_works_with_each_solver() {
    let source = "#include <stdlib.h>
        struct Node { int value; int compute(int x) { return value + (x & 15); } };
        void cal(Node *node) { if (node->compute(3) == 10) exit(200); }";
    let note = "entry: \"cal(Node*)\"\nscope:\n  - \"cal(Node*)\"\n  - \"Node::compute(int)\"\n  - \"exit\"";
    let folder = Folder::with(&[("example.cpp", source), ("note.yaml", note)]);
    for solver in ["THOROUPY", "Z3", "FASTGEN"] {
        let line = format!(
            "METADATA=note.yaml KO_CXX=clang++-12 KO_USE_{solver}=1 KO_USE_NATIVE_LIBCXX=1 KO_TRACE_BB=1 \
             KO_DONT_OPTIMIZE=1 ko-clang++ -o example.ucsan -g example.cpp"
        );
        folder.shell(&line).exits(0);
        assert_eq!(exits(&folder.report("example.ucsan", 0)), ["200"]);
    }
}

#[test]
fn make_compiles_archives_and_links_separately() {
    let folder = project();
    folder.write(
        "Makefile",
        "CFLAGS = -Wall -MMD -MP\nprogram: cal.o libhelper.a\n\t$(CC) -o $@ cal.o -L. -lhelper -lm\n\
         libhelper.a: helper.o\n\t$(AR) rcs $@ $^\n-include helper.d\n",
    );
    folder.shell("METADATA=note.yaml make CC=ko-clang").exits(0);
    assert_eq!(exits(&folder.report("program", 0)), ["200"]);
    let rule = folder.read("helper.d");
    assert!(rule.starts_with("helper.o: helper.c factor.h"), "{rule}");
}

#[test]
fn objects_remember_the_metadata_that_they_were_compiled_under() {
    let folder = project();
    let line = "METADATA=note.yaml ko-clang -c cal.c helper.c; ko-clang cal.o helper.o";
    folder.shell(line).exits(0);
    assert_eq!(exits(&folder.report("a.out", 0)), ["200"]);
}

#[test]
fn mistakes_and_questions_are_answered_as_a_compiler_does() {
    let folder = project();
    folder.write("bad.c", "(");
    for (line, text) in [
        ("ko-clang --version", "clang version"),
        ("ko-clang -E helper.c", "* 2;"),
    ] {
        folder.shell(line).exits(0).prints(text);
    }
    for (line, code, message) in [
        ("ko-clang -c bad.c", 3, "bad.c:1:"),
        ("METADATA=gone.yaml ko-clang cal.c", 2, "gone.yaml"),
        ("KO_CC=no-such-cc ko-clang cal.c", 2, "no-such-cc"),
        ("ko-clang -shared cal.c", 2, "archive"),
    ] {
        folder.shell(line).exits(code).says(message);
    }
    assert!(!folder.path("a.out").exists() && !folder.path("bad.o").exists());
}

#[test]
fn bitcode_is_a_target_alone_in_a_task_file_or_under_files() {
    let folder = project();
    folder.write("a.c", OVERFLOW);
    folder.shell( "$CLANG -g -S -emit-llvm a.c; mkdir net; cd net; $CLANG -O2 -c -emit-llvm ../cal.c ../helper.c").exits(0);
    folder.finds_overflow("a.ll --entry store");
    let task = r#"{"_path": "net/cal.bc", "entry": "cal", "objs": ["net/helper.bc"], "scope": ["helper"]}"#;
    folder.write("task.json", task);
    assert_eq!(exits(&folder.report("task.json", 0)), ["200"]);
    let metadata = "entry: cal\nscope: [helper]\nfiles: [cal.bc, helper.bc]";
    folder.write("net/files.yaml", metadata);
    let report = folder.report("--metadata net/files.yaml", 0);
    assert_eq!(exits(&report), ["200"]);
}
