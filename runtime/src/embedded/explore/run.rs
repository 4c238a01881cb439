//! One run, from its request to its outcome, and undoing it for the next.

use core::cell::Cell;

use super::expr::Value;
use super::{
    arguments, calls, containers, conversions, errno, handlers, heap, inputs, leaks, libfuzzer,
    outcome, pointees, setup, shared, statics, stubs, trace,
};
use crate::abi::layout::{self, NULL_LIMIT};
use crate::abi::{
    Action, BATCH, Class, Code, Ending, Origin, Request, Scalar, Shared, Source, Span, Tracing,
    UnitPlan, c, option,
};
use crate::cell::Static;
use crate::fault::Attempt;
use crate::objects::{self, Object};
use crate::{globals, locals, sys, thread, undefined};

/// A harness is set up once for many runs, so that may take four seconds.
const HARNESS_SETUP_TICKS: u32 = 400;

static OPTIONS: Static<u32> = Static::new(0);
/// A private copy of the run's request.
static REQUEST: Static<Request> = Static::new(Request {
    words: Span::EMPTY,
    pointees: Span::EMPTY,
    loop_limit: 0,
    recursion_limit: 0,
    lazy_limit: 0,
    depth_limit: 0,
    stack_limit: 0,
    ticks: 0,
    tracing: Tracing::ALL,
});
static STAMP: Static<u32> = Static::new(0);
static SITE: Static<u64> = Static::new(0);
static TICKS: Static<u32> = Static::new(0);
static TAINTED: Static<bool> = Static::new(false);
static CONSTRUCTING: Static<bool> = Static::new(false);

unsafe extern "C" {
    /// Calls `body` on another stack, until `__ucsan_escape` is called.
    fn __ucsan_enter(body: extern "C" fn() -> !, stack_top: u64);
    /// Under a debugger, stops first if `is_bug`.
    fn __ucsan_escape(is_bug: bool) -> !;
}

#[inline]
pub fn has(option: u32) -> bool {
    OPTIONS.get() & option != 0
}

/// Does something with these options in place of the plan's.
pub fn with_options<T>(options: u32, work: impl FnOnce() -> T) -> T {
    let before = OPTIONS.replace(options);
    let result = work();
    OPTIONS.set(before);
    result
}

#[inline]
pub fn request() -> Request {
    REQUEST.get()
}

/// Differs from run to run, so that a table with it in each entry needs no clearing.
#[inline]
pub fn stamp() -> u32 {
    STAMP.get()
}

#[inline]
pub fn note_site(site: u64) {
    SITE.set(site);
}

/// The last site that came to the runtime.
pub fn current_site() -> u64 {
    SITE.get()
}

pub fn is_constructing() -> bool {
    CONSTRUCTING.get()
}

pub fn set_constructing(is_constructing: bool) {
    CONSTRUCTING.set(is_constructing);
}

/// All that has happened so far is now part of every run of this process, so it need not be undone,
/// and its time does not count.
pub fn start_afresh() {
    TAINTED.set(false);
    TICKS.set(0);
}

/// Notes an effect that cannot be undone, so that this process makes no further run.
pub fn taint() {
    TAINTED.set(true);
}

/// A site and the calls that led to it.
fn stack(site: u64) -> impl Iterator<Item = u64> {
    let mut calls = calls::stack().peekable();
    calls.next_if_eq(&site);
    core::iter::once(site)
        .filter(|&site| site != 0)
        .chain(calls)
        .chain([0])
}

#[inline]
pub fn remember_stack(frames: &[Cell<u64>], site: u64) {
    frames
        .iter()
        .zip(stack(site))
        .for_each(|(frame, site)| frame.set(site));
}

fn copy_stack(to: &[Cell<u64>], from: &[Cell<u64>]) {
    for (to, from) in to.iter().zip(from) {
        to.set(from.get());
    }
}

pub fn record_fault(fault: c::ucsan_fault, object: Option<Object>) {
    outcome::fault().set(c::ucsan_fault {
        input: object.and_then(Object::input).unwrap_or(u32::MAX),
        ..fault
    });
    if let Some(detail) = object.map(Object::detail) {
        copy_stack(outcome::created(), &detail.created);
        copy_stack(outcome::ended(), &detail.ended);
    }
}

