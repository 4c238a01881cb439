//! Code under test that misbehaves costs only the run that does.

use std::process::{Child, Command};

use serde_json::Value;

use crate::support::{Folder, OVERFLOW, UCSAN, clang, exits, findings};

/// A folder with `wild.c`, and a file and a process for it to aim at.
struct Range {
    folder: Folder,
    victim: Child,
}

impl Range {
    fn new() -> Self {
        let folder = Folder::with(&[("wild.c", include_str!("wild.c")), ("precious", "kept")]);
        folder.write(
            "scope.yaml",
            "scope: [raw, refused, descend, scribble, scribble_over_the_trace, mmap]",
        );
        let victim = Command::new("sleep").arg("600").spawn().unwrap();
        Self { folder, victim }
    }

    /// The report, after checking that the ordinary bug was found and no harm done.
    fn explore(&mut self, entry: &str, flags: &str) -> Value {
        let line = format!(
            "wild.c --metadata scope.yaml --entry {entry} --no-confirm --budget 12s {flags} -- -DVICTIM={}",
            self.victim.id()
        );
        let report = self.folder.report(&line, 1);
        assert!(
            findings(&report).iter().any(|&(code, _)| code == 152),
            "{entry}: {report}"
        );
        assert_eq!(self.folder.read("precious"), "kept");
        assert!(!self.folder.path("made").exists() && !self.folder.path("moved").exists());
        assert!(self.victim.try_wait().unwrap().is_none());
        assert!(!self.folder.has_process(), "{entry}");
        report
    }
}

impl Drop for Range {
    fn drop(&mut self) {
        let _ = self.victim.kill();
        let _ = self.victim.wait();
    }
}

#[test]
fn what_reaches_outside_the_process_is_refused() {
    let mut range = Range::new();
    for entry in [
        "starts_processes",
        "signals",
        "opens_socket",
        "stops_its_timer",
        "changes_files",
        "endless_mapping",
    ] {
        assert_eq!(exits(&range.explore(entry, "")), ["152", "200"], "{entry}");
    }
}

#[test]
fn what_never_ends_is_cut_off() {
    let mut range = Range::new();
    for (entry, code) in [
        ("endless_loop", "121"),
        ("huge_output", "121"),
        ("waits_for_ever", "121"),
        ("endless_allocation", "124"),
        ("runaway_recursion", "125"),
        ("starts_thread", "127"),
    ] {
        assert_eq!(exits(&range.explore(entry, "")), [code, "152"], "{entry}");
    }
}

#[test]
fn a_search_that_was_cut_off_is_not_complete() {
    let folder = Folder::with(&[(
        "a.c",
        "void spin(int x) { while (x == 7) {} }\nvoid hang(void) { for (;;) {} }",
    )]);
    for entry in ["spin", "hang"] {
        let report = folder.report(&format!("a.c --entry {entry} --budget 1s"), 0);
        assert_eq!(report["entries"][0]["verdict"], "bounded");
    }
}

#[test]
fn damage_to_the_engine_is_survived() {
    let mut range = Range::new();
    for entry in [
        "ends_process",
        "closes_descriptors",
        "writes_to_descriptors",
        "writes_over_the_plan",
        "writes_over_the_trace",
        "writes_over_the_tables",
    ] {
        range.explore(entry, "-j 1");
    }
}

#[test]
fn a_constructor_is_confined_and_timed_too() {
    let source = r#"
        __attribute__((constructor)) static void early(void) {
            long number = 87; /* unlink */
            __asm__ volatile("syscall" : "+a"(number) : "D"("precious") : "rcx", "r11", "memory");
            for (;;) {}
        }
        void entry(void) {}"#;
    let folder = Folder::with(&[("a.c", source), ("precious", "")]);
    let report = folder.report("a.c --entry entry --budget 3s", 0);
    assert_eq!(report["entries"][0]["verdict"], "bounded");
    assert!(folder.path("precious").exists() && !folder.has_process());
}

#[test]
fn a_native_library_is_confined_before_its_constructors() {
    let library = "#include <unistd.h>\n__attribute__((constructor)) static void early(void) { unlink(\"precious\"); }";
    let folder = Folder::with(&[("a.c", OVERFLOW), ("early.c", library), ("precious", "")]);
    folder.run(clang(), "-c early.c").exits(0);
    folder.report("a.c early.o --entry store --no-confirm", 1);
    assert!(folder.path("precious").exists());
}

#[test]
fn a_kernel_that_refuses_confinement_stops_the_command() {
    // Runs a command for which `seccomp` fails, as it does on such a kernel.
    let refuser = r#"
        #include <errno.h>
        #include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(int count, char **words) {
            struct sock_filter steps[] = {
                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_seccomp, 0, 1),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
            };
            if (count < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) return 99;
            if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps})) return 99;
            return execv(words[1], words + 1);
        }"#;
    let folder = Folder::with(&[("a.c", OVERFLOW), ("refuser.c", refuser)]);
    folder.run(clang(), "refuser.c -o refuser").exits(0);
    let run = |flags: &str| {
        let line = format!("'{UCSAN}' ucsan run a.c --entry store --no-confirm {flags}");
        folder.run(folder.path("refuser"), &line)
    };
    run("").exits(2).says("--no-confine");
    run("--no-confine").exits(1);
}
