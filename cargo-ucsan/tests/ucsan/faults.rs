//! Things that go wrong around the command.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Done, ENDLESS, Folder, OVERFLOW, UCSAN, clang, findings, finish};

const LINE: &str = "a.c --entry store";

#[track_caller]
fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn seeds(folder: &Folder) -> Vec<PathBuf> {
    let mut files = folder.files_in("target/ucsan/store");
    files.retain(|path| path.extension().is_some_and(|end| end == "seed"));
    files
}

/// A long search in a process group of its own, once it has saved its finding.
fn searching(folder: &Folder) -> Child {
    let line = format!("run {LINE} --budget 100s -j 2 --format json");
    let child = folder
        .command(UCSAN, &line)
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("a seed is saved", || !seeds(folder).is_empty());
    assert!(folder.has_process());
    child
}

#[test]
fn ctrl_c_prints_what_was_found_and_leaves_no_process() {
    let folder = Folder::with(&[("a.c", ENDLESS)]);
    let child = searching(&folder);
    // SAFETY: the group is the child's own, and a terminal signals all of it too.
    unsafe { libc::kill(-(child.id() as libc::pid_t), libc::SIGINT) };
    let done = Done::from(child.wait_with_output().unwrap());
    assert_eq!(findings(&done.exits(130).json()), [(152, 3)]);
    assert!(!folder.has_process());
}

#[test]
fn a_killed_command_leaves_whole_seeds_and_no_process() {
    let folder = Folder::with(&[("a.c", ENDLESS)]);
    let mut child = searching(&folder);
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until("the explored program is gone", || !folder.has_process());
    for seed in seeds(&folder) {
        ucsan_findings::Seed::load(&seed).unwrap();
    }
    folder.finds_overflow(&format!("{LINE} --budget 1s"));
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let folder = Folder::with(&[("a.c", OVERFLOW)]);
    folder.report(LINE, 1);
    let damages: [fn(&mut Vec<u8>); 2] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.reverse(),
    ];
    for damage in damages {
        let files = folder.files_in("target/ucsan/.cache");
        assert!(files.len() > 2);
        for file in files {
            let mut bytes = fs::read(&file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        folder.finds_overflow(LINE);
    }
}

#[test]
fn commands_can_share_an_output_folder() {
    let folder = Folder::with(&[("a.c", OVERFLOW)]);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| folder.finds_overflow(LINE));
        }
    });
    assert_eq!(seeds(&folder).len(), 1);
}

#[test]
fn a_closed_pipe_is_quiet_but_a_full_one_is_an_error() {
    let folder = Folder::with(&[("a.c", OVERFLOW)]);
    let closed = || std::io::pipe().unwrap().1;
    let command = || folder.command(UCSAN, &format!("run {LINE}"));
    assert_eq!(finish(command().stdout(closed())).exits(1).stderr, "");
    finish(command().args(["-v", "--stats"]).stderr(closed()))
        .exits(1)
        .prints("a.c:3");
    let full = File::options().write(true).open("/dev/full").unwrap();
    finish(command().stdout(full))
        .exits(2)
        .says("No space left");
}

#[test]
fn a_disk_without_room_spoils_nothing() {
    let folder = Folder::with(&[("a.c", OVERFLOW), ("b.c", OVERFLOW)]);
    folder.report(LINE, 1);
    let before = fs::read(&seeds(&folder)[0]).unwrap();
    // A limit on the size of files fails writes halfway, as a full disk does.
    let mut limited = folder.command("sh", "-c 'trap \"\" XFSZ; ulimit -f 1; exec \"$@\"' sh");
    let done = finish(limited.args([UCSAN, "run", "b.c", "--entry", "store"]));
    done.exits(2).says("File too large");
    assert_eq!(fs::read(&seeds(&folder)[0]).unwrap(), before);
    folder.finds_overflow("b.c --entry store");
}

#[test]
fn an_output_folder_that_cannot_be_written_is_named() {
    // Not even root can write there.
    let line = format!("run {LINE} --out /proc/self/results");
    let folder = Folder::with(&[("a.c", OVERFLOW)]);
    folder.refuses(&line, "/proc/self/results").says("--out");
}

#[test]
fn a_compiler_that_crashes_is_named_and_leaves_nothing_in_the_cache() {
    let folder = Folder::with(&[("a.c", OVERFLOW)]);
    let name = clang().file_name().unwrap().display().to_string();
    let path = folder.fake_tool(
        &name,
        "[ \"$1\" = --version ] && echo clang version 14.0 && exit; printf BC; kill -SEGV $$",
    );
    let done = folder.ucsan_with_path(&format!("run {LINE}"), &path);
    done.exits(3).says("SIGSEGV");
    folder.finds_overflow(LINE);
}

#[test]
fn a_query_that_never_ends_keeps_to_the_budget() {
    let source = "void exit(int);
        void factor(unsigned long a, unsigned long b) {
            unsigned __int128 product = (unsigned __int128)18446744073709551557UL * 16140901064495857651UL;
            if ((unsigned __int128)a * b == product) exit(9);
        }";
    let folder = Folder::with(&[("a.c", source)]);
    let report = folder.report("a.c --entry factor --budget 1s", 0);
    assert_eq!(report["entries"][0]["verdict"], "bounded");
}
