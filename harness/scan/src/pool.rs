//! Runs each piece of work in a fork of this process, so that a crash, a hang or a leak in it costs
//! nothing else, and yet it starts with all that has been read.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::thread;
use std::time::{Duration, Instant};

/// Triage walks types and expressions, which can be deep.
const STACK_SIZE: usize = 64 << 20;
/// How long [`Pool::wait`] waits at most.
const PERIOD_MILLIS: libc::c_int = 50;

/// Dropping it ends the process.
struct Child<T> {
    tag: T,
    process: Process,
    answer: PipeReader,
    started: Instant,
    limit: Duration,
}

/// The id of a child that has not been waited for.
struct Process(libc::pid_t);

pub(crate) struct Pool<T>(Vec<Child<T>>);

pub(crate) struct Finished<T> {
    pub tag: T,
    pub elapsed: Duration,
    /// What the work returned, or else what became of its process.
    pub answer: Result<Vec<u8>, String>,
}

impl Process {
    fn end(&mut self) -> ExitStatus {
        let (pid, mut status) = (std::mem::take(&mut self.0), 0);
        if pid > 0 {
            // SAFETY: the id is that of our own child, which nobody has waited for yet.
            unsafe {
                libc::kill(pid, libc::SIGKILL);
                while libc::waitpid(pid, &mut status, 0) < 0
                    && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
                {
                }
            }
        }
        ExitStatus::from_raw(status)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

impl<T> Pool<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// `work` gives an answer that is not empty, and takes no lock that another thread may hold.
    pub fn start(
        &mut self,
        tag: T,
        limit: Duration,
        work: impl FnOnce() -> Vec<u8> + Send,
    ) -> io::Result<()> {
        let (answer, mut writer) = io::pipe()?;
        // SAFETY: the C library resets its own locks in the child, which needs no others.
        let process = match unsafe { libc::fork() } {
            -1 => return Err(io::Error::last_os_error()),
            0 => {
                // SAFETY: it only sets what becomes of this process when its parent ends.
                unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
                let bytes = thread::scope(|scope| {
                    let builder = thread::Builder::new().stack_size(STACK_SIZE);
                    builder.spawn_scoped(scope, work).ok()?.join().ok()
                });
                let written = bytes.is_some_and(|bytes| writer.write_all(&bytes).is_ok());
                // SAFETY: ends the process without running the parent's destructors.
                unsafe { libc::_exit(i32::from(!written)) }
            }
            pid => Process(pid),
        };
        let started = Instant::now();
        self.0.push(Child {
            tag,
            process,
            answer,
            started,
            limit,
        });
        Ok(())
    }

    /// A piece of work that has ended or is past its limit, if there is one within a moment.
    pub fn wait(&mut self) -> Option<Finished<T>> {
        let watch = |child: &Child<T>| libc::pollfd {
            fd: child.answer.as_raw_fd(),
            events: libc::POLLIN,
            revents: 0,
        };
        let mut watched: Vec<_> = self.0.iter().map(watch).collect();
        // SAFETY: the list is as long as is said.
        unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as _, PERIOD_MILLIS) };
        let ready = watched.iter().position(|watched| watched.revents != 0);
        let late = || {
            self.0
                .iter()
                .position(|child| child.started.elapsed() > child.limit)
        };
        let at = ready.or_else(late)?;
        let (mut child, mut bytes) = (self.0.swap_remove(at), Vec::new());
        let answer = if ready.is_none() {
            Err("its search did not stop".to_owned())
        } else if child
            .answer
            .read_to_end(&mut bytes)
            .is_ok_and(|count| count > 0)
        {
            Ok(bytes)
        } else {
            Err(format!(
                "the process of its search ended with {}",
                child.process.end()
            ))
        };
        Some(Finished {
            tag: child.tag,
            elapsed: child.started.elapsed(),
            answer,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_or_a_hang_costs_only_its_own_work() {
        let (mut pool, long) = (Pool::new(), Duration::from_secs(600));
        let hang = || loop {
            thread::park();
        };
        pool.start("answers", long, || vec![7; 1 << 20]).unwrap();
        pool.start("crashes", long, || std::process::abort())
            .unwrap();
        pool.start("hangs", Duration::ZERO, hang).unwrap();
        while pool.len() > 0 {
            let Some(Finished { tag, answer, .. }) = pool.wait() else {
                continue;
            };
            match tag {
                "answers" => assert_eq!(answer, Ok(vec![7; 1 << 20])),
                "crashes" => assert!(answer.unwrap_err().contains("SIGABRT")),
                _ => assert_eq!(answer, Err("its search did not stop".into())),
            }
        }
    }
}
