//! `memmove` and `memset`.

use super::expr::Value;
use super::locate::Pointer;
use super::trace;
use crate::abi::{Access, Concretised, Op};
use crate::{memory, shadow, sys, undefined};

/// Whether there is nothing to do. Pointers need no object then, so that is a path of its own.
pub fn is_empty(site: u64, length: Value) -> bool {
    let (term, constant) = length.split();
    let never = constant != 0 && constant + term.upper_bound() <= u64::MAX.into();
    !never && trace::choose(site, length.with(Op::Eq, 0), 1)
}

pub fn copy(site: u64, to: Pointer, from: Pointer, length: Value) {
    if is_empty(site, length) {
        return;
    }
    // The destination goes first: a negative length overflows it before the source's extent rules that out.
    let target = to
        .locate(site, Access::Write, length.get())
        .check_bounds(Access::Write, length);
    let source = from
        .locate(site, Access::Read, length.get())
        .check(Access::Read, length);
    target.check_limit(length);
    let length = trace::concretise(site, length, Concretised::Length);
    let (from, to) = (
        source.settle(Access::Read, length),
        target.settle(Access::Write, length),
    );
    shadow::copy(to, from, length);
    sys::copy(to, from, length);
}

/// `byte` is a label and its bits.
pub fn fill(site: u64, to: Pointer, (label, byte): (u32, u8), length: Value) {
    if is_empty(site, length) {
        return;
    }
    let place = to
        .locate(site, Access::Write, length.get())
        .check(Access::Write, length);
    let length = trace::concretise(site, length, Concretised::Length);
    let to = place.settle(Access::Write, length);
    sys::fill(to, byte, length);
    if label == 0 {
        shadow::set_states(to, length, shadow::PLAIN);
    } else {
        (to..to + length).for_each(|at| memory::write(at, 1, label));
    }
}

fn length(site: u64, bits: u64, label: u32) -> Value {
    Value::new(undefined::used(site, label), bits.into(), 64)
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_copy(
    site: u64,
    to: u64,
    lt: u32,
    pt: u64,
    from: u64,
    lf: u32,
    pf: u64,
    n: u64,
    ln: u32,
) {
    let (to, from) = (Pointer::new(to, lt, pt), Pointer::new(from, lf, pf));
    copy(site, to, from, length(site, n, ln));
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_fill(
    site: u64,
    address: u64,
    label: u32,
    provenance: u64,
    byte: u32,
    lb: u32,
    n: u64,
    ln: u32,
) {
    fill(
        site,
        Pointer::new(address, label, provenance),
        (lb, byte as u8),
        length(site, n, ln),
    );
}
