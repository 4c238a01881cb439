//! Trouble around the command costs that run alone.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::sandbox::{MINE, Ran, SLEEPER, Sandbox, assert_sleeper_ends, wait_until};

/// Sends `signal` to a measurement that has finished one case and hangs in the next.
fn disturb(sandbox: &Sandbox, signal: &str) -> Ran {
    sandbox.program("a_0", "return 1;");
    sandbox.program("b_0", SLEEPER);
    let mut command = sandbox.command(&format!("{MINE} -j1"));
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("the program starts", || {
        sandbox.read("child").ends_with('\n')
    });
    sandbox
        .shell(&format!("kill -s {signal} {}", child.id()))
        .prints("");
    let ran = child.wait_with_output().into();
    assert_sleeper_ends(sandbox);
    sandbox.program("b_0", "return 42;");
    sandbox
        .run(MINE)
        .prints("1 of 2 results came from the cache");
    ran
}

#[test]
fn ctrl_c_ends_all_programs_and_keeps_finished_results() {
    let sandbox = Sandbox::new();
    assert_eq!(disturb(&sandbox, "INT").fails(130, "interrupted").out, "");
    assert_eq!(
        sandbox.path("target/mset/work").read_dir().unwrap().count(),
        0
    );
}

#[test]
fn kill_9_ends_all_programs_and_keeps_finished_results() {
    assert_eq!(disturb(&Sandbox::new(), "KILL").code, None);
}

#[test]
fn a_closed_pipe_leaves_the_exit_code_as_it_is() {
    let sandbox = Sandbox::with("a_0", "return 42;");
    for (arguments, code) in [("list".to_owned(), 0), (format!("{MINE} --min-score 1"), 1)] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = sandbox.command(&arguments);
        let status = command
            .stdout(closed.try_clone().unwrap())
            .stderr(closed)
            .status();
        assert_eq!(status.unwrap().code(), Some(code));
    }
}

#[test]
fn a_full_disk_is_an_error_and_no_verdict() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("\"$0\" list > /dev/full")
        .fails(2, "cannot write the result");
    // The limit leaves room for the controls' binaries, but not for this one.
    sandbox.program(
        "a_0",
        "static volatile char large[1 << 20] = {1}; return large[0];",
    );
    sandbox
        .shell(&format!("trap '' XFSZ; ulimit -f 400; \"$0\" {MINE}"))
        .fails(2, "cannot build in");
    sandbox.run(MINE).prints("reported  mine::a");
}

#[test]
fn a_read_only_folder_is_named() {
    const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("locked")).unwrap();
    fs::set_permissions(sandbox.path("locked"), Permissions::from_mode(0o555)).unwrap();
    for arguments in [
        "test --sanitizer asan --out locked",
        "generate --test-case-dir locked",
    ] {
        let mut command = sandbox.command(arguments);
        // SAFETY: the closure makes one system call, after which permissions bind even root.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
                Ok(())
            })
        };
        Ran::from(command.output())
            .fails(2, "locked/")
            .fails(2, "Permission denied");
    }
}

#[test]
fn two_commands_share_an_output_folder() {
    let sandbox = Sandbox::new();
    std::thread::scope(|scope| {
        for (sanitizer, score) in [("asan", 2), ("baseline", 0), ("asan", 2)] {
            let arguments = format!(
                "test --sanitizer {sanitizer} --filter double_free_used_memory_heap_direct"
            );
            let sandbox = &sandbox;
            scope.spawn(move || {
                assert_eq!(sandbox.measure(&arguments)["score"]["double_free"], score)
            });
        }
    });
}

#[test]
fn two_commands_do_not_overwrite_each_others_binaries() {
    let sandbox = Sandbox::with("a_0", "return 1;");
    sandbox.write("cases/test_case_binaries/a_0", "another's");
    let script = format!("flock cases/test_case_binaries \"$0\" {MINE} --keep-binaries");
    sandbox.shell(&script).fails(2, "another command is using");
    assert_eq!(sandbox.read("cases/test_case_binaries/a_0"), "another's");
}

#[test]
fn endless_output_is_cut() {
    let sandbox = Sandbox::with(
        "a_0",
        "for (int i = 0; i < 5000000; i++) puts(\"\\xff noise\"); return 1;",
    );
    assert!(sandbox.mine("-v").prints("reported").out.len() < 100_000);
}
