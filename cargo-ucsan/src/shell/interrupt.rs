//! Ctrl-C asks the work to stop, so that what is known can still be printed.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Set by the first interrupt. Libraries take it as their `cancel` flag.
pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// From now on SIGINT and SIGTERM set [`INTERRUPTED`]. A second SIGINT ends the process at once.
pub fn catch_interrupts() {
    // Only SIGINT counts, because `timeout` sends its SIGTERM twice: to the process and its group.
    static HAD_SIGINT: AtomicBool = AtomicBool::new(false);
    // These fail only for a signal that cannot be caught. The actions run in this order.
    let _ = flag::register_conditional_default(SIGINT, &HAD_SIGINT);
    let _ = flag::register(SIGINT, &HAD_SIGINT);
    let _ = flag::register(SIGINT, &INTERRUPTED);
    let _ = flag::register(SIGTERM, &INTERRUPTED);
}
