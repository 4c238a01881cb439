//! The functions of `ucsan.h`. An assertion is checked whichever checkers are on.

use super::arguments::{Answer, Call, ZERO, start_of};
use super::detail::Kind;
use super::stubs::Occurrence;
use super::{bulk, heap, inputs, run, stubs, trace};
use crate::abi::layout::MAX_ALLOCATION;
use crate::abi::{Access, Code, Concretised, Op, option};
use crate::objects;
use crate::{shadow, sys};

const MEMORY_CHECKERS: u32 = option::BOUNDS | option::LIFETIMES | option::NULL;

/// The addresses that the first two arguments span, checked.
fn range(call: Call, access: Access) -> (u64, u64) {
    let length = trace::concretise(call.site, call.integer(1), Concretised::Length);
    let address = call.pointer(0).reach(call.site, access, length);
    (address, address + length)
}

fn first_argument(call: Call) -> Answer {
    (call.pointer(0).value(call.site), call.pointer(0).provenance)
}

pub fn symbolize(call: Call) -> Answer {
    let (address, end) = range(call, Access::Write);
    let record = Occurrence::next(call.site).output(0);
    let in_pointer = |at: u64| {
        at & !7 >= address && (at | 7) < end && shadow::provenance(at, sys::read_word(at & !7)) != 0
    };
    for (start, end) in inputs::stretches(address, end, |at| !in_pointer(at)) {
        inputs::supply(record, address, start, end);
    }
    ZERO
}

pub fn assume_condition(call: Call) -> Answer {
    let holds = call.integer(0).with(Op::Ne, 0);
    trace::assume(call.site, holds, Some(Code::AssumptionFalse));
    ZERO
}

pub fn assert_condition(call: Call) -> Answer {
    let holds = call.integer(0).with(Op::Ne, 0);
    if !trace::check(call.site, holds, Some(Code::Abort)) {
        run::stop(Code::Abort, call.site);
    }
    ZERO
}

/// An input pointer's object gets that size. Any other pointer that is not alive gets a new block.
pub fn assume_allocated(call: Call) -> Answer {
    let (site, pointer, size) = (call.site, call.pointer(0), call.integer(1));
    trace::assume(site, size.with(Op::Ule, MAX_ALLOCATION), None);
    if pointer.as_input(site).is_some() {
        let place = pointer.locate(site, Access::Read, 0);
        if let Some(object) = place.whole()
            && object.kind() == Kind::Lazy
            && place.offset.bits == 0
        {
            object.detail().kind.set(Kind::Sized);
            object.set_size(size);
            object.allow(0, 0, 0);
        }
    } else if objects::live(pointer.provenance).is_none() {
        let object = heap::create(site, size, 0, true);
        let record = Occurrence::next(site).output(0);
        stubs::overwrite(site, record, object.base(), size.get());
        return start_of(object);
    }
    first_argument(call)
}

pub fn assume_initialised(call: Call) -> Answer {
    let (address, end) = range(call, Access::Write);
    let record = Occurrence::next(call.site).output(0);
    for (start, end) in inputs::stretches(address, end, |at| !shadow::is_initialised(at)) {
        stubs::overwrite_part(call.site, record, address, start, end);
    }
    ZERO
}

pub fn assume_freed(call: Call) -> Answer {
    let pointer = call.pointer(0);
    if !objects::is_dead(pointer.provenance)
        && (pointer.address != 0 || pointer.label != 0)
        && let Some(object) = run::with_options(0, || heap::block_of(call.site, pointer))
    {
        run::with_options(option::LIFETIMES, || heap::destroy(call.site, object));
    }
    first_argument(call)
}

pub fn assert_allocated(call: Call) -> Answer {
    let (site, length) = (call.site, call.integer(1));
    if !bulk::is_empty(site, length) {
        run::with_options(MEMORY_CHECKERS, || {
            call.pointer(0).checked(site, Access::Read, length)
        });
    }
    ZERO
}

pub fn assert_initialised(call: Call) -> Answer {
    let (address, end) = run::with_options(MEMORY_CHECKERS, || range(call, Access::Read));
    if !(address..end).all(shadow::is_initialised) {
        run::stop(Code::Uninitialised, call.site);
    }
    ZERO
}

pub fn assert_freed(call: Call) -> Answer {
    let followed = call.pointer(0).resolve(call.site);
    let provenance = followed.map_or(0, |(provenance, _)| provenance);
    // Without the checker of lifetimes, `free` only marks the object.
    if objects::live(provenance).is_some_and(|object| !object.detail().marked.get()) {
        run::stop(Code::Abort, call.site);
    }
    ZERO
}
