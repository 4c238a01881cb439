//! `cargo ucsan cc`: what its programs report and leave alone, and how it stands in for a compiler.

use crate::support::{Done, Folder, clang, finish};

/// A folder with the programs of `cc/`.
fn programs() -> Folder {
    Folder::with(&[
        ("classes.cpp", include_str!("cc/classes.cpp")),
        ("faults.c", include_str!("cc/faults.c")),
        ("legal.c", include_str!("cc/legal.c")),
        ("operations.c", include_str!("cc/operations.c")),
        ("optional.c", include_str!("cc/optional.c")),
        ("signals.c", include_str!("cc/signals.c")),
    ])
}

impl Folder {
    #[track_caller]
    fn cc(&self, words: &str) -> Done {
        self.succeeds(&format!("cc {words}"))
    }

    fn a_out(&self, words: &str) -> Done {
        let mut command = self.command(self.path("a.out"), words);
        finish(command.env("LD_LIBRARY_PATH", self.path("")))
    }

    /// Runs each case that `source` marks, and one that is none.
    fn expect_faults(&self, source: &str, flags: &str) {
        self.cc(&format!("-w {source} {flags}"));
        assert_eq!(self.a_out("none").stderr, "", "{flags}");
        let text = self.read(source);
        let marks = (1..).zip(text.lines()).filter_map(|(line, text)| {
            Some((line, text.split_once("// FAULT ")?.1.split_once(' ')?))
        });
        let marks: Vec<_> = marks.collect();
        assert!(!marks.is_empty());
        let mut wrong = String::new();
        for (line, (case, code)) in marks {
            let done = self.a_out(case);
            let place = done.stderr.lines().nth(1).unwrap_or_default();
            if done.code != code.parse().ok() || !place.contains(&format!("{source}:{line}:")) {
                wrong +=
                    &format!("{case} ({flags}) should give {code} at line {line}: {done:#?}\n");
            }
        }
        assert!(wrong.is_empty(), "{wrong}");
    }
}

#[test]
fn every_kind_of_fault_is_reported_at_its_line() {
    for flags in ["-O0", "-O2", "-O2 -Wp,-D_FORTIFY_SOURCE=3"] {
        programs().expect_faults("faults.c", flags);
    }
}

#[test]
fn cpp_links_at_each_level_and_its_allocators_must_pair() {
    for level in ["-O0", "-O2"] {
        let folder = programs();
        folder.expect_faults("classes.cpp", &format!("{level} -std=c++20 -lstdc++"));
        folder.a_out("none").exits(0);
    }
}

#[test]
fn a_signal_handler_does_not_wait_for_its_own_thread() {
    let folder = programs();
    folder.cc("-O2 signals.c -pthread");
    folder.a_out("").exits(0);
}

#[test]
fn headers_are_precompiled_and_coverage_is_written() {
    let folder = Folder::with(&[
        ("a.h", "#define N 0"),
        ("a.c", "int main(void) { return N; }"),
    ]);
    folder.cc("-x c-header a.h -o a.pch");
    folder.cc("--coverage -include-pch a.pch a.c");
    folder.a_out("").exits(0);
    assert!(folder.path("a-a.gcno").is_file() && folder.path("a-a.gcda").is_file());
}

#[test]
fn uninitialised_use_and_leaks_are_reported_on_request() {
    let folder = programs();
    for level in ["-O0", "-O2"] {
        folder.expect_faults("optional.c", &format!("{level} --uninitialised --leaks"));
    }
    folder.cc("-w optional.c");
    folder.a_out("scalar").exits(0);
    folder.a_out("leak").exits(0);
}

#[test]
fn legal_idioms_are_left_alone() {
    let folder = programs();
    for flags in ["-O0", "-O2", "-O1 --uninitialised --leaks"] {
        folder.cc(&format!("-w {flags} legal.c -pthread"));
        let done = folder.a_out("");
        assert_eq!([done.stderr, done.stdout], ["", "6000\n"], "{flags}");
    }
}

