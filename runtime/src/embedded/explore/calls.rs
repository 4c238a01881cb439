//! Every call comes here first, and goes where the plan says.

use core::cell::Cell;

use super::arguments::Call;
use super::expr::Value;
use super::{buffers, gaps, jumps, primitives, run, shared, streams, stubs, trace};
use crate::abi::layout::NULL_LIMIT;
use crate::abi::{
    Access, Action, Code, Concretised, Dispatch, Ending, Op, Primitive, c, mix, option,
};
use crate::cell::{Area, Static, Table};
use crate::fault::{self, Attempt};
use crate::signature::Signature;
use crate::{thread, undefined};

/// How many frames back a call looks for the same function.
const RECURSION_REACH: u32 = 32;

#[derive(Clone, Copy)]
struct Frame {
    site: u64,
    target: u64,
    /// If the callee is a model, the user's call that entered the models; otherwise 0.
    model_call: u64,
    decisions: u64,
    /// How many times input has led the callee to call itself.
    recursion: u32,
}

const FRAMES: Table<Cell<Frame>> = Table::new(Area::Frames);
/// Parallel to the plan's dispatch table.
const FUNCTIONS: Table<Cell<c::ucsan_function>> = Table::new(Area::Functions);
/// An open hash table from a function's address to its index.
const INDEX: Table<Cell<(u64, u32)>> = Table::new(Area::FunctionIndex);

static INDEX_MASK: Static<u64> = Static::new(0);

unsafe extern "C" {
    /// Calls `thunk(function)`, and ends the run if an exception comes out of it.
    fn __ucsan_guarded(
        thunk: unsafe extern "C" fn(*const core::ffi::c_void),
        function: *const core::ffi::c_void,
    );
}

pub fn size_index(functions: u32) {
    INDEX_MASK.set((u64::from(functions) * 2 + 2).next_power_of_two() - 1);
}

#[inline]
fn index_entry(address: u64) -> &'static Cell<(u64, u32)> {
    let mut at = mix(0, address);
    loop {
        let entry = INDEX.at((at & INDEX_MASK.get()) as u32);
        if entry.get().0 == address || entry.get().0 == 0 {
            return entry;
        }
        at = at.wrapping_add(1);
    }
}

pub fn register(index: u32, function: c::ucsan_function) {
    FUNCTIONS.at(index).set(function);
    let entry = index_entry(function.address as u64);
    if entry.get().0 == 0 {
        entry.set((function.address as u64, index));
    }
}

pub fn function(index: u32) -> c::ucsan_function {
    FUNCTIONS.at(index).get()
}

/// The index of the function at an address, if a call of it would run its body.
pub fn body_at(address: u64) -> Option<u32> {
    let (found, index) = index_entry(address).get();
    let dispatch = shared::plan().dispatch[index as usize];
    (found != 0 && dispatch.action == Action::Run as u8).then_some(dispatch.target)
}

/// The sites of the calls in progress, innermost first.
pub fn stack() -> impl Iterator<Item = u64> {
    let most = run::request().depth_limit;
    (0..thread::depth().get().min(most.into()) as u32)
        .rev()
        .map(|depth| FRAMES.at(depth).get().site)
        .filter(|&site| site != 0)
}

/// While a model runs, the call in the user's code that entered it.
#[inline]
pub fn model_call() -> Option<u64> {
    let depth = (thread::depth().get() as u32).checked_sub(1)?;
    Some(FRAMES.at(depth).get().model_call).filter(|&site| site != 0)
}

#[inline]
fn push(site: u64, target: u64, action: Action) {
    let depth = thread::depth().get();
    let decisions = thread::decisions().get();
    let model_call = if action == Action::Model {
        model_call().unwrap_or(site)
    } else {
        0
    };
    let mut recursion = 0;
    let request = run::request();
    if action == Action::Run && request.recursion_limit != u32::MAX {
        let outer = (0..depth as u32)
            .rev()
            .take(RECURSION_REACH as usize)
            .map(|depth| FRAMES.at(depth).get())
            .find(|frame| frame.target == target);
        recursion = outer.map_or(0, |outer| {
            outer.recursion + u32::from(outer.decisions != decisions)
        });
    }
    run::check_stack(site, &raw const recursion as u64);
    if recursion > request.recursion_limit || depth >= request.depth_limit.into() {
        run::stop(Code::RecursionLimit, site);
    }
    FRAMES.at(depth as u32).set(Frame {
        site,
        target,
        model_call,
        decisions,
        recursion,
    });
    thread::depth().set(depth + 1);
    thread::callee().set(target as *const _);
}

/// Calls a function with the arguments that are in the thread's slots.
pub fn invoke(site: u64, function: c::ucsan_function, action: Action) {
    let depth = thread::depth().get();
    push(site, function.address as u64, action);
    let Some(thunk) = function.thunk else {
        run::end(Ending::Unknown, 0, site)
    };
    // SAFETY: the pass made the thunk for this function's type.
    unsafe { __ucsan_guarded(thunk, function.address) };
    thread::depth().set(depth);
}

