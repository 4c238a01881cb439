//! Runs one command in a process group of its own, and leaves nothing of it behind.
//!
//! Crates that wait with a timeout will not do: they reap the leader before its group can be
//! killed, and take the events that the tracer needs.

use std::collections::BTreeSet;
use std::io::{self, PipeReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};

use super::trace;
use super::watchdog::Group;
use crate::Ending;

/// How much of a command's output is kept.
const OUTPUT_LIMIT: usize = 16 << 10;
/// How soon a deadline or an interruption is noticed.
const TICK: Duration = Duration::from_millis(50);
/// The usual limit. An underflow from the stack grows it until it meets one.
const STACK_LIMIT: u64 = 8 << 20;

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
    let group = Pid::from_child(&child);
    let guard = Group::adopt(group);

    thread::scope(|scope| {
        let (alive, ended) = mpsc::channel();
        let deadline = Instant::now() + timeout;
        let watcher = scope.spawn(move || watch(reader, group, deadline, stop, ended));
        let traced_status = reads.map(|reads| trace::follow(group, reads));
        if !traced {
            // The leader stays a zombie, so that its number cannot pass to another group just yet.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = retry_on_intr(|| process::waitid(WaitId::Pid(group), options));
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

fn join<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

fn prepare_child(traced: bool) -> io::Result<()> {
    let limit = |resource, soft: u64, maximum: Option<u64>| {
        let current = Some(soft.min(maximum.unwrap_or(u64::MAX)));
        let _ = process::setrlimit(resource, Rlimit { current, maximum });
    };
    limit(Resource::Core, 0, Some(0));
    let stack = process::getrlimit(Resource::Stack);
    limit(Resource::Stack, STACK_LIMIT, stack.maximum);
    let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
    if traced { trace::submit() } else { Ok(()) }
}

/// Collects output until `ended` hangs up. Also returns whether the group had to be killed.
fn watch(
    mut pipe: PipeReader,
    group: Pid,
    deadline: Instant,
    stop: &AtomicBool,
    ended: Receiver<()>,
) -> (Vec<u8>, bool) {
    let mut output = Vec::new();
    let mut cut_off = false;
    let mut open = true;
    let mut chunk = [0; 8192];
    loop {
        // While the pipe is open, the wait is for its output instead.
        let patience = if open { Duration::ZERO } else { TICK };
        let over = ended.recv_timeout(patience) == Err(RecvTimeoutError::Disconnected);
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
    let mut request = [PollFd::new(pipe, PollFlags::IN)];
    poll(&mut request, patience.try_into().ok().as_ref()) == Ok(1)
}
