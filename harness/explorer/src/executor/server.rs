//! The client of one fork server.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use ucsan_model::Program;
use ucsan_runtime::abi::{SHARED_DESCRIPTOR, SOCKET_DESCRIPTOR, TICK_MICROSECONDS, layout};

use super::confine;
use super::memory::{Memory, Run};
use super::plan::Plan;
use crate::error::{Error, SystemError};
use crate::task::Switches;

/// What native code may map, beyond the runtime's fixed regions.
const SPARE_ADDRESS_SPACE: u64 = 2 << 30;
const ADDRESS_SPACE: u64 = layout::TABLES_END - layout::STATES
    + layout::POINTEE_SPAN * layout::MAX_POINTEES as u64
    + layout::STACK_SIZE
    + layout::HEAP_SIZE
    + SPARE_ADDRESS_SPACE;
/// How often a wait asks whether to give up.
const POLL: Duration = Duration::from_millis(50);

/// What `c/explore/server.c` sends when a batch is done.
const DONE: &[u8] = b"\x01ucsan done\0";
/// What it sends in front of its reason for giving up.
const FAILED: &[u8] = b"\x01ucsan failed ";
const RETRY: [ErrorKind; 3] = [
    ErrorKind::WouldBlock,
    ErrorKind::TimedOut,
    ErrorKind::Interrupted,
];

pub(super) struct Server {
    pub memory: Memory,
    socket: UnixStream,
    child: Child,
    has_served: bool,
}

/// How a batch ended, with the number of its runs that are done.
pub(crate) enum BatchEnd {
    Done(usize),
    /// The next run hung, or broke the server.
    Lost(usize),
    /// The caller gave up.
    Abandoned,
}

fn check(result: libc::c_int) -> io::Result<()> {
    match result {
        ..0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Runs in the child, between fork and exec.
fn prepare(socket: i32, memory: i32) -> io::Result<()> {
    let limit = |bytes: u64| libc::rlimit {
        rlim_cur: bytes,
        rlim_max: bytes,
    };
    // SAFETY: these system calls take no pointers but to locals.
    unsafe {
        // What our own parent left open might be a file that is open for writing.
        let on_exec = libc::CLOSE_RANGE_CLOEXEC;
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, on_exec);
        // Out of the way first, in case one of them has the other's number.
        let [socket, memory] = [socket, memory]
            .map(|from| libc::fcntl(from, libc::F_DUPFD_CLOEXEC, SHARED_DESCRIPTOR + 1));
        check(libc::dup2(socket, SOCKET_DESCRIPTOR))?;
        check(libc::dup2(memory, SHARED_DESCRIPTOR))?;
        check(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL))?;
        // These may fail where the limits are lower already, or a container forbids them.
        libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
        libc::setrlimit(libc::RLIMIT_AS, &limit(ADDRESS_SPACE));
        libc::personality(libc::ADDR_NO_RANDOMIZE as libc::c_ulong);
    }
    Ok(())
}

impl Server {
    /// The server ends with the calling thread, at the latest.
    pub fn start(program: &Program, plan: &Plan, switches: Switches) -> Result<Self, Error> {
        let failed = |source: io::Error| match source.raw_os_error() {
            Some(confine::REFUSED) => SystemError::NoSeccomp,
            _ => SystemError::Start {
                path: program.executable().into(),
                source,
            },
        };
        let mut memory = Memory::anonymous()?;
        memory.write_plan(plan, !switches.unconfined, false)?;
        let (socket, theirs) = UnixStream::pair().map_err(failed)?;
        socket.set_read_timeout(Some(POLL)).map_err(failed)?;
        let output = || {
            if switches.show_output {
                io::stderr().as_fd().try_clone_to_owned().map(Stdio::from)
            } else {
                Ok(Stdio::null())
            }
        };
        let mut command = Command::new(program.executable());
        command
            .env_clear()
            .envs(std::env::var_os("LD_LIBRARY_PATH").map(|path| ("LD_LIBRARY_PATH", path)))
            .stdin(Stdio::null())
            .stdout(output().map_err(failed)?)
            .stderr(output().map_err(failed)?)
            .process_group(0);
        let descriptors = (theirs.as_raw_fd(), memory.file.as_raw_fd());
        // SAFETY: `prepare` only makes system calls.
        unsafe { command.pre_exec(move || prepare(descriptors.0, descriptors.1)) };
        if !switches.unconfined {
            confine::apply(&mut command, confine::outer(true)?);
        }
        Ok(Self {
            memory,
            socket,
            child: command.spawn().map_err(failed)?,
            has_served: false,
        })
    }

    /// Makes the first few of `runs`: at least one, unless that one is too large to ask for. The
    /// server can be used again only after [`BatchEnd::Done`].
    pub fn run<'a>(
        &mut self,
        runs: impl Iterator<Item = Run<'a>> + Clone,
        give_up: &dyn Fn() -> bool,
    ) -> Result<BatchEnd, Error> {
        let count = self.memory.write_runs(runs.clone());
        if count == 0 {
            return Ok(BatchEnd::Lost(0));
        }
        // The runtime's own timer counts processor time, which a busy machine stretches.
        let ticks = runs.map(|run| run.limits.ticks).max().unwrap_or(0);
        let patience =
            Duration::from_secs(5) + Duration::from_micros(TICK_MICROSECONDS.into()) * ticks * 20;
        let mut done = 0;
        let mut since = Instant::now();
        // If the server is gone, the read says why.
        let _ = self.socket.write_all(&[0]);
        // Explored code can write to the socket too, so anything but the reply may be noise.
        let mut buffer = [0; 512];
        let mut said = Vec::new();
        while !said.ends_with(DONE) && since.elapsed() < patience {
            match self.socket.read(&mut buffer) {
                Ok(length @ 1..) => {
                    said.drain(..said.len().saturating_sub(buffer.len()));
                    said.extend(&buffer[..length]);
                }
                Err(error) if RETRY.contains(&error.kind()) => {}
                _ => break,
            }
            if !said.ends_with(DONE) && give_up() {
                return Ok(BatchEnd::Abandoned);
            }
            if self.memory.done() != done {
                done = self.memory.done();
                since = Instant::now();
            }
        }
        if said.ends_with(DONE) && (1..=count).contains(&done) {
            self.has_served = true;
            return Ok(BatchEnd::Done(done));
        }
        self.kill();
        let failure = said.strip_prefix(FAILED);
        if failure.is_none() && (self.has_served || self.memory.forks() != 0) {
            return Ok(BatchEnd::Lost(if done < count { done } else { 0 }));
        }
        let error = match String::from_utf8_lossy(failure.unwrap_or(&said)).trim() {
            "" => SystemError::EndedEarly(self.child.wait()),
            text => SystemError::Server(text.into()),
        };
        Err(error.into())
    }

    fn kill(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            // SAFETY: the child is not reaped, so the group with its id is still ours.
            unsafe { libc::kill(-(self.child.id() as i32), libc::SIGKILL) };
            let _ = self.child.wait();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
