//! The functions that `atexit` registers. They run at `exit`, and once the entry has returned.

use super::locate::Pointer;
use super::{calls, run, trace};
use crate::abi::{Action, Loss, option};
use crate::cell::Static;

/// As many as C promises.
const MOST: usize = 32;

/// The site that registered each, and its index in the plan.
static HANDLERS: Static<[(u64, u32); MOST]> = Static::new([(0, 0); MOST]);
static COUNT: Static<u32> = Static::new(0);

pub fn reset() {
    COUNT.set(0);
}

pub fn register(site: u64, handler: Pointer) {
    let count = COUNT.get() as usize;
    match calls::body_at(handler.address) {
        // The process of a harness goes on to the next input.
        Some(index) if handler.label == 0 && count < MOST && !run::has(option::HARNESS) => {
            let mut handlers = HANDLERS.get();
            handlers[count] = (site, index);
            HANDLERS.set(handlers);
            COUNT.increment();
        }
        _ => trace::lose(site, Loss::Model),
    }
}

/// Runs them from the last to the first. One may register another.
pub fn run_all() {
    while let Some(last) = COUNT.get().checked_sub(1) {
        COUNT.set(last);
        let (site, index) = HANDLERS.get()[last as usize];
        calls::invoke(site, calls::function(index), Action::Run);
    }
}
