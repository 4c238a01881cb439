//! What the commands say besides their result: warnings, and the log.

use crate::support::{Folder, UCSAN, finish};

const NEVER: &str = "int f(unsigned n) {\n    if (n * 2 == 7) return 1;\n    return 0;\n}\n";

#[test]
fn a_header_that_cannot_be_read_is_named_once() {
    let folder = Folder::with(&[
        ("a.c", &format!("{NEVER}int g(void) {{ return 0; }}")),
        ("include/a.h", "int f(unsigned);"),
        ("ucsan.toml", "public = ['include']"),
    ]);
    std::os::unix::fs::symlink("moved.h", folder.path("include/b.h")).unwrap();
    for line in ["list a.c", "scan a.c"] {
        let done = folder.ucsan(line).exits(0).says("warning: cannot read ");
        assert_eq!(done.stderr.matches("include/b.h").count(), 1, "{done:?}");
    }
}

#[test]
fn the_log_says_why_a_branch_was_missed() {
    let folder = Folder::with(&[("a.c", NEVER)]);
    let logged = |filter| {
        let mut command = folder.command(UCSAN, "ucsan run a.c --entry f");
        finish(command.env("UCSAN_LOG", filter)).exits(0)
    };
    let log = logged("ucsan_explorer=debug").stderr;
    for words in [["solved for", "unsat"], ["never taken", "true"]] {
        let says_it =
            |line: &str| line.contains("a.c:2:") && words.iter().all(|word| line.contains(word));
        assert!(log.lines().any(says_it), "{log}");
    }
    logged("ucsan_explorer=loud").says("UCSAN_LOG is ignored");
}