#[inline]
fn dispatch(site: u64, callee: u64, label: u32) -> Dispatch {
    let (address, index) = index_entry(callee).get();
    let value = Value::address(undefined::used(site, label), callee);
    if address != 0 {
        trace::concretise(site, value, Concretised::Unbounded);
        let dispatch = shared::plan().dispatch[index as usize];
        let depth = thread::depth().get() as u32;
        let caller = || FRAMES.at(depth.saturating_sub(1)).get().target;
        return match dispatch.shim.checked_sub(1) {
            Some(target) if function(target).address as u64 != caller() => Dispatch {
                action: Action::Run as u8,
                target,
                ..Dispatch::default()
            },
            _ => dispatch,
        };
    }
    // A pointer that is input is the caller's to set, and its zero stands for any function.
    if value.label == 0 && callee < NULL_LIMIT && fault::reports(option::NULL) {
        Attempt::new(site, Access::Read, callee, 0).fail(Code::NullDereference);
    }
    let action = if value.label != 0 || callee == 0 {
        Action::Stub
    } else {
        Action::Native
    };
    Dispatch {
        action: action as u8,
        target: Dispatch::NO_BODY,
        ..Dispatch::default()
    }
}

/// Whether the user's code calls a C function that is not its own.
#[inline]
fn calls_library(action: Action, dispatch: Dispatch) -> bool {
    (matches!(action, Action::Model | Action::Pure) || dispatch.unchecked != 0)
        && dispatch.custom == 0
        && model_call().is_none()
}

/// Checks what can be checked of the arguments of a C function that is not the program's.
#[inline]
fn check_library_call(call: Call, action: Action, dispatch: Dispatch) {
    if calls_library(action, dispatch) {
        call.use_first_arguments(action);
    }
    if dispatch.is_library != 0 {
        buffers::check(call, dispatch.buffer);
    }
    if dispatch.unchecked != 0 {
        gaps::call(call, action, dispatch);
    }
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_call(
    site: u64,
    callee: u64,
    label: u32,
    signature: *const u64,
    depth: u64,
) -> u64 {
    thread::depth().set(depth);
    thread::signature().set(signature);
    thread::returner().set(core::ptr::null());
    run::note_site(site);
    let dispatch = dispatch(site, callee, label);
    let call = Call {
        site,
        signature: Signature(signature),
        order: (dispatch.custom != 0).then_some(dispatch.arguments),
    };
    let action = match Action::from_number(dispatch.action).unwrap_or(Action::Stub) {
        // The scope does not apply to constructors, which would otherwise leave invented objects.
        Action::Stub if run::is_constructing() && dispatch.target != Dispatch::NO_BODY => {
            Action::Run
        }
        action @ (Action::Library | Action::Insert | Action::Extract) => {
            match streams::route(call, action, dispatch) {
                Some(action) => action,
                None => return call.finish(),
            }
        }
        action => {
            check_library_call(call, action, dispatch);
            action
        }
    };
    match action {
        Action::Run | Action::Model if dispatch.custom == 0 => {
            let target = function(dispatch.target).address as u64;
            push(site, target, action);
            return target;
        }
        Action::Run | Action::Model => {
            let arguments: [c::ucsan_slot; 9] =
                core::array::from_fn(|index| call.argument(index).1);
            for (slot, argument) in thread::arguments().iter().zip(arguments) {
                slot.set(argument);
            }
            invoke(site, function(dispatch.target), action);
        }
        Action::Native | Action::Pure | Action::Control | Action::SetJump | Action::LongJump => {
            match action {
                Action::Control => {}
                Action::SetJump => jumps::set(callee),
                Action::LongJump => jumps::jump(call),
                _ => stubs::before_native(call, action),
            }
            push(site, callee, action);
            thread::callee().set(core::ptr::null());
            return callee;
        }
        Action::Primitive => primitives::run(
            call,
            Primitive::from_number(dispatch.target).unwrap_or(Primitive::Nothing),
        ),
        Action::Rust => super::rust::answer(call, dispatch.target),
        Action::Stub | Action::Output | Action::Library | Action::Insert | Action::Extract => {
            stubs::answer(call, action, dispatch.read_only)
        }
        Action::End => run::end(Ending::Returned, 0, site),
    }
    if dispatch.invert != 0
        && let Some(scalar) = call.signature.results().next()
    {
        let slot = thread::results()[0].get();
        let label = undefined::split(slot.label).0;
        let result = Value::new(label, slot.value[0].into(), scalar.size.clamp(1, 64));
        call.answer(result.with(Op::Eq, 0), 0);
    }
    call.finish()
}
