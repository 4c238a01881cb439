//! `errno`, and the calls that fail.
//!
//! The program uses the C library's own variable, so it sees what native code sets. A call that may
//! change it draws one byte of input: the new value, or zero if it leaves the variable alone.

use super::expr::Value;
use super::stubs::Occurrence;
use super::{inputs, run, trace};
use crate::abi::{ERRNO_AFTER, ERRNO_AT_ENTRY, Loss, Op, option};
use crate::cell::Static;
use crate::memory;

pub const NO_MEMORY: u64 = 12;
/// After so many failures in a run all calls succeed, which ends a loop that tries again.
const MAX_FAILURES: u32 = 3;
/// After so many calls in a run none changes `errno`, so that a long loop does not fill the trace.
const MAX_DRAWS: u32 = 1024;

/// Until the program asks where `errno` is, a stub's effect on it is only noted.
#[derive(Clone, Copy)]
enum State {
    Untouched,
    After(Occurrence),
    InUse,
}

static STATE: Static<State> = Static::new(State::Untouched);
static FAILURES: Static<u32> = Static::new(0);
static DRAWS: Static<u32> = Static::new(0);

unsafe extern "C" {
    safe fn __errno_location() -> *mut i32;
}

fn address() -> u64 {
    __errno_location() as u64
}

/// Comes before each run.
pub fn reset() {
    STATE.set(State::Untouched);
    FAILURES.set(0);
    DRAWS.set(0);
    memory::clear(address(), 4);
}

/// Lets a call change `errno`, and says whether it did.
fn draw(call: Occurrence, name: u32) -> Value {
    let done = DRAWS.replace(DRAWS.get().saturating_add(1));
    if done == MAX_DRAWS {
        trace::lose(call.site, Loss::Model);
    }
    if done >= MAX_DRAWS {
        return Value::FALSE;
    }
    let number = inputs::receive(call.output(name), 0, 8);
    let changes = number.with(Op::Ne, 0);
    let new = changes.ite(number.resize(32), memory::read(address(), 4).0);
    memory::store(address(), new);
    changes
}

pub fn locate(site: u64) -> u64 {
    match STATE.replace(State::InUse) {
        State::Untouched if run::has(option::FIRST_ERRNO) => {
            draw(Occurrence::aside(site, ERRNO_AT_ENTRY), ERRNO_AT_ENTRY);
        }
        State::After(stub) => _ = draw(stub, ERRNO_AFTER),
        _ => {}
    }
    address()
}

pub fn set(number: u64) {
    STATE.set(State::InUse);
    memory::store(address(), Value::constant(number.into(), 32));
}

pub fn after_stub(stub: Occurrence) {
    match STATE.get() {
        _ if !run::has(option::STUB_ERRNO) => {}
        State::InUse => _ = draw(stub, ERRNO_AFTER),
        _ => STATE.set(State::After(stub)),
    }
}

/// Whether a modelled call fails, as one bit.
pub fn fails(site: u64) -> Value {
    if FAILURES.get() == MAX_FAILURES {
        trace::lose(site, Loss::Model);
        return Value::FALSE;
    }
    locate(site);
    let fails = draw(Occurrence::aside(site, ERRNO_AFTER), ERRNO_AFTER);
    FAILURES.set(FAILURES.get() + u32::from(fails.is_true()));
    fails
}
