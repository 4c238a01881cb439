//! Ctrl-C asks the work to stop, so that what is known can still be printed.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Set by the first interrupt. Libraries take it as their `cancel` flag.
pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// From now on SIGINT and SIGTERM set [`INTERRUPTED`]. A second SIGINT ends the process at once.
pub fn catch_interrupts() {
    extern "C" fn note(_: libc::c_int) {
        INTERRUPTED.store(true, Relaxed);
    }
    // `timeout` sends its SIGTERM twice, to the process and to its group.
    for (signal, once) in [(libc::SIGINT, libc::SA_RESETHAND), (libc::SIGTERM, 0)] {
        // SAFETY: all zeros is a valid `sigaction`, and the handler only stores to an atomic.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = note as *const () as libc::sighandler_t;
            action.sa_flags = libc::SA_RESTART | once;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
