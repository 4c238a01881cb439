//! Rust's global allocator, and what the driver of a Rust function asks of the runtime.

use super::arguments::{Answer, Call, ZERO, start_of};
use super::expr::Value;
use super::stubs::{self, Occurrence};
use super::{bulk, heap, inputs, run, trace};
use crate::abi::{Access, Code, Concretised, EventKind, Loss, Op, RustPrimitive, Storage, option};
use crate::fault::{self, Attempt};
use crate::objects::{self, Object};
use crate::{memory, shadow, sys};

/// The most bytes of a buffer that are masked one by one; the rest of it is zero.
const MAX_MASKED: u64 = 4096;
/// How far into a text other runs look for invalid UTF-8.
const MAX_VALIDATED: u64 = 32;
/// A block is given no more alignment than it asks for, up to this.
const MAX_EXACT_ALIGNMENT: u64 = 64;

pub fn answer(call: Call, primitive: u32) {
    let (value, provenance) =
        RustPrimitive::from_number(primitive).map_or(ZERO, |p| perform(call, p));
    call.answer(value, provenance);
}

fn perform(call: Call, primitive: RustPrimitive) -> Answer {
    let (site, integer) = (call.site, |index: usize| call.integer(index));
    match primitive {
        RustPrimitive::Allocate | RustPrimitive::AllocateZeroed => {
            let zeroed = primitive == RustPrimitive::AllocateZeroed;
            return start_of(allocate(site, integer(0), integer(1), zeroed));
        }
        RustPrimitive::Reallocate => {
            let (old, new) = (block(call), allocate(site, integer(3), integer(2), false));
            if let Some(old) = old {
                let length = old.size().min(new.size());
                old.cover(old.base(), length);
                new.cover(new.base(), length);
                memory::copy(new.base(), old.base(), length);
                heap::destroy(site, old);
            }
            return start_of(new);
        }
        RustPrimitive::Free => block(call).into_iter().for_each(|b| heap::destroy(site, b)),
        RustPrimitive::Buffer => return start_of(buffer(call)),
        RustPrimitive::Input => {
            let result = call.signature.results().next();
            return (stubs::fresh(site, result.map_or(64, |r| r.size)), 0);
        }
        RustPrimitive::Assume => trace::assume(site, integer(0).resize(1), None),
        RustPrimitive::Check => {
            let code = Code::from_number(integer(1).get() as u8).unwrap_or(Code::InvalidValue);
            require(site, integer(0).resize(1), code);
        }
        RustPrimitive::Aligned => {
            let (pointer, alignment) = (call.pointer(0), integer(1).get());
            let low = pointer.value(site).with(Op::And, alignment - 1);
            require(site, low.with(Op::Eq, 0), Code::Misaligned);
        }
        RustPrimitive::Offset => offset(call),
        RustPrimitive::Reached if Occurrence::next(site).number == 0 => {
            trace::event(EventKind::Cover, site, [0; 3], true, 0);
        }
        RustPrimitive::Reached => {}
        RustPrimitive::Expose => expose(call),
        RustPrimitive::Panicking if run::has(option::PANICS) => run::stop(Code::Abort, site),
        RustPrimitive::Panicking => {}
    }
    ZERO
}

fn require(site: u64, condition: Value, code: Code) {
    let checked = run::has(match code {
        Code::OutOfBounds | Code::OverlappingCopy => option::BOUNDS,
        _ => option::VALIDITY,
    });
    if checked && !trace::check(site, condition, Some(code)) {
        run::stop(code, site);
    }
}

/// A pointer whose object is not known to be a live block or variable may go anywhere.
fn offset(call: Call) {
    let (site, from, to) = (call.site, call.pointer(0), call.pointer(1));
    let object = objects::live(from.provenance).map(Object::whole);
    let Some(object) = object.filter(|own| own.is(Storage::Heap) || own.is(Storage::Stack)) else {
        return;
    };
    let (from, to) = (from.value(site), to.value(site));
    let is_within = to.minus(object.base()).binary(Op::Ule, object.size_value());
    if is_within.label != 0 || !is_within.is_true() {
        let is_excused = to.binary(Op::Eq, from).or(call.integer(2).with(Op::Eq, 0));
        require(site, is_within.or(is_excused), Code::OutOfBounds);
    }
}

/// A failed allocation aborts a Rust program, so one that is too large ends the run.
fn allocate(site: u64, size: Value, alignment: Value, zeroed: bool) -> Object {
    heap::end_if_too_large(site, size);
    let alignment = trace::concretise(site, alignment, Concretised::Unbounded);
    exactly_aligned(site, size, alignment, zeroed)
}

