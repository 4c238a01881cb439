//! The library functions that the runtime implements itself.

use super::arguments::{Answer, Call, ZERO, start_of};
use super::bulk::Overlap;
use super::expr::Value;
use super::locate::Pointer;
use super::strings::NO_LIMIT;
use super::{
    alignment, assertions, bulk, calls, conversions, errno, handlers, harness, heap, mappings,
    pointers, run, strings, stubs, trace,
};
use crate::abi::{Access, Code, Concretised, Ending, Family, Loss, Op, Primitive, option};
use crate::objects::Object;
use crate::{families, fault, ownership, undefined};

fn allocate(site: u64, count: Value, size: Value, alignment: u64, zeroed: bool) -> Answer {
    if !heap::succeeds(site, count, size) {
        return ZERO;
    }
    made_by_malloc(heap::create(
        site,
        count.binary(Op::Mul, size),
        alignment,
        zeroed,
    ))
}

fn made_by_malloc(block: Object) -> Answer {
    block.record().family.set(Family::Malloc as u8);
    start_of(block)
}

fn check_made_by_malloc(site: u64, block: Pointer) {
    families::__ucsan_released_by(
        site,
        block.address,
        block.provenance,
        Family::Malloc as u32,
        0,
    );
}

pub fn run(call: Call, primitive: Primitive) {
    let site = call.site;
    let pointer = |index| call.pointer(index);
    let integer = |index| call.integer(index);
    let inside = |index: Value| {
        let start = pointer(0);
        (start.value(site).binary(Op::Add, index), start.provenance)
    };
    let find =
        |limit| strings::find(site, pointer(0), integer(1).resize(8), limit).map_or(ZERO, inside);
    let compare =
        |limit, terminated| strings::compare(site, [pointer(0), pointer(1)], limit, terminated);
    let concretise = |what| trace::concretise(site, integer(0), what);
    let one = Value::word(1);
    let (value, provenance) = match primitive {
        Primitive::Malloc => allocate(site, one, integer(0), 0, false),
        Primitive::Calloc => allocate(site, integer(0), integer(1), 0, true),
        Primitive::AlignedAlloc => {
            let size = integer(1);
            let alignment = concretise(Concretised::Unbounded);
            alignment::check_allocation(site, size, alignment);
            allocate(site, one, size, alignment, false)
        }
        Primitive::Realloc => {
            check_made_by_malloc(site, pointer(0));
            heap::reallocate(site, pointer(0), integer(1)).map_or(ZERO, made_by_malloc)
        }
        Primitive::New => {
            heap::end_if_too_large(site, integer(0));
            // The second argument, if there is one, is the alignment.
            start_of(heap::create(
                site,
                integer(0),
                integer(1).get().min(4096),
                false,
            ))
        }
        Primitive::Map => mappings::map(site, integer(0)).map_or(ZERO, start_of),
        Primitive::Unmap => {
            mappings::unmap(site, pointer(0), integer(1));
            ZERO
        }
        Primitive::Free => {
            check_made_by_malloc(site, pointer(0));
            heap::free(site, pointer(0));
            ZERO
        }
        Primitive::Delete => {
            heap::free(site, pointer(0));
            ZERO
        }
        Primitive::Memmove => {
            bulk::copy(site, pointer(0), pointer(1), integer(2), Overlap::Allowed);
            inside(Value::word(0))
        }
        Primitive::Memcpy => {
            bulk::copy(site, pointer(0), pointer(1), integer(2), Overlap::Forbidden);
            inside(Value::word(0))
        }
        Primitive::Memset => {
            let byte = integer(1).resize(8);
            bulk::fill(site, pointer(0), byte.bits as u8, byte.label, integer(2));
            inside(Value::word(0))
        }
        Primitive::Memcmp => (compare(integer(2), false), 0),
        Primitive::Strcmp => (compare(NO_LIMIT, true), 0),
        Primitive::Strncmp => (compare(integer(2), true), 0),
        Primitive::Memchr => find(Some(integer(2))),
        Primitive::Strchr => find(None),
        Primitive::Strlen => (strings::length(site, pointer(0), NO_LIMIT), 0),
        Primitive::Strnlen => (strings::length(site, pointer(0), integer(1)), 0),
        Primitive::Exit => {
            let status = integer(0).bits as u8;
            handlers::run_all();
            conversions::report();
            run::end(Ending::Exited, status, site)
        }
        Primitive::ExitAtOnce => run::end(Ending::Exited, integer(0).bits as u8, site),
        Primitive::AtExit => {
            handlers::register(site, pointer(0));
            ZERO
        }
        Primitive::DestroyAtExit => {
            handlers::register_destructor(site, pointer(0), call.argument(1).1);
            ZERO
        }
        Primitive::Abort => run::stop(Code::Abort, site),
        Primitive::StartThread => run::stop(Code::ThreadStarted, site),
        Primitive::Nothing => {
            // The real function would still touch its lock, or whatever else it is given.
            if calls::model_call().is_none() && fault::reports(option::LIFETIMES) {
                call.pointers()
                    .for_each(|(_, pointer)| pointer.check_alive(site));
            }
            ZERO
        }
        Primitive::FillInput => {
            if let Some((address, length)) = bulk::prepare_write(site, pointer(0), integer(1)) {
                let record = stubs::Occurrence::next(site).output(0);
                stubs::overwrite(site, record, address, length);
            }
            ZERO
        }
        Primitive::FreshInput => {
            let result = call.signature.results().next();
            let width = result.map_or(64, |result| result.size.clamp(1, 64));
            (stubs::fresh(site, width), 0)
        }
        Primitive::Select => (integer(0).with(Op::Ne, 0).ite(integer(1), integer(2)), 0),
        Primitive::Concretise => (Value::word(concretise(Concretised::Length)), 0),
        Primitive::Imprecise => {
            trace::lose(site, Loss::Model);
            ZERO
        }
        Primitive::ConcretiseOnce => (Value::word(concretise(Concretised::Unbounded)), 0),
        Primitive::Sample => (Value::word(pointer(0).address), 0),
        Primitive::IsInput => (
            Value::word((undefined::split(pointer(0).label).0 != 0).into()),
            0,
        ),
        Primitive::IsMember => {
            let (base, offset) = pointer(0).value(site).split();
            (
                Value::word((base.as_input().is_some() && offset != 0).into()),
                0,
            )
        }
        Primitive::IsNumber => {
            let base = pointers::base(pointer(0).value(site));
            let is_number = base.is_some_and(|input| !pointers::is_pointer(input));
            (
                Value::word((is_number && pointer(0).provenance == 0).into()),
                0,
            )
        }
        Primitive::Apart => {
            bulk::check_strings_apart(site, (pointer(0), integer(1)), (pointer(2), integer(3)));
            ZERO
        }
        Primitive::Status => {
            let status = ownership::status(pointer(0).address, pointer(0).provenance);
            (Value::word(status), 0)
        }
        Primitive::Relation => {
            let relation = ownership::relation(pointer(0).provenance, pointer(1).provenance);
            (Value::word(relation), 0)
        }
        Primitive::Peek => {
            strings::peek(site, pointer(0), pointer(1), integer(2).get());
            ZERO
        }
        Primitive::Check => {
            bulk::check(site, pointer(0), Access::Read, integer(1));
            ZERO
        }
        Primitive::Use => {
            if fault::reports(option::UNINITIALISED) {
                integer(0);
            }
            ZERO
        }
        Primitive::Output => {
            bulk::output(site, pointer(0), integer(1));
            ZERO
        }
        Primitive::IsUnwritten => (Value::word(pointer(0).is_unwritten().into()), 0),
        Primitive::LibraryAssertion => {
            assertions::check(call);
            ZERO
        }
        Primitive::VectorSize => {
            assertions::limit_vector(call);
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
