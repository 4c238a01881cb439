//! Ctrl-C asks the work to stop, so that what is known can still be printed.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// Signals within this many milliseconds are one interrupt. `timeout` sends its own twice: to the
/// process, and to its group.
const ECHO: u64 = 500;

/// Set by the first interrupt. Libraries take it as their `cancel` flag.
pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// From now on SIGINT and SIGTERM set [`INTERRUPTED`]. A later SIGINT ends the process at once.
pub fn catch_interrupts() {
    /// When the first SIGINT came, in milliseconds after `started`.
    static FIRST: AtomicU64 = AtomicU64::new(u64::MAX);
    let started = Instant::now();
    let on_sigint = move || {
        let now = started.elapsed().as_millis() as u64;
        if now.saturating_sub(FIRST.fetch_min(now, Relaxed)) > ECHO {
            let _ = low_level::emulate_default_handler(SIGINT);
        }
        INTERRUPTED.store(true, Relaxed);
    };
    // These fail only for a signal that cannot be caught.
    // SAFETY: a signal handler may read the clock, use atomics and raise a signal.
    let _ = unsafe { low_level::register(SIGINT, on_sigint) };
    let _ = flag::register(SIGTERM, &INTERRUPTED);
}