#[test]
fn a_report_shows_the_access_the_allocation_the_free_and_the_stack() {
    let source = "#include <stdlib.h>\nint get(int *p) { return p[1]; }\nint main(void) {\nint *p = malloc(12);\nfree(p);\nreturn get(p);\n}";
    let folder = Folder::with(&[("a.c", source)]);
    folder.cc("a.c");
    let report = folder.a_out("").stderr;
    let parts = [
        "use-after-free: read of 4 bytes",
        "a.c:2:26 in get",
        "offset 4 of the 12-byte heap block",
        "allocated at",
        "a.c:4:10",
        "freed at",
        "a.c:5:1",
        "1: main at",
        "a.c:6",
    ];
    parts.iter().fold(&report[..], |rest, part| {
        rest.split_once(part)
            .unwrap_or_else(|| panic!("no {part:?} in {report}"))
            .1
    });
}

#[test]
fn field_bounds_can_be_relaxed() {
    let folder = programs();
    folder.cc("-w faults.c --no-field-bounds");
    folder.a_out("field").exits(0);
    folder.a_out("first-field").exits(0);
    folder.a_out("heap").exits(152);
}

#[test]
fn provenance_crosses_objects_and_libraries() {
    let folder = Folder::with(&[
        ("shared.c", "char table[4]; int at(char *p, int i) { return p[i]; }"),
        // Not the C library's function of that name.
        ("own.c", "int getline(char *p, int i) { return p[i]; }"),
        ("native.c", "#include <stdlib.h>\nvoid make(char **p) { *p = calloc(4, 1); }"),
        ("main.c", "extern char table[]; int at(char *, int), getline(char *, int); void make(char **), free(void *), *malloc(unsigned long);
            int main(int n, char **words) { char *p = malloc(4); free(p); make(&p); return *p + at(table, n + 2) + getline(table, n * 3 % 5); }"),
    ]);
    folder.run(clang(), "-c native.c").exits(0);
    folder.cc("-O2 -shared -fPIC shared.c -Wl,--no-undefined -o libshared.so");
    folder.cc("-c own.c main.c");
    folder.cc("main.o own.o native.o -L . -lshared");
    folder.a_out("").exits(0);
    folder.a_out("one").says("4-byte global `table`");
}

#[test]
fn it_does_what_build_systems_ask_of_a_compiler() {
    let folder = Folder::with(&[
        (
            "a.txt",
            "\u{feff}#include \"a.h\"\r\nint f(void); int main(void) { int unused; return f() - N + __LINE__; }",
        ),
        ("a.h", "#define N 7"),
        (
            "f.S",
            ".globl f\nf: mov $5, %eax\nret\n.section .note.GNU-stack,\"\",@progbits\n",
        ),
        ("broken.c", "int main(void) { return }"),
    ]);
    folder.cc("-E -xc a.txt").prints("f() - 7");
    folder.cc("-v").says("clang version");
    let compiled = folder.cc("-Wall -MMD -c -x c a.txt -o b.o");
    compiled.says("a.txt:2:35: warning: unused variable");
    assert_eq!(folder.read("b.d").trim(), "b.o: a.txt a.h");
    folder.cc("b.o f.S");
    folder.a_out("").exits(0);
    folder.cc("-xc a.txt -c -o /dev/null");
    for (words, code, message) in [
        ("broken.c", 3, "broken.c:1:25: error"),
        ("b.o", 3, "undefined"),
        ("b.o f.S -static", 2, "without -static"),
    ] {
        let line = format!("cc {words}");
        folder.ucsan(&line).exits(code).says(message);
    }
}

/// Labels make the pass spell out intrinsics and vectors, as it does for exploration.
#[test]
fn expanded_operations_compute_what_the_originals_do() {
    let folder = programs();
    folder.run(clang(), "operations.c -lm").exits(0);
    let expected = folder.a_out("").stdout;
    folder.cc("--uninitialised operations.c -lm");
    assert!(expected.lines().count() > 50);
    assert_eq!(folder.a_out("").stdout, expected);
}
