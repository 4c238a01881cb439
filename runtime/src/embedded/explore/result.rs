//! Checks what the entry returns or leaves behind, since its caller is not there to use it.

use super::{pointees, run, statics, trace};
use crate::abi::{Access, Code, Loss, POINTER_WIDTH, Storage, mask, option};
use crate::fault::{self, Attempt};
use crate::objects::{self, Lookup, Object};
use crate::{shadow, thread, undefined};

/// Only the start of a large object is searched for pointers, since the rest is nearly always data.
const SEARCHED_BYTES: u64 = 1024;

/// Whether a range holds a pointer to a dead object of this storage.
fn dangles(address: u64, length: u64, storage: Storage) -> bool {
    shadow::pointers_in(address, length.min(SEARCHED_BYTES)).any(|provenance| {
        matches!(objects::lookup(provenance), Lookup::Dead(Some(object)) if object.is(storage))
    })
}

/// Whether an input object has been given a value that no caller could use. A struct often keeps the
/// address of a block that was freed, and has padding, so for those it must be a single scalar.
fn is_spoilt(object: Object) -> bool {
    let Some(record) = object.input_record() else {
        return false;
    };
    let (start, length) = (object.at(record.low), (record.high - record.low) as u64);
    let is_undefined = || (start..start + length).all(|at| !shadow::is_initialised(at));
    dangles(start, length, Storage::Stack)
        || (1..=8).contains(&length) && (dangles(start, length, Storage::Heap) || is_undefined())
}

/// Notes a gap if the entry has left such a value in memory. It is no finding, since the caller may
/// know not to use it. `result` is the memory in which the entry built its result, if it did.
pub fn check_leftovers(result: Option<Object>) {
    if !fault::reports(option::LIFETIMES) || run::has(option::HARNESS) {
        return;
    }
    let has = |object: Object, storage| dangles(object.base(), object.size(), storage);
    if result.is_some_and(|result| has(result, Storage::Stack) || has(result, Storage::Heap))
        || statics::touched().any(|global| has(global, Storage::Stack))
        || pointees::alive().any(is_spoilt)
    {
        trace::lose(0, Loss::Leftover);
    }
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_result(
    site: u64,
    label: u32,
    width: u32,
    may_be_struct: u32,
    address: u64,
    provenance: u64,
) {
    let site = match thread::site().get() {
        0 => site,
        statement => statement,
    };
    if run::is_constructing() {
        return;
    }

    let all = mask(width & !POINTER_WIDTH);
    let bits = undefined::split(label).1 & all;
    let is_undefined = if may_be_struct != 0 {
        bits == all
    } else {
        bits != 0
    };
    if is_undefined && fault::reports(option::UNINITIALISED) {
        fault::uninitialised(site);
    }
    // Whoever passed an object in may still compare its address after it is freed.
    if width & POINTER_WIDTH != 0
        && fault::reports(option::LIFETIMES)
        && let Lookup::Dead(Some(object)) = objects::lookup(provenance)
        && !object.is(Storage::Input)
    {
        let attempt = Attempt::new(site, Access::Read, address, 0);
        attempt.on(Some(object)).fail(Code::DanglingResult);
    }
}
