//! Finds the files that a command depends on by watching its system calls.
//!
//! A configuration names a compiler or a wrapper, but not the plug-ins, runtime libraries and
//! helper programs behind them. Tracing finds them all, whatever the sanitizer.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::{fs, io, mem};

use libc::{c_int, pid_t};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus, kill_process, wait};

const OPTIONS: c_int = libc::PTRACE_O_TRACESYSGOOD
    | libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_EXITKILL;

const OPENING_CALLS: &[libc::c_long] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_open,
    libc::SYS_openat,
    libc::SYS_openat2,
];

/// The start of the kernel's `ptrace_syscall_info`.
#[repr(C)]
#[derive(Default)]
struct SyscallInfo {
    operation: u8,
    _registers: [u64; 2],
    /// The call's number on entry, and its result on exit.
    value: libc::c_long,
}

const GET_SYSCALL_INFO: libc::c_long = 0x420e;
const ENTRY: u8 = 1;

fn ptrace(request: impl Into<libc::c_long>, pid: pid_t, data: c_int) -> io::Result<()> {
    // SAFETY: none of the requests that come through here takes an address.
    let result =
        unsafe { libc::syscall(libc::SYS_ptrace, request.into(), pid, 0usize, data as usize) };
    if result < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// Called between fork and exec: lets the parent trace this process.
pub(super) fn submit() -> io::Result<()> {
    ptrace(libc::PTRACE_TRACEME, 0, 0)
}

/// Follows `leader` and its descendants until it ends, and then ends the others.
pub(super) fn follow(leader: Pid, reads: &mut BTreeSet<PathBuf>) -> io::Result<ExitStatus> {
    // Each live process, and whether it is inside a call that opens a file.
    let mut opening = HashMap::<Pid, bool>::new();
    let mut outcome = None;
    let mut blind = None;
    while (outcome.is_none() || !opening.is_empty())
        && let Some((process, status)) = next_event()
    {
        let Some(stop) = status.stopping_signal() else {
            opening.remove(&process);
            if process == leader {
                outcome = Some(ExitStatus::from_raw(status.as_raw()));
                opening.keys().copied().for_each(kill);
            }
            continue;
        };
        if outcome.is_some() {
            kill(process);
            continue;
        }
        let pid = process.as_raw_pid();
        let mut signal = 0;
        if let Some(inside) = opening.get_mut(&process) {
            let event = status.as_raw() >> 16;
            if stop == libc::SIGTRAP | 0x80 {
                blind = blind.or(note_call(pid, inside, reads).err());
            } else if event == libc::PTRACE_EVENT_EXEC {
                note_mappings(pid, reads);
            } else if event == 0 {
                signal = stop;
            }
        } else {
            // The first stop of a process is caused by the tracing itself.
            opening.insert(process, false);
            let _ = ptrace(libc::PTRACE_SETOPTIONS, pid, OPTIONS);
            note_mappings(pid, reads);
        }
        // This fails only for a process that was killed meanwhile.
        let _ = ptrace(libc::PTRACE_SYSCALL, pid, signal);
    }
    match blind {
        Some(error) => Err(error),
        None => outcome.ok_or_else(|| io::Error::other("the traced process was lost")),
    }
}

fn next_event() -> Option<(Pid, WaitStatus)> {
    let options = WaitOptions::from_bits_retain((libc::__WALL | libc::__WNOTHREAD).cast_unsigned());
    retry_on_intr(|| wait(options)).ok()?
}

fn kill(process: Pid) {
    let _ = kill_process(process, Signal::KILL);
}

/// Fails on a kernel that cannot say which call a process is in.
fn note_call(pid: pid_t, opening: &mut bool, reads: &mut BTreeSet<PathBuf>) -> io::Result<()> {
    let mut info = SyscallInfo::default();
    let size = mem::size_of::<SyscallInfo>();
    // SAFETY: the kernel writes at most `size` bytes, and any bytes make a valid `SyscallInfo`.
    if unsafe { libc::syscall(libc::SYS_ptrace, GET_SYSCALL_INFO, pid, size, &raw mut info) } < 0 {
        let error = io::Error::last_os_error();
        let killed = error.raw_os_error() == Some(libc::ESRCH);
        return if killed { Ok(()) } else { Err(error) };
    }
    if info.operation == ENTRY {
        *opening = OPENING_CALLS.contains(&info.value);
    } else if mem::take(opening) && info.value >= 0 {
        let link = format!("/proc/{pid}/fd/{}", info.value);
        // The link's own mode tells how the file was opened. Logs and outputs are no inputs.
        if fs::symlink_metadata(&link).is_ok_and(|link| link.permissions().mode() & 0o200 == 0) {
            reads.extend(fs::read_link(link));
        }
    }
    Ok(())
}

/// The kernel itself opens an executable and its dynamic loader.
fn note_mappings(pid: pid_t, reads: &mut BTreeSet<PathBuf>) {
    reads.extend(fs::read_link(format!("/proc/{pid}/exe")));
    let maps = fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    for line in String::from_utf8_lossy(&maps).lines() {
        reads.extend(line.find('/').map(|start| PathBuf::from(&line[start..])));
    }
}
