//! Ends our process groups if we are killed before we can.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use itertools::Itertools;
use rustix::process::{Pid, Signal, kill_process_group};

/// Each line lists the live groups. The input ends when this process does, however that happens.
const SCRIPT: &str = "while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- -$group; done";

struct Watchdog {
    /// Absent if the shell could not be started. The kernel still ends each group's leader then.
    input: Option<ChildStdin>,
    groups: Vec<Pid>,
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
        input: shell.ok().and_then(|shell| shell.stdin),
        groups: Vec::new(),
    })
});

fn update(change: impl FnOnce(&mut Vec<Pid>)) {
    let watchdog = &mut *WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    change(&mut watchdog.groups);
    if let Some(input) = &mut watchdog.input {
        let line = watchdog.groups.iter().map(|id| id.as_raw_pid()).join(" ");
        let _ = input.write_all((line + "\n").as_bytes());
    }
}

/// A process group that cannot outlive this value, or this process.
pub(super) struct Group(Pid);

impl Group {
    /// Call before the group's first process starts, so that the watchdog is there in time.
    pub(super) fn prepare() {
        LazyLock::force(&WATCHDOG);
    }

    pub(super) fn adopt(leader: Pid) -> Self {
        update(|groups| groups.push(leader));
        Self(leader)
    }

    pub(super) fn kill(leader: Pid) {
        let _ = kill_process_group(leader, Signal::KILL);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        Self::kill(self.0);
        update(|groups| groups.retain(|group| *group != self.0));
    }
}
