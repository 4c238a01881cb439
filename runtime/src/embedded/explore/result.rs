//! Checks what the entry returns or leaves behind, since its caller is not there to use it.

use super::locate::Pointer;
use super::{inputs, pointees, run, shared, statics, trace};
use crate::abi::{
    Access, Code, EntryArgument, Fields, Loss, Origin, POINTER_WIDTH, Source, Storage, mask, option,
};
use crate::fault::{self, Attempt};
use crate::objects::{self, Lookup, Object};
use crate::{shadow, thread, undefined};

/// Only the start of a large object is searched for pointers, since the rest is nearly always data.
const SEARCHED_BYTES: u64 = 1024;
/// The objects whose end is the entry's own doing.
const OWN: &[Storage] = &[Storage::Stack, Storage::Heap];

/// Whether a range holds a pointer to a dead object of one of these storages, or to a heap block
/// that holds a pointer to a dead local.
fn dangles(address: u64, length: u64, storages: &[Storage]) -> bool {
    targets(address, length).any(|target| match target {
        Lookup::Live(block) if block.is(Storage::Heap) => {
            targets(block.base(), block.size()).any(|inner| is_dead(inner, &[Storage::Stack]))
        }
        target => is_dead(target, storages),
    })
}

fn targets(address: u64, length: u64) -> impl Iterator<Item = Lookup> {
    shadow::pointers_in(address, length.min(SEARCHED_BYTES)).map(objects::lookup)
}

fn is_dead(target: Lookup, storages: &[Storage]) -> bool {
    matches!(target, Lookup::Dead(Some(object)) if storages.iter().any(|&storage| object.is(storage)))
}

/// Whether a pointer leads to a heap block that holds a pointer to a dead object.
fn leads_to_dangling(provenance: u64) -> bool {
    let block = objects::live(provenance).filter(|block| block.is(Storage::Heap));
    block.is_some_and(|block| dangles(block.base(), block.size(), OWN))
}

/// Whether a field of the struct at an address is uninitialised.
fn lacks_field(address: u64, provenance: u64, fields: Fields) -> bool {
    let Some(object) = objects::live(provenance) else {
        return false;
    };
    let mut addresses = fields.offsets().map(|offset| address.wrapping_add(offset));
    match object.input_record() {
        Some(record) => {
            let used = object.at(record.low)..object.at(record.high);
            addresses.any(|at| used.contains(&at) && !shadow::is_initialised(at))
        }
        None => addresses.any(|at| Pointer::new(at, 0, provenance).is_unwritten()),
    }
}

/// Whether an input object has been given a value that no caller could use. A struct often keeps the
/// address of a block that was freed, and has padding, so for those it must be a single scalar.
fn is_spoilt(object: Object) -> bool {
    let Some(record) = object.input_record() else {
        return false;
    };
    let (start, length) = (object.at(record.low), (record.high - record.low) as u64);
    if !(1..=8).contains(&length) {
        return dangles(start, length, &[Storage::Stack]);
    }
    dangles(start, length, OWN) || (start..start + length).all(|at| !shadow::is_initialised(at))
}

/// Whether the next call could find a dangling pointer or an uninitialised byte in a global.
fn is_spoilt_global(global: Object) -> bool {
    let (start, length) = (global.base(), global.size().min(SEARCHED_BYTES));
    let is_undefined =
        || !shadow::is_plain(start, length) && !(start..start + length).all(shadow::is_initialised);
    !statics::is_of_model(global) && (dangles(start, length, OWN) || is_undefined())
}

fn is_checked() -> bool {
    fault::reports(option::LIFETIMES) && !run::has(option::HARNESS)
}

/// Notes a gap if the entry has left such a value in memory. It is no finding, since the caller may
/// know not to use it. `result` is the memory in which the entry built its result, if it did.
pub fn check_leftovers(result: Option<Object>) {
    if !is_checked() {
        return;
    }
    let plan = shared::plan();
    let is_spoilt_result = |result: Object| {
        let (start, size) = (result.base(), result.size());
        dangles(start, size, OWN)
            || shadow::pointers_in(start, size.min(SEARCHED_BYTES)).any(leads_to_dangling)
            || lacks_field(start, result.provenance(), plan.result.fields)
    };
    let is_spoilt_argument = |argument: &EntryArgument| {
        if argument.fields.offsets().next().is_none() {
            return false;
        }
        let record = inputs::record(Source::new(Origin::Parameter, argument.parameter, 0));
        let pointer = inputs::scalar(record, 0, 64).get();
        lacks_field(pointer, pointees::around(pointer), argument.fields)
    };
    let arguments = &plan.arguments[..plan.argument_count as usize];
    if result.is_some_and(is_spoilt_result)
        || arguments.iter().any(is_spoilt_argument)
        || statics::touched().any(is_spoilt_global)
        || pointees::alive().any(is_spoilt)
    {
        trace::lose(0, Loss::Leftover);
    }
}

/// Notes a gap if a scalar of a struct that the entry returns in registers holds an uninitialised field.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_result_part(label: u32, width: u32, offset: u64) {
    let bits = undefined::split(label).1 & mask(width & !POINTER_WIDTH);
    let fields = shared::plan().result.fields.offsets();
    let mut bytes = fields.filter_map(|field| field.checked_sub(offset));
    if bytes.any(|byte| byte < 16 && (bits >> (8 * byte)) as u8 != 0)
        && is_checked()
        && fault::reports(option::UNINITIALISED)
        && !run::is_constructing()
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
    __ucsan_result_part(label, width, 0);
    let fields = shared::plan().result.fields_behind;
    if is_checked() && (leads_to_dangling(provenance) || lacks_field(address, provenance, fields)) {
        trace::lose(0, Loss::Leftover);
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
