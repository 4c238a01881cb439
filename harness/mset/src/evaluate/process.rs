//! Runs one command in a process group of its own, and leaves nothing of it behind.

use std::collections::BTreeSet;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use super::watchdog::Group;
use super::{join, trace};
use crate::Ending;

/// How much of a command's output is kept.
const OUTPUT_LIMIT: usize = 16 << 10;
/// How soon a deadline or an interruption is noticed.
const TICK: Duration = Duration::from_millis(50);
/// The usual limit. An underflow from the stack grows it until it meets one.
const STACK_LIMIT: libc::rlim_t = 8 << 20;

pub(super) struct Finished {
    pub(super) ending: Ending,
    /// Standard output and standard error, interleaved.
    pub(super) output: String,
}

/// Ends the command when `timeout` is over or `stop` is set. With `reads`, the command is
/// traced, and every file that any of its processes reads or executes is added.
pub(super) fn run(
    command: Command,
    timeout: Duration,
    stop: &AtomicBool,
    reads: Option<&mut BTreeSet<PathBuf>>,
) -> io::Result<Finished> {
    Group::prepare();
    if reads.is_none() {
        return supervise(command, timeout, stop, None);
    }
    // A tracer waits for any child of its thread, so it gets a thread that has no others.
    thread::scope(|scope| join(scope.spawn(|| supervise(command, timeout, stop, reads))))
}

fn supervise(
    mut command: Command,
    timeout: Duration,
    stop: &AtomicBool,
    reads: Option<&mut BTreeSet<PathBuf>>,
) -> io::Result<Finished> {
    let (reader, writer) = io::pipe()?;
    let traced = reads.is_some();
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .process_group(0);
    // SAFETY: the closure only makes system calls, which are safe between fork and exec.
    unsafe { command.pre_exec(move || prepare_child(traced)) };
    let mut child = command.spawn()?;
    drop(command);
    let group = child.id().cast_signed();
    let guard = Group::adopt(group);

    thread::scope(|scope| {
        let (alive, ended) = mpsc::channel();
        let deadline = Instant::now() + timeout;
        let watcher = scope.spawn(move || watch(reader, group, deadline, stop, ended));
        let traced_status = reads.map(|reads| trace::follow(group, reads));
        if !traced {
            wait_without_reaping(group);
        }
        drop((guard, alive));
        let (output, cut_off) = join(watcher);
        let status: ExitStatus = traced_status.unwrap_or_else(|| child.wait())?;
        let ending = match (status.code(), status.signal()) {
            (Some(code), _) => Ending::Exit(code),
            _ if cut_off => Ending::Timeout,
            (_, signal) => Ending::Signal(signal.unwrap_or(0)),
        };
        let output = String::from_utf8_lossy(&output).into_owned();
        Ok(Finished { ending, output })
    })
}

fn prepare_child(traced: bool) -> io::Result<()> {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: `limit` outlives the calls that are given its address.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &limit);
        if libc::getrlimit(libc::RLIMIT_STACK, &mut limit) == 0 {
            limit.rlim_cur = STACK_LIMIT.min(limit.rlim_max);
            libc::setrlimit(libc::RLIMIT_STACK, &limit);
        }
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
    }
    if traced { trace::submit() } else { Ok(()) }
}

/// Leaves the process a zombie, so that its number cannot pass to another group just yet.
fn wait_without_reaping(pid: libc::pid_t) {
    let mut info = std::mem::MaybeUninit::uninit();
    let flags = libc::WEXITED | libc::WNOWAIT;
    // SAFETY: `info` has room for the result, which is never read.
    while unsafe { libc::waitid(libc::P_PID, pid.cast_unsigned(), info.as_mut_ptr(), flags) } != 0
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
}

/// Collects output until `ended` hangs up. Also returns whether the group had to be killed.
fn watch(
    mut pipe: PipeReader,
    group: libc::pid_t,
    deadline: Instant,
    stop: &AtomicBool,
    ended: Receiver<()>,
) -> (Vec<u8>, bool) {
    let mut output = Vec::new();
    let mut cut_off = false;
    let mut open = true;
    let mut chunk = [0; 8192];
    loop {
        let over = match open {
            true => ended.try_recv() == Err(TryRecvError::Disconnected),
            false => ended.recv_timeout(TICK) == Err(RecvTimeoutError::Disconnected),
        };
        let readable = open && is_readable(&pipe, if over { Duration::ZERO } else { TICK });
        if readable {
            match pipe.read(&mut chunk) {
                Ok(0) | Err(_) => open = false,
                Ok(count) => output.extend(&chunk[..count.min(OUTPUT_LIMIT - output.len())]),
            }
        }
        // A process that left the group may hold the pipe for ever, so its end is not awaited.
        if over && (!readable || output.len() == OUTPUT_LIMIT) {
            return (output, cut_off);
        }
        if !over && !cut_off && (Instant::now() >= deadline || stop.load(Ordering::Relaxed)) {
            Group::kill(group);
            cut_off = true;
        }
    }
}

fn is_readable(pipe: &PipeReader, patience: Duration) -> bool {
    let mut request = libc::pollfd {
        fd: pipe.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    };
    // SAFETY: `request` is the one entry that the call is told of.
    unsafe { libc::poll(&mut request, 1, patience.as_millis() as libc::c_int) > 0 }
}