pub fn end(ending: Ending, code: u8, site: u64) -> ! {
    remember_stack(outcome::stack(), site);
    escape(ending, code)
}

/// Ends the run for a fault that lies earlier on its path.
pub fn stop_at(code: Code, stack: &[Cell<u64>]) -> ! {
    outcome::stack().iter().for_each(|frame| frame.set(0));
    copy_stack(outcome::stack(), stack);
    escape(Ending::Stopped, code as u8)
}

fn escape(ending: Ending, code: u8) -> ! {
    trace::publish();
    outcome::code().set(code);
    outcome::ending().set(ending as u8);
    let is_bug = ending == Ending::Unrealised
        || (ending == Ending::Stopped && code >= Code::Uninitialised as u8);
    // SAFETY: a run is in progress, so `__ucsan_enter` is, and no frame in between owns anything.
    unsafe { __ucsan_escape(is_bug) }
}

pub fn stop(code: Code, site: u64) -> ! {
    end(Ending::Stopped, code as u8, site)
}

/// Ends the run if it has a limit on its stack, and an address on that stack lies past the limit.
#[inline]
pub fn check_stack(site: u64, address: u64) {
    let limit = u64::from(request().stack_limit);
    if limit != 0 && address < layout::STACK + layout::STACK_SIZE - limit {
        // The pages that the stack has touched go back with the process.
        taint();
        stop(Code::StackExhaustion, site);
    }
}

pub fn discard(site: u64) -> ! {
    end(Ending::Discarded, 0, site)
}

/// Ends the run at an input pointer that has no object. If `optional`, null would be no error.
pub fn unrealised(attempt: Attempt, pointer: Option<Value>, optional: bool) -> ! {
    record_fault(attempt.describe(), None);
    outcome::pointer().set(pointer.map_or(0, |pointer| pointer.label));
    end(Ending::Unrealised, optional.into(), attempt.site)
}

fn plan_of(unit: &c::ucsan_unit) -> Option<UnitPlan> {
    let plan = shared::plan();
    let units = &plan.units[..plan.unit_count as usize];
    units
        .binary_search_by_key(&unit.id, |planned| planned.id)
        .ok()
        .map(|at| units[at])
}

/// Sets up what all runs share. The fork server calls it once.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_start() {
    objects::start();
    let read_only = core::mem::offset_of!(Shared, writable);
    sys::protect(layout::SHARED, read_only as u64);
    sys::__ucsan_reserve(layout::STACK, layout::STACK_SIZE);
    sys::__ucsan_reserve(layout::HEAP, layout::HEAP_SIZE);
    let pointees_size = layout::POINTEE_SPAN * layout::MAX_POINTEES as u64;
    sys::__ucsan_reserve(layout::POINTEES, pointees_size);
    calls::size_index(globals::units().map(|unit| unit.function_count).sum());
    for (unit, plan) in globals::units().filter_map(|unit| Some((unit, plan_of(unit)?))) {
        let functions = sys::slice(unit.functions, unit.function_count);
        for (index, &function) in (plan.first_function..).zip(functions) {
            calls::register(index, function);
        }
        statics::define(unit, plan.first_global);
    }
    globals::units().for_each(|unit| globals::__ucsan_resolve(unit));
    objects::keep_all();
    // The loader has run what is in `.init_array`, as Rust's standard library has it do.
    start_afresh();
}

extern "C" fn body() -> ! {
    errno::reset();
    handlers::reset();
    conversions::reset();
    setup::perform();
    containers::ready_parameters();
    let mut result = None;
    for index in 0..shared::plan().argument_count as usize {
        let argument = shared::plan().arguments[index];
        let scalar = Scalar::unpack(argument.scalar);
        let record = || inputs::record(Source::new(Origin::Parameter, argument.parameter, 0));
        let mut slot = match scalar.class {
            Class::Copy | Class::Result => {
                let object = heap::create(0, Value::word(scalar.size.into()), 64, false);
                if scalar.class == Class::Copy {
                    stubs::overwrite(0, record(), object.base(), object.size());
                    object.detail().marked.set(true);
                } else {
                    result = Some(object);
                }
                arguments::slot(Value::word(object.base()), object.provenance())
            }
            _ => arguments::input_slot(record(), scalar),
        };
        if request().tracing.scalars == 0 {
            slot.label = 0;
        } else if scalar.class == Class::Pointer && slot.provenance == 0 {
            trace::keep_open();
        }
        thread::arguments()[index].set(slot);
    }
    if has(option::HARNESS) {
        libfuzzer::fix_buffer();
    }
    thread::signature().set(core::ptr::null());
    calls::invoke(0, calls::function(shared::plan().entry), Action::Run);
    if has(option::LEAKS) {
        let entry = calls::function(shared::plan().entry).address;
        leaks::check(entry, result);
    }
    super::result::check_leftovers(result);
    handlers::run_all();
    conversions::report();
    end(Ending::Returned, 0, 0)
}

