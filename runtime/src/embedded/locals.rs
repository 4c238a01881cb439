//! Objects for local variables, `alloca` and variable-length arrays.

use crate::abi::Storage;
use crate::cell::Lock;
use crate::explore::{expr::Value, run, stack};
use crate::objects::{self, Object};
use crate::{EXPLORING, shadow, sys, thread};

/// The locals of this thread that are in scope, newest first.
pub fn alive() -> impl Iterator<Item = Object> {
    let older = |local: &Object| Some(Object(local.record().next.get()));
    core::iter::successors(Some(Object(thread::newest_local().get())), older)
        .take(thread::locals().get() as usize)
        .filter(|local| local.provenance() != 0)
}

/// Begins the lifetime of a local and returns its provenance. `previous` is what this returned
/// when the same frame last entered the variable's scope, or 0.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_local(
    site: u64,
    address: u64,
    size: u64,
    size_label: u32,
    previous: u64,
) -> u64 {
    if EXPLORING && stack::is_exhausted_by(site, size, size_label) {
        let object = begin(site, address, 0, previous);
        object.detail().exhausts_stack.set(true);
        return object.provenance();
    }
    if EXPLORING && previous == 0 {
        stack::check_total(site, address, size);
    }
    let object = begin(site, address, size, previous);
    shadow::set_states(address, size, shadow::UNINITIALISED);
    if EXPLORING {
        // A rerun in the same process must not see what an earlier run left.
        sys::fill(address, 0, size);
        object.set_size(Value::used(site, size_label, size.into(), 64));
    }
    object.provenance()
}

/// Makes an object of a parameter that is the callee's copy of `source`, or of native memory if
/// that is 0.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_local_copy(site: u64, address: u64, size: u64, source: u64) -> u64 {
    if source == 0 {
        shadow::set_states(address, size, shadow::PLAIN);
    } else {
        shadow::copy(address, source, size);
    }
    begin(site, address, size, 0).provenance()
}

#[inline]
fn begin(site: u64, address: u64, size: u64, previous: u64) -> Object {
    let _lock = Lock::take();
    let old = Object::of(previous);
    // After a `longjmp` the frame may remember a slot that it has given up.
    if previous != 0
        && old.base() == address
        && old.record().created.get() == site
        && old.record().listed.get()
    {
        if old.provenance() != 0 {
            old.kill(site);
        }
        old.revive();
        return old;
    }
    let object = objects::create(Storage::Stack, site, address, size);
    let older = thread::newest_local().replace(object.0);
    object.record().next.set(older);
    object.record().listed.set(true);
    thread::locals().update(|count| count + 1);
    if EXPLORING {
        run::remember_stack(&object.detail().created, site);
    }
    object
}

/// Ends a local's scope. Its frame keeps the slot.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_local_end(site: u64, provenance: u64) {
    let _lock = Lock::take();
    if provenance != 0 && Object::of(provenance).provenance() == provenance {
        end(Object::of(provenance), site);
    }
}

#[inline(always)]
fn end(object: Object, site: u64) {
    if object.provenance() != 0 {
        // Native frames may use this memory next, and pass it to a callback.
        shadow::set_states(object.base(), object.size(), shadow::PLAIN);
        object.kill(site);
    }
}

#[inline(always)]
fn discard(object: Object, site: u64) {
    end(object, site);
    object.record().listed.set(false);
    object.release();
    thread::locals().update(|count| count - 1);
}

/// Ends all locals but the oldest `keep`.
#[unsafe(no_mangle)]
pub extern "C" fn __ucsan_leave(site: u64, keep: u64) {
    let _lock = Lock::take();
    while thread::locals().get() > keep {
        let object = Object(thread::newest_local().get());
        thread::newest_local().set(object.record().next.get());
        discard(object, site);
    }
}

/// Ends the locals below the stack pointer, among all but the oldest `keep`: after a `longjmp`, an
/// exception, or the scope of a variable-length array.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_unwind(site: u64, keep: u64, stack_pointer: u64) {
    let _lock = Lock::take();
    let mut link = thread::newest_local();
    for _ in keep..thread::locals().get() {
        let object = Object(link.get());
        if object.base() >= stack_pointer {
            link = &object.record().next;
        } else {
            link.set(object.record().next.get());
            discard(object, site);
        }
    }
}
