//! `memmove` and `memset`.

use super::expr::Value;
use super::locate::Pointer;
use super::place::Place;
use super::{gaps, trace};
use crate::abi::{Access, Code, Concretised, Loss, Op, option};
use crate::fault::{self, Attempt};
use crate::objects::{self, Object};
use crate::{memory, shadow, sys};

/// Whether there is nothing to do. Pointers need no object then, so that is a path of its own.
pub fn is_empty(site: u64, length: Value) -> bool {
    let (term, constant) = length.split();
    let never = constant != 0 && constant + term.upper_bound() <= u64::MAX.into();
    !never && trace::choose(site, length.with(Op::Eq, 0), 1)
}

/// Checks an access whose length may be zero, in which case it has no place.
pub fn check(site: u64, pointer: Pointer, access: Access, length: Value) -> Option<Place> {
    (!is_empty(site, length)).then(|| pointer.checked(site, access, length))
}

/// Checks a write and readies its bytes. Returns their address and number, unless there are none.
pub fn prepare_write(site: u64, to: Pointer, length: Value) -> Option<(u64, u64)> {
    let place = check(site, to, Access::Write, length)?;
    let length = trace::concretise(site, length, Concretised::Length);
    Some((place.settle(Access::Write, length), length))
}

/// Checks bytes that leave the process. Their number stays symbolic, so only this run's are looked at.
pub fn output(site: u64, from: Pointer, length: Value) {
    if let Some(place) = check(site, from, Access::Read, length)
        && let Some(whole) = place.whole().filter(|whole| whole.input().is_none())
    {
        whole.cover(place.address, length.get());
        memory::__ucsan_use_output(site, place.address, length.get());
        let mut bytes = place.address..place.address + length.get();
        if fault::reports(option::UNINITIALISED) && !bytes.all(shadow::is_initialised) {
            gaps::note(site, Loss::Padding);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Overlap {
    Allowed,
    /// The ranges are apart or the same. Compilers use `memcpy` to assign a struct to itself.
    Forbidden,
}

fn check_apart(target: Place, source: Place, length: Value) {
    if target.whole().is_none()
        || target.whole() != source.whole()
        || !fault::reports(option::BOUNDS)
    {
        return;
    }
    let is_clear = |a: Place, b: Place| length.binary(Op::Ule, a.offset.binary(Op::Sub, b.offset));
    let apart = is_clear(target, source).and(is_clear(source, target));
    let same = target.offset.binary(Op::Eq, source.offset);
    if !trace::check(target.site, apart.or(same), Some(Code::OverlappingCopy)) {
        let attempt = Attempt::new(target.site, Access::Write, target.address, length.get());
        attempt.on(target.whole()).fail(Code::OverlappingCopy);
    }
}

/// Checks that two ranges, which are not empty, have no byte in common.
pub fn check_strings_apart(
    site: u64,
    (to, written): (Pointer, Value),
    (from, read): (Pointer, Value),
) {
    let input = |pointer: Pointer| pointer.as_input(site).and_then(Value::as_input);
    let whole = |pointer: Pointer| objects::live(pointer.provenance).map(Object::whole);
    if whole(to).is_none()
        || whole(to) != whole(from)
        || input(to) != input(from)
        || !fault::reports(option::BOUNDS)
    {
        return;
    }
    let target = to.locate(site, Access::Write, written.get());
    let distance = from
        .locate(site, Access::Read, read.get())
        .offset
        .binary(Op::Sub, target.offset);
    let backwards = Value::word(0).binary(Op::Sub, distance);
    let apart = written
        .binary(Op::Ule, distance)
        .and(read.binary(Op::Ule, backwards));
    if !trace::check(site, apart, Some(Code::OverlappingCopy)) {
        let attempt = Attempt::new(site, Access::Write, target.address, written.get());
        attempt.on(target.whole()).fail(Code::OverlappingCopy);
    }
}

pub fn copy(site: u64, to: Pointer, from: Pointer, length: Value, overlap: Overlap) {
    if is_empty(site, length) {
        return gaps::unused_pointers(site, &[to, from]);
    }
    // The destination goes first: a negative length overflows it before the source's extent rules that out.
    let target = to
        .locate(site, Access::Write, length.get())
        .check_bounds(Access::Write, length);
    let source = from.checked(site, Access::Read, length);
    target.check_limit(length);
    // Two input pointers are in one object only because the solver has put them there.
    let input = |pointer: Pointer| pointer.as_input(site).and_then(Value::as_input);
    if overlap == Overlap::Forbidden && target.whole() == source.whole() && input(to) == input(from)
    {
        check_apart(target, source, length);
    }
    let length = trace::concretise(site, length, Concretised::Length);
    let from = source.settle(Access::Read, length);
    memory::copy(target.settle(Access::Write, length), from, length);
}

/// `label` is that of `byte`.
pub fn fill(site: u64, to: Pointer, byte: u8, label: u32, length: Value) {
    let Some((to, length)) = prepare_write(site, to, length) else {
        return gaps::unused_pointers(site, &[to]);
    };
    sys::fill(to, byte, length);
    if label == 0 {
        shadow::set_states(to, length, shadow::PLAIN);
    } else {
        (to..to + length).for_each(|at| memory::write(at, 1, label));
    }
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
    copy(
        site,
        to,
        from,
        Value::used(site, ln, n.into(), 64),
        Overlap::Allowed,
    );
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_copy_apart(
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
    copy(
        site,
        to,
        from,
        Value::used(site, ln, n.into(), 64),
        Overlap::Forbidden,
    );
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
    let to = Pointer::new(address, label, provenance);
    fill(
        site,
        to,
        byte as u8,
        lb,
        Value::used(site, ln, n.into(), 64),
    );
}
