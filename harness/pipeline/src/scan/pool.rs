//! Runs each piece of work in a fork of this process, so that a crash, a hang or a leak in it costs
//! nothing else, and yet it starts with all that has been read.

use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{
    Pid, Signal, WaitOptions, kill_process, set_parent_process_death_signal, waitpid,
};

/// Triage walks types and expressions, which can be deep.
const STACK_SIZE: usize = 64 << 20;
/// How long [`Pool::wait`] waits at most.
const PERIOD: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};

/// Dropping it ends the process.
struct Child<T> {
    tag: T,
    process: Process,
    answer: PipeReader,
    started: Instant,
    limit: Duration,
}

/// The id of a child that has not been waited for.
struct Process(Option<Pid>);

pub(crate) struct Pool<T>(Vec<Child<T>>);

pub(crate) struct Finished<T> {
    pub tag: T,
    pub elapsed: Duration,
    /// What the work returned.
    pub answer: Result<Vec<u8>, Lost>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Lost {
    #[error("its search did not stop")]
    Hung,
    #[error("the process of its search ended with {0}")]
    Died(ExitStatus),
}

impl Process {
    fn end(&mut self) -> ExitStatus {
        let status = self.0.take().and_then(|pid| {
            // It may have ended by itself, and then keeps its own status.
            _ = kill_process(pid, Signal::KILL);
            rustix::io::retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty())).ok()?
        });
        ExitStatus::from_raw(status.map_or(0, |(_, status)| status.as_raw()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

impl<T> Pool<T> {
    pub fn new() -> Self {
        // A fork takes time for each page, also for those that a build has used and freed.
        // SAFETY: the call only gives free memory back to the system.
        unsafe { libc::malloc_trim(0) };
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
                _ = set_parent_process_death_signal(Some(Signal::KILL));
                let bytes = thread::scope(|scope| {
                    let builder = thread::Builder::new().stack_size(STACK_SIZE);
                    builder.spawn_scoped(scope, work).ok()?.join().ok()
                });
                let written = bytes.is_some_and(|bytes| writer.write_all(&bytes).is_ok());
                // SAFETY: ends the process without running the parent's destructors.
                unsafe { libc::_exit(i32::from(!written)) }
            }
            pid => Process(Pid::from_raw(pid)),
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
        let pipes = self.0.iter().map(|child| &child.answer);
        let mut watched: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        // A signal ends the wait early, which only makes the caller look at its flag sooner.
        _ = poll(&mut watched, Some(&PERIOD));
        let ready = watched.iter().position(|pipe| !pipe.revents().is_empty());
        let late = || {
            self.0
                .iter()
                .position(|child| child.started.elapsed() > child.limit)
        };
        let at = ready.or_else(late)?;
        let mut child = self.0.swap_remove(at);
        let mut bytes = Vec::new();
        let answer = if ready.is_none() {
            Err(Lost::Hung)
        } else if child
            .answer
            .read_to_end(&mut bytes)
            .is_ok_and(|count| count > 0)
        {
            Ok(bytes)
        } else {
            Err(Lost::Died(child.process.end()))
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
                "crashes" => assert!(answer.unwrap_err().to_string().contains("SIGABRT")),
                _ => assert_eq!(answer.unwrap_err().to_string(), "its search did not stop"),
            }
        }
    }
}
