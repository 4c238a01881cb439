//! `cargo ucsan cc`: what its programs report and leave alone, and how it stands in for a compiler.
#![cfg(feature = "engine")]

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    /// With the programs of `tests/cc`, and these files.
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for program in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cc")).unwrap()
        {
            let program = program.unwrap();
            fs::copy(program.path(), folder.path().join(program.file_name())).unwrap();
        }
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        Self(folder)
    }

    fn command(&self, program: &Path, words: &str) -> Output {
        let mut command = Command::new(program);
        command
            .args(words.split_whitespace())
            .current_dir(self.0.path())
            .stdin(Stdio::null());
        command
            .env("LD_LIBRARY_PATH", self.0.path())
            .output()
            .unwrap()
    }

    fn try_cc(&self, words: &str) -> Output {
        self.command(
            env!("CARGO_BIN_EXE_cargo-ucsan").as_ref(),
            &format!("ucsan cc {words}"),
        )
    }

    fn cc(&self, words: &str) -> Output {
        let output = self.try_cc(words);
        assert!(output.status.success(), "cc {words}: {}", errors(&output));
        output
    }

    fn run(&self, words: &str) -> Output {
        self.command(&self.0.path().join("a.out"), words)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Runs each case that `source` marks, and one that is none.
    fn expect_faults(&self, source: &str, flags: &str) {
        self.cc(&format!("-w {flags} {source}"));
        assert_eq!(errors(&self.run("none")), "", "{flags}");
        let text = self.read(source);
        let marks = (1..).zip(text.lines()).filter_map(|(line, text)| {
            Some((line, text.split_once("// FAULT ")?.1.split_once(' ')?))
        });
        let marks: Vec<_> = marks.collect();
        assert!(!marks.is_empty());
        let mut wrong = Vec::new();
        for (line, (case, code)) in marks {
            let output = self.run(case);
            let report = errors(&output);
            let at_line = report
                .lines()
                .nth(1)
                .is_some_and(|place| place.contains(&format!("{source}:{line}:")));
            if output.status.code() != code.parse().ok() || !at_line {
                wrong.push(format!(
                    "{case} ({flags}) should give {code} at line {line}: {}\n{report}",
                    output.status
                ));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn every_kind_of_fault_is_reported_at_its_line() {
    for flags in ["-O0", "-O2"] {
        Folder::new(&[]).expect_faults("faults.c", flags);
    }
}

#[test]
fn uninitialised_use_and_leaks_are_reported_on_request() {
    let folder = Folder::new(&[]);
    for level in ["-O0", "-O2"] {
        folder.expect_faults("optional.c", &format!("{level} --uninitialised --leaks"));
    }
    folder.cc("-w optional.c");
    assert!(folder.run("scalar").status.success() && folder.run("leak").status.success());
}

#[test]
fn legal_idioms_are_left_alone() {
    let folder = Folder::new(&[]);
    for flags in ["-O0", "-O2", "-O1 --uninitialised --leaks"] {
        folder.cc(&format!("-w {flags} legal.c -pthread"));
        let output = folder.run("");
        assert_eq!(
            (errors(&output).as_str(), &output.stdout[..]),
            ("", &b"6000\n"[..]),
            "{flags}"
        );
    }
}

#[test]
fn a_report_shows_the_access_the_allocation_the_free_and_the_stack() {
    let source = "#include <stdlib.h>\nint get(int *p) { return p[1]; }\nint main(void) {\nint *p = malloc(12);\nfree(p);\nreturn get(p);\n}";
    let folder = Folder::new(&[("a.c", source)]);
    folder.cc("a.c");
    let report = errors(&folder.run(""));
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
    let folder = Folder::new(&[]);
    folder.cc("-w faults.c --no-field-bounds");
    assert!(folder.run("field").status.success() && folder.run("first-field").status.success());
    assert_eq!(folder.run("heap").status.code(), Some(152));
}

#[test]
fn provenance_crosses_objects_and_libraries() {
    let folder = Folder::new(&[
        ("shared.c", "char table[4]; int at(char *p, int i) { return p[i]; }"),
        // Not the C library's function of that name.
        ("own.c", "int getline(char *p, int i) { return p[i]; }"),
        ("native.c", "#include <stdlib.h>\nvoid make(char **p) { *p = calloc(4, 1); }"),
        ("main.c", "extern char table[]; int at(char *, int), getline(char *, int); void make(char **), free(void *), *malloc(unsigned long);
            int main(int n, char **words) { char *p = malloc(4); free(p); make(&p); return *p + at(table, n + 2) + getline(table, n * 3 % 5); }"),
    ]);
    assert!(
        folder
            .command(&ucsan_build::find_clang(None).unwrap(), "-c native.c")
            .status
            .success()
    );
    folder.cc("-O2 -shared -fPIC shared.c -Wl,--no-undefined -o libshared.so");
    folder.cc("-c own.c main.c");
    folder.cc("main.o own.o native.o -L . -lshared");
    assert_eq!(folder.run("").status.code(), Some(0));
    assert!(errors(&folder.run("one")).contains("4-byte global `table`"));
}

#[test]
fn it_does_what_build_systems_ask_of_a_compiler() {
    let folder = Folder::new(&[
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
    assert!(String::from_utf8_lossy(&folder.cc("-E -xc a.txt").stdout).contains("f() - 7"));
    assert!(errors(&folder.cc("-v")).contains("clang version"));
    assert!(
        errors(&folder.cc("-Wall -MMD -c -x c a.txt -o b.o"))
            .contains("a.txt:2:35: warning: unused variable")
    );
    assert_eq!(folder.read("b.d").trim(), "b.o: a.txt a.h");
    folder.cc("b.o f.S");
    assert_eq!(folder.run("").status.code(), Some(0));
    folder.cc("-xc a.txt -c -o /dev/null");
    for (words, code, message) in [
        ("broken.c", 3, "broken.c:1:25: error"),
        ("b.o", 3, "undefined"),
        ("b.o f.S -static", 2, "without -static"),
    ] {
        let output = folder.try_cc(words);
        assert!(
            output.status.code() == Some(code) && errors(&output).contains(message),
            "{words}: {}",
            errors(&output)
        );
    }
}

/// Labels make the pass spell out intrinsics and vectors, as it does for exploration.
#[test]
fn expanded_operations_compute_what_the_originals_do() {
    let folder = Folder::new(&[]);
    assert!(
        folder
            .command(&ucsan_build::find_clang(None).unwrap(), "operations.c -lm")
            .status
            .success()
    );
    let expected = String::from_utf8(folder.run("").stdout).unwrap();
    folder.cc("--uninitialised operations.c -lm");
    assert!(expected.lines().count() > 50);
    assert_eq!(String::from_utf8(folder.run("").stdout).unwrap(), expected);
}
