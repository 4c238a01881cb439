//! The library functions that the runtime implements itself.

use super::arguments::Call;
use super::expr::Value;
use super::locate::Pointer;
use super::strings::NO_LIMIT;
use super::{bulk, errno, harness, heap, run, strings, stubs, trace};
use crate::abi::layout::MAX_ALLOCATION;
use crate::abi::{Access, Code, Concretised, Ending, Loss, Op, Primitive};
use crate::objects::Object;
use crate::undefined;

/// A result, with its provenance.
pub type Answer = (Value, u64);

pub const ZERO: Answer = (
    Value {
        bits: 0,
        label: 0,
        width: 64,
    },
    0,
);

pub fn start_of(object: Option<Object>) -> Answer {
    object.map_or(ZERO, |object| {
        (Value::word(object.base()), object.provenance())
    })
}

fn allocate(site: u64, count: Value, size: Value, alignment: u64, zeroed: bool) -> Answer {
    start_of(
        heap::succeeds(site, count, size)
            .then(|| heap::create(site, count.binary(Op::Mul, size), alignment, zeroed)),
    )
}

pub fn run(call: Call, primitive: Primitive) {
    let site = call.site;
    let (pointer, integer) = (
        |index: usize| call.pointer(index),
        |index: usize| call.integer(index),
    );
    let inside = |pointer: Pointer, index: Value| {
        (
            pointer.value(site).binary(Op::Add, index),
            pointer.provenance,
        )
    };
    let find = |limit: Option<Value>| {
        strings::find(site, pointer(0), integer(1).resize(8), limit)
            .map_or(ZERO, |index| inside(pointer(0), index))
    };
    let compare = |limit: Value, terminated: bool| {
        (
            strings::compare(site, [pointer(0), pointer(1)], limit, terminated),
            0,
        )
    };
    let one = Value::word(1);
    let (value, provenance) = match primitive {
        Primitive::Malloc => allocate(site, one, integer(0), 0, false),
        Primitive::Calloc => allocate(site, integer(0), integer(1), 0, true),
        Primitive::AlignedAlloc => allocate(
            site,
            one,
            integer(1),
            trace::concretise(site, integer(0), Concretised::Unbounded),
            false,
        ),
        Primitive::Realloc => start_of(heap::reallocate(site, pointer(0), integer(1))),
        Primitive::New => {
            if !trace::choose(site, integer(0).with(Op::Ule, MAX_ALLOCATION), 3) {
                run::end(Ending::Returned, 0, site);
            }
            // The second argument, if there is one, is the alignment.
            start_of(Some(heap::create(
                site,
                integer(0),
                integer(1).get().min(4096),
                false,
            )))
        }
        Primitive::Free => {
            heap::free(site, pointer(0));
            ZERO
        }
        Primitive::Memmove => {
            bulk::copy(site, pointer(0), pointer(1), integer(2));
            inside(pointer(0), ZERO.0)
        }
        Primitive::Memset => {
            let byte = integer(1).resize(8);
            bulk::fill(site, pointer(0), (byte.label, byte.bits as u8), integer(2));
            inside(pointer(0), ZERO.0)
        }
        Primitive::Memcmp => compare(integer(2), false),
        Primitive::Strcmp => compare(NO_LIMIT, true),
        Primitive::Strncmp => compare(integer(2), true),
        Primitive::Memchr => find(Some(integer(2))),
        Primitive::Strchr => find(None),
        Primitive::Strlen => (strings::length(site, pointer(0), NO_LIMIT), 0),
        Primitive::Strnlen => (strings::length(site, pointer(0), integer(1)), 0),
        Primitive::Exit => run::end(Ending::Exited, integer(0).bits as u8, site),
        Primitive::Abort => run::stop(Code::Abort, site),
        Primitive::StartThread => run::stop(Code::ThreadStarted, site),
        Primitive::Nothing => ZERO,
        Primitive::FillInput => {
            if !bulk::is_empty(site, integer(1)) {
                let place = pointer(0)
                    .locate(site, Access::Write, integer(1).get())
                    .check(Access::Write, integer(1));
                let length = trace::concretise(site, integer(1), Concretised::Length);
                let address = place.settle(Access::Write, length);
                stubs::overwrite(
                    site,
                    stubs::Occurrence::next(site).output(0),
                    address,
                    address,
                    address + length,
                );
            }
            ZERO
        }
        Primitive::FreshInput => (
            stubs::fresh(
                site,
                call.signature
                    .results()
                    .next()
                    .map_or(64, |result| result.size.clamp(1, 64)),
            ),
            0,
        ),
        Primitive::Select => (integer(0).with(Op::Ne, 0).ite(integer(1), integer(2)), 0),
        Primitive::Concretise => (
            Value::word(trace::concretise(site, integer(0), Concretised::Length)),
            0,
        ),
        Primitive::Imprecise => {
            trace::lose(site, Loss::Model);
            ZERO
        }
        Primitive::ConcretiseOnce => (
            Value::word(trace::concretise(site, integer(0), Concretised::Unbounded)),
            0,
        ),
        Primitive::Sample => (Value::word(pointer(0).address), 0),
        Primitive::IsInput => (
            Value::word((undefined::split(pointer(0).label).0 != 0).into()),
            0,
        ),
        Primitive::Peek => {
            strings::peek(site, pointer(0), pointer(1), integer(2).get());
            ZERO
        }
        Primitive::Check => {
            if !bulk::is_empty(site, integer(1)) {
                pointer(0)
                    .locate(site, Access::Read, integer(1).get())
                    .check(Access::Read, integer(1));
            }
            ZERO
        }
        Primitive::One => (one, 0),
        Primitive::Errno => (Value::word(errno::locate(site)), 0),
        Primitive::Fails => (errno::fails(site).resize(64), 0),
        Primitive::Guess => {
            stubs::guess(site);
            ZERO
        }
        Primitive::GiveUp => {
            trace::lose(site, Loss::Model);
            run::discard(site)
        }
        Primitive::SymbolizeInput => harness::symbolize(call),
        Primitive::AssumeCond => harness::assume_condition(call),
        Primitive::AssertCond => harness::assert_condition(call),
        Primitive::AssumeAllocated => harness::assume_allocated(call),
        Primitive::AssumeInit => harness::assume_initialised(call),
        Primitive::AssumeFreed => harness::assume_freed(call),
        Primitive::AssertAllocated => harness::assert_allocated(call),
        Primitive::AssertInit => harness::assert_initialised(call),
        Primitive::AssertFreed => harness::assert_freed(call),
    };
    call.answer(value, provenance);
}