/// The address is an odd multiple of the alignment, so code that counts on more is found out.
fn exactly_aligned(site: u64, size: Value, alignment: u64, zeroed: bool) -> Object {
    match alignment {
        ..=MAX_EXACT_ALIGNMENT => heap::create_at(site, size, 2 * alignment, alignment, zeroed),
        _ => heap::create(site, size, alignment, zeroed),
    }
}

/// The block that the arguments of `dealloc` name. It must have the layout that they give.
fn block(call: Call) -> Option<Object> {
    let (site, size, alignment) = (call.site, call.integer(1), call.integer(2).get());
    let object = heap::block_of(site, call.pointer(0))?;
    let is_aligned =
        alignment > MAX_EXACT_ALIGNMENT || 1 << object.base().trailing_zeros() == alignment;
    let same_size = size.binary(Op::Eq, object.size_value());
    if run::has(option::LIFETIMES)
        && !(is_aligned && trace::check(site, same_size, Some(Code::InvalidFree)))
    {
        let attempt = Attempt::new(site, Access::Free, object.base(), size.get());
        attempt.on(Some(object)).fail(Code::InvalidFree);
    }
    Some(object)
}

/// Neither size is concretised, so other runs can change them.
fn buffer(call: Call) -> Object {
    let (site, filled, mask) = (call.site, call.integer(0).get(), call.integer(3).get());
    let object = exactly_aligned(site, call.integer(1), call.integer(2).get(), true);
    let (start, record) = (object.base(), Occurrence::next(site).output(0));
    let supplied = if mask == 0xff {
        filled
    } else {
        filled.min(MAX_MASKED)
    };
    if supplied < filled {
        trace::lose(site, Loss::Model);
    }
    stubs::overwrite(site, record, start, supplied);
    shadow::set_initialised(start + filled, object.size() - filled, false);
    for at in (start..start + supplied).take_while(|_| mask != 0xff) {
        memory::store(at, memory::read(at, 1).0.with(Op::And, mask));
    }
    // An empty buffer is listed too, so that a report can name it.
    inputs::widen(record, 0, 1);
    object.detail().record.set(record + 1);
    object
}

fn expose(call: Call) {
    let (site, length) = (call.site, call.integer(1));
    let Some(place) = bulk::check(site, call.pointer(0), Access::Read, length) else {
        return;
    };
    let start = place.prepare(Access::Read, length.get());
    let end = start + length.get();
    if !shadow::is_plain(start, length.get()) && !(start..end).all(shadow::is_initialised) {
        fault::uninitialised(site);
    }
    if call.integer(2).get() & 1 != 0 {
        // The bytes are those of this run, so the check says nothing of any other place or length.
        let is_same = |value: Value| value.with(Op::Eq, value.get());
        let elsewhere = is_same(length).and(is_same(place.offset)).with(Op::Eq, 0);
        let valid = is_utf8(start, end);
        if valid.label != 0 || !valid.is_true() {
            require(site, valid.or(elsewhere), Code::InvalidValue);
        }
    }
}

/// Each byte is judged by the three before it. A zero after the end shows a character cut short.
fn is_utf8(start: u64, end: u64) -> Value {
    let (zero, mut valid) = (Value::constant(0, 8), Value::TRUE);
    let mut before = [zero; 3];
    for at in start..=end {
        let byte = match at {
            _ if at == end => zero,
            _ if at - start < MAX_VALIDATED => memory::read(at, 1).0,
            _ => Value::constant(sys::read(at, 1), 8),
        };
        let [first, second, third] = before;
        before = [byte, first, second];
        let is_ascii = |byte: Value| byte.upper_bound() < 0x80;
        if [byte, first, second, third].into_iter().all(is_ascii) {
            continue;
        }
        let from = |byte: Value, least: u8| Value::constant(least.into(), 8).binary(Op::Ule, byte);
        let after = |lead: u64, wrong: Value| first.with(Op::Eq, lead).and(wrong);
        let expected = from(first, 0xc0)
            .or(from(second, 0xe0))
            .or(from(third, 0xf0));
        let faults = [
            expected.binary(Op::Xor, byte.with(Op::And, 0xc0).with(Op::Eq, 0x80)),
            byte.with(Op::And, 0xfe).with(Op::Eq, 0xc0),
            from(byte, 0xf5),
            after(0xe0, byte.with(Op::Ult, 0xa0)),
            after(0xed, from(byte, 0xa0)),
            after(0xf0, byte.with(Op::Ult, 0x90)),
            after(0xf4, from(byte, 0x90)),
        ];
        for fault in faults {
            valid = valid.and(fault.with(Op::Eq, 0));
        }
    }
    valid
}
