//! The functions that `atexit` registers, and the destructors of static locals. They run at `exit`,
//! and once the entry has returned.

use super::locate::Pointer;
use super::{calls, run, trace};
use crate::abi::{Action, Loss, c, option};
use crate::cell::Static;
use crate::{fault, thread};

/// As many as C promises.
const MOST: usize = 32;

#[derive(Clone, Copy)]
struct Handler {
    /// The call that registered it.
    site: u64,
    /// Its index in the plan.
    function: u32,
    argument: c::ucsan_slot,
}

static HANDLERS: [Static<Option<Handler>>; MOST] = [const { Static::new(None) }; MOST];
static COUNT: Static<u32> = Static::new(0);

pub fn reset() {
    COUNT.set(0);
}

fn push(site: u64, handler: Pointer, argument: c::ucsan_slot) {
    match (
        calls::body_at(handler.address),
        HANDLERS.get(COUNT.get() as usize),
    ) {
        // The process of a harness goes on to the next input.
        (Some(function), Some(free)) if handler.label == 0 && !run::has(option::HARNESS) => {
            free.set(Some(Handler {
                site,
                function,
                argument,
            }));
            COUNT.increment();
        }
        _ => trace::lose(site, Loss::Model),
    }
}

pub fn register(site: u64, handler: Pointer) {
    push(site, handler, c::ucsan_slot::default());
}

/// The objects at file scope are never destroyed: a use of one is a gap in any case. Nor are those
/// whose destructor is the library's own.
pub fn register_destructor(site: u64, destructor: Pointer, object: c::ucsan_slot) {
    if !run::is_constructing()
        && !run::has(option::HARNESS)
        && fault::reports(option::LIFETIMES)
        && calls::body_at(destructor.address).is_some()
    {
        push(site, destructor, object);
    }
}

/// Runs them from the last to the first. One may register another.
pub fn run_all() {
    while let Some(last) = COUNT.get().checked_sub(1) {
        COUNT.set(last);
        if let Some(handler) = HANDLERS[last as usize].get() {
            thread::arguments()[0].set(handler.argument);
            calls::invoke(handler.site, calls::function(handler.function), Action::Run);
        }
    }
}