/// Leaves memory, shadows and tables as they were before the run.
fn reset() {
    locals::__ucsan_leave(0, 0);
    statics::reset();
    pointees::reset();
    heap::reset();
    undefined::reset();
    if !objects::reset() || STAMP.get() == u32::MAX {
        taint();
    }
}

/// The answers of `__ucsan_run`, which `c/explore/server.c` knows by number.
#[repr(u32)]
enum Next {
    /// The batch is done.
    Wait,
    Run,
    /// This process must not make another run.
    Exit,
}

/// Counts a run that the process did not survive.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_skip() {
    shared::done().update(|done| done.saturating_add(1));
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_count_fork() {
    shared::forks().update(|forks| forks + 1);
}

/// The seccomp program of a running process.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_filter(length: &mut u16) -> *const u64 {
    *length = shared::plan().filter_length as u16;
    shared::plan().filter.as_ptr()
}

/// Makes the batch's next run, if there is one.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_run() -> Next {
    let index = shared::done().get() as usize;
    if index >= (shared::count().get() as usize).min(BATCH) {
        return Next::Wait;
    }
    REQUEST.set(shared::requests()[index].get());
    let previous = |before: usize| shared::outcomes()[before].get();
    if !trace::begin(index.checked_sub(1).map(previous)) {
        return Next::Wait;
    }
    outcome::INDEX.set(index);
    OPTIONS.set(shared::plan().options);
    STAMP.increment();
    TICKS.set(0);
    SITE.set(0);
    trace::publish();
    outcome::ending().set(Ending::Unknown as u8);
    outcome::fault().take();
    outcome::loop_entered().set(u64::MAX);
    outcome::stack()[0].set(0);
    outcome::created()[0].set(0);
    outcome::ended()[0].set(0);
    thread::depth().set(0);
    thread::decisions().set(0);
    thread::site().set(0);
    if has(option::LEAKS) {
        for result in thread::results() {
            result.take();
        }
    }
    // SAFETY: `__ucsan_start` mapped the stack, and no other run is using it.
    unsafe { __ucsan_enter(body, layout::STACK + layout::STACK_SIZE) };
    if !TAINTED.get() {
        reset();
    }
    shared::done().set(index as u32 + 1);
    if TAINTED.get() { Next::Exit } else { Next::Run }
}

/// The processor-time timer has fired during a run, or the run has been found waiting for good.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_tick(is_blocked: bool) {
    let mut limit = request().ticks;
    if is_constructing() && has(option::HARNESS) {
        limit = limit.max(HARNESS_SETUP_TICKS);
    }
    if is_blocked || TICKS.increment() >= limit {
        taint();
        stop(Code::Timeout, current_site());
    }
}

/// A fatal signal, with the address that faulted if it was a bad access, and the stack pointer.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_signal(is_access: bool, address: u64, stack_pointer: u64) -> ! {
    taint();
    check_stack(current_site(), stack_pointer);
    let code =
        if !(layout::STACK + 4096..=layout::STACK + layout::STACK_SIZE).contains(&stack_pointer) {
            Code::RecursionLimit
        } else if is_access && address < NULL_LIMIT && has(option::NULL) {
            Code::NullDereference
        } else {
            Code::Signal
        };
    stop(code, current_site())
}

/// Native code has called `abort`, or if `status` is not negative, `exit`.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_native_end(status: i32) -> ! {
    taint();
    match u8::try_from(status) {
        Ok(status) => end(Ending::Exited, status, current_site()),
        Err(_) => stop(Code::Abort, current_site()),
    }
}

/// An exception or a panic has left the entry, which is no error.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_unwound() -> ! {
    taint();
    end(Ending::Returned, 0, 0)
}
