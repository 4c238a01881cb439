//! Ends our process groups if we are killed before we can.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

/// Each line lists the live groups. The input ends when this process does, however that happens.
const SCRIPT: &str = "while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- -$group; done";

struct Watchdog {
    /// Absent if it could not be started. The kernel still ends each group's leader then.
    shell: Option<Child>,
    groups: Vec<libc::pid_t>,
}

static WATCHDOG: LazyLock<Mutex<Watchdog>> = LazyLock::new(|| {
    let shell = Command::new("/bin/sh")
        .args(["-c", SCRIPT])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn();
    Mutex::new(Watchdog {
        shell: shell.ok(),
        groups: Vec::new(),
    })
});

fn update(change: impl FnOnce(&mut Vec<libc::pid_t>)) {
    let watchdog = &mut *WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    change(&mut watchdog.groups);
    let line: String = watchdog
        .groups
        .iter()
        .map(|group| format!("{group} "))
        .collect();
    if let Some(input) = watchdog
        .shell
        .as_mut()
        .and_then(|shell| shell.stdin.as_mut())
    {
        let _ = input.write_all((line + "\n").as_bytes());
    }
}

/// A process group that cannot outlive this value, or this process.
pub(super) struct Group(libc::pid_t);

impl Group {
    /// Call before the group's first process starts, so that the watchdog is there in time.
    pub(super) fn prepare() {
        LazyLock::force(&WATCHDOG);
    }

    pub(super) fn adopt(leader: libc::pid_t) -> Self {
        update(|groups| groups.push(leader));
        Self(leader)
    }

    pub(super) fn kill(leader: libc::pid_t) {
        // SAFETY: no memory is involved, and the group is one that we made.
        unsafe { libc::killpg(leader, libc::SIGKILL) };
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        Self::kill(self.0);
        update(|groups| groups.retain(|group| *group != self.0));
    }
}
