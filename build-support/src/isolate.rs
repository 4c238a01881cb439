//! Runs work in a child process, so that a crash or an `exit` in LLVM costs only that work.
//!
//! The child is a fork with no exec: loading LLVM again would take longer than instrumenting a
//! small file. The parent may have threads, which is sound because the child needs no lock that
//! they can hold. The C library resets its own locks, the allocator's among them, and only
//! children ever call into LLVM.

use std::fs::File;
use std::io::{self, PipeWriter, Read, Seek, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::ExitStatusExt;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitStatus;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Pid, Signal, WaitOptions, set_parent_process_death_signal, waitpid};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::PassError;

/// Where the child writes its answer.
const ANSWER: libc::c_int = 3;

#[derive(Serialize, Deserialize)]
enum Answer<T> {
    Done(T),
    Refused(String),
    Failed(String),
}

/// Returns what `work` does. It must not use state that other threads lock, such as `stdout()`.
pub(crate) fn in_child<T: Serialize + DeserializeOwned>(
    work: impl FnOnce() -> Result<T, ucsan_pass::Error>,
) -> Result<T, PassError> {
    let encoded = || {
        let answer = match work() {
            Ok(value) => Answer::Done(value),
            Err(error @ ucsan_pass::Error::Internal(_)) => Answer::Failed(error.to_string()),
            Err(error) => Answer::Refused(error.to_string()),
        };
        postcard::to_stdvec(&answer).unwrap_or_default()
    };
    let (mut reader, writer) = io::pipe()?;
    let mut printed =
        File::from(memfd_create(c"ucsan", MemfdFlags::CLOEXEC).map_err(io::Error::from)?);
    // SAFETY: see the module's comment. The child never returns from `serve`.
    let child = match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error().into()),
        0 => serve(encoded, &writer, &printed),
        child => Pid::from_raw(child),
    };
    drop(writer);
    let mut answer = Vec::new();
    let read = reader.read_to_end(&mut answer);
    let ended = rustix::io::retry_on_intr(|| waitpid(child, WaitOptions::empty()))
        .map_err(io::Error::from)?;
    read?;
    let status = ExitStatus::from_raw(ended.map_or(0, |(_, status)| status.as_raw()));
    if !status.success() || answer.is_empty() {
        let mut output = Vec::new();
        printed.rewind()?;
        printed.read_to_end(&mut output)?;
        let output = String::from_utf8_lossy(&output).trim().to_owned();
        return Err(PassError::Died { status, output });
    }
    match postcard::from_bytes(&answer)? {
        Answer::Done(value) => Ok(value),
        Answer::Refused(message) => Err(PassError::Refused(message)),
        Answer::Failed(message) => Err(PassError::Failed(message)),
    }
}

fn serve(work: impl FnOnce() -> Vec<u8>, answer: &PipeWriter, output: &File) -> ! {
    // If one of these fails, the work can still be done.
    let _ = set_parent_process_death_signal(Some(Signal::KILL));
    let _ = rustix::stdio::dup2_stdout(output);
    let _ = rustix::stdio::dup2_stderr(output);
    // SAFETY: these calls only change the signals and descriptors of this process, and the objects
    // that own the closed descriptors are never used or dropped in it.
    let mut answer = unsafe {
        libc::signal(libc::SIGINT, libc::SIG_DFL);
        libc::signal(libc::SIGTERM, libc::SIG_DFL);
        libc::dup2(answer.as_raw_fd(), ANSWER);
        // Other threads are waiting for their pipes to close.
        libc::syscall(libc::SYS_close_range, ANSWER + 1, libc::c_uint::MAX, 0);
        File::from_raw_fd(ANSWER)
    };
    let written = panic::catch_unwind(AssertUnwindSafe(|| answer.write_all(&work())));
    // SAFETY: ends the process without running the parent's exit handlers.
    unsafe { libc::_exit(i32::from(!matches!(written, Ok(Ok(()))))) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_comes_back() {
        assert_eq!(
            in_child(|| Ok(vec![7u8; 1 << 20])).unwrap(),
            vec![7; 1 << 20]
        );
    }

    #[test]
    fn a_child_that_exits_is_reported_with_its_output() {
        // SAFETY: the text is as long as is said, and the process is the child's own.
        let died = in_child::<()>(|| unsafe {
            libc::write(libc::STDERR_FILENO, c"gave up".as_ptr().cast(), 7);
            libc::_exit(0)
        });
        assert!(matches!(died, Err(PassError::Died { output, .. }) if output == "gave up"));
    }
}
