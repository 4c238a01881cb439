//! A confined fork server of either tier, and the socket on which it is asked for batches.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use ucsan_runtime::abi::{SHARED_DESCRIPTOR, SOCKET_DESCRIPTOR, layout};

use super::confine;
use crate::error::{Error, SystemError};
use crate::task::Switches;

/// What native code may map, beyond the runtime's fixed regions.
const SPARE_ADDRESS_SPACE: u64 = 2 << 30;
/// How often a wait asks whether to give up.
const POLL: Duration = Duration::from_millis(50);
/// The longest wait for killed processes to end.
const TIME_TO_DIE: Duration = Duration::from_secs(1);

/// What a server sends when a batch is done.
const DONE: &[u8] = b"\x01ucsan done\0";
/// What it sends in front of its reason for giving up.
const FAILED: &[u8] = b"\x01ucsan failed ";
const RETRY: [ErrorKind; 3] = [
    ErrorKind::WouldBlock,
    ErrorKind::TimedOut,
    ErrorKind::Interrupted,
];

pub(crate) struct Process {
    socket: UnixStream,
    child: Child,
    /// The end of what it has sent since it was last asked.
    said: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Answer {
    Done,
    /// The server has ended, or has stopped making runs.
    Missing,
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
fn prepare(socket: i32, memory: i32, address_space: u64) -> io::Result<()> {
    let limit = |bytes: u64| libc::rlimit {
        rlim_cur: bytes,
        rlim_max: bytes,
    };
    confine::close_on_exec_from(3);
    // SAFETY: these system calls take no pointers but to locals.
    unsafe {
        // Out of the way first, in case one of them has the other's number.
        let [socket, memory] = [socket, memory]
            .map(|from| libc::fcntl(from, libc::F_DUPFD_CLOEXEC, SHARED_DESCRIPTOR + 1));
        check(libc::dup2(socket, SOCKET_DESCRIPTOR))?;
        check(libc::dup2(memory, SHARED_DESCRIPTOR))?;
        check(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL))?;
        // These may fail where the limits are lower already, or a container forbids them.
        libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
        libc::setrlimit(libc::RLIMIT_AS, &limit(address_space));
        libc::personality(libc::ADDR_NO_RANDOMIZE as libc::c_ulong);
    }
    Ok(())
}

impl Process {
    /// It ends with the calling thread, at the latest. `reserved` is the address space that its
    /// runtime takes besides the shadows.
    pub fn start(
        executable: &Path,
        memory: &File,
        reserved: u64,
        switches: Switches,
    ) -> Result<Self, Error> {
        let failed = |source: io::Error| match source.raw_os_error() {
            Some(confine::REFUSED) => SystemError::NoSeccomp,
            // `prepare` fails with the first if its descriptors lie beyond the limit.
            Some(libc::EBADF | libc::EMFILE) => SystemError::Descriptors,
            Some(libc::EACCES) => SystemError::NotExecutable(executable.into()),
            _ => SystemError::Start {
                path: executable.into(),
                source,
            },
        };
        let address_space = layout::TABLES_END - layout::STATES + reserved + SPARE_ADDRESS_SPACE;
        let (socket, theirs) = UnixStream::pair().map_err(failed)?;
        socket.set_read_timeout(Some(POLL)).map_err(failed)?;
        let output = || {
            if switches.show_output {
                io::stderr().as_fd().try_clone_to_owned().map(Stdio::from)
            } else {
                Ok(Stdio::null())
            }
        };
        let mut command = Command::new(executable);
        command
            .env_clear()
            .envs(std::env::var_os("LD_LIBRARY_PATH").map(|path| ("LD_LIBRARY_PATH", path)))
            .stdin(Stdio::null())
            .stdout(output().map_err(failed)?)
            .stderr(output().map_err(failed)?)
            .process_group(0);
        let descriptors = (theirs.as_raw_fd(), memory.as_raw_fd());
        // SAFETY: `prepare` only makes system calls.
        unsafe { command.pre_exec(move || prepare(descriptors.0, descriptors.1, address_space)) };
        if !switches.unconfined {
            confine::apply(&mut command, confine::outer(true)?);
        }
        Ok(Self {
            socket,
            child: command.spawn().map_err(failed)?,
            said: Vec::new(),
        })
    }

    /// Asks for the batch in the shared memory, and waits until `runs_done` has stood still for as
    /// long as `patience`.
    pub fn ask(
        &mut self,
        patience: Duration,
        runs_done: impl Fn() -> usize,
        give_up: &dyn Fn() -> bool,
    ) -> Answer {
        let mut done = 0;
        let mut since = Instant::now();
        // If the server is gone, the read says why.
        let _ = self.socket.write_all(&[0]);
        // Explored code can write to the socket too, so anything but the reply may be noise.
        let mut buffer = [0; 512];
        let said = &mut self.said;
        said.clear();
        while since.elapsed() < patience {
            match self.socket.read(&mut buffer) {
                Ok(length @ 1..) => {
                    said.drain(..said.len().saturating_sub(buffer.len()));
                    said.extend(&buffer[..length]);
                }
                Err(error) if RETRY.contains(&error.kind()) => {}
                _ => break,
            }
            if said.ends_with(DONE) {
                return Answer::Done;
            }
            if give_up() {
                return Answer::Abandoned;
            }
            if runs_done() != done {
                done = runs_done();
                since = Instant::now();
            }
        }
        Answer::Missing
    }

    /// Ends a server whose answer was missing or wrong. That is an error if the server has given a
    /// reason, or has never got as far as a run.
    pub fn stop(&mut self, has_started: bool) -> Result<(), Error> {
        self.kill();
        let failure = self.said.strip_prefix(FAILED);
        if failure.is_none() && has_started {
            return Ok(());
        }
        let error = match String::from_utf8_lossy(failure.unwrap_or(&self.said)).trim() {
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
            self.wait_for_forks();
        }
    }

    /// The server's forks were killed with it, but on a busy machine they end later. They are not
    /// ours to reap, so the socket tells: it closes with the last of them.
    fn wait_for_forks(&mut self) {
        let started = Instant::now();
        while started.elapsed() < TIME_TO_DIE {
            match self.socket.read(&mut [0; 4096]) {
                Ok(1..) => {}
                Err(error) if RETRY.contains(&error.kind()) => {}
                _ => break,
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
