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

/// Where the child writes its answer.
const ANSWER: libc::c_int = 3;

/// The child ended without an answer.
#[derive(Debug)]
pub(crate) struct Died {
    pub status: ExitStatus,
    /// What it printed.
    pub output: String,
}

/// Returns what `work` does. It must not use state that other threads lock, such as `stdout()`.
pub(crate) fn in_child(work: impl FnOnce() -> Vec<u8>) -> io::Result<Result<Vec<u8>, Died>> {
    let ((mut reader, writer), output) = (io::pipe()?, memory_file()?);
    // SAFETY: see the module's comment. The child never returns from `serve`.
    let child = match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        0 => serve(work, &writer, &output),
        child => child,
    };
    drop(writer);
    let mut answer = Vec::new();
    let read = reader.read_to_end(&mut answer);
    let mut status = 0;
    // SAFETY: `status` is a valid place for the result.
    while unsafe { libc::waitpid(child, &mut status, 0) } != child {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    read?;
    let status = ExitStatus::from_raw(status);
    if status.success() && !answer.is_empty() {
        return Ok(Ok(answer));
    }
    let output = String::from_utf8_lossy(&contents(output)?)
        .trim()
        .to_owned();
    Ok(Err(Died { status, output }))
}

fn serve(work: impl FnOnce() -> Vec<u8>, answer: &PipeWriter, output: &File) -> ! {
    // SAFETY: these calls only change the signals and descriptors of this process, and the objects
    // that own the closed descriptors are never used or dropped in it.
    let mut answer = unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::signal(libc::SIGINT, libc::SIG_DFL);
        libc::signal(libc::SIGTERM, libc::SIG_DFL);
        libc::dup2(output.as_raw_fd(), libc::STDOUT_FILENO);
        libc::dup2(output.as_raw_fd(), libc::STDERR_FILENO);
        libc::dup2(answer.as_raw_fd(), ANSWER);
        // Other threads are waiting for their pipes to close.
        libc::syscall(libc::SYS_close_range, ANSWER + 1, libc::c_uint::MAX, 0);
        File::from_raw_fd(ANSWER)
    };
    let written = panic::catch_unwind(AssertUnwindSafe(|| answer.write_all(&work())));
    // SAFETY: ends the process without running the parent's exit handlers.
    unsafe { libc::_exit(i32::from(!matches!(written, Ok(Ok(()))))) }
}

fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a C string.
    match unsafe { libc::memfd_create(c"ucsan".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_comes_back() {
        assert_eq!(
            in_child(|| vec![7; 1 << 20]).unwrap().unwrap(),
            vec![7; 1 << 20]
        );
    }

    #[test]
    fn a_child_that_exits_is_reported_with_its_output() {
        // SAFETY: the text is as long as is said, and the process is the child's own.
        let died = in_child(|| unsafe {
            libc::write(libc::STDERR_FILENO, c"gave up".as_ptr().cast(), 7);
            libc::_exit(0)
        });
        assert_eq!(died.unwrap().unwrap_err().output, "gave up");
    }
}
