//! `setjmp` and `longjmp` are the real ones. This carries the value from one to the other.

use super::arguments::{self, Call};
use super::expr::Value;
use super::{run, trace};
use crate::abi::{Concretised, Op};
use crate::cell::Static;
use crate::thread;

/// A run's stamp, and the address of the kind of `setjmp` that it uses: 0 if it uses several.
static SETTER: Static<(u32, u64)> = Static::new((0, 0));

pub fn set(function: u64) {
    let (stamp, known) = SETTER.get();
    let is_only = stamp != run::stamp() || known == function;
    SETTER.set((run::stamp(), if is_only { function } else { 0 }));
}

/// Leaves the shadows that `setjmp` would, had it been instrumented.
pub fn jump(call: Call) {
    let value = call.integer(1).resize(32);
    match SETTER.get() {
        (stamp, setter) if stamp == run::stamp() && setter != 0 => {
            let result = value.with(Op::Eq, 0).ite(Value::constant(1, 32), value);
            thread::results()[0].set(arguments::slot(result, 0));
            thread::returner().set(setter as *const _);
        }
        _ => _ = trace::concretise(call.site, value, Concretised::Length),
    }
}
