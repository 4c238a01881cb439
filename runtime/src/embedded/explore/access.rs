//! The hooks for the slow path of a memory access.

use super::expr::Value;
use super::locate::Pointer;
use super::{inputs, pointees, pointers, tables, trace};
use crate::abi::layout::OPEN_FIELD;
use crate::abi::{Access, Code, Op, POINTER_WIDTH, Storage, option};
use crate::fault::{self, Attempt};
use crate::{memory, objects, thread, undefined};

#[cfg_attr(explore, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn __ucsan_load(
    site: u64,
    address: u64,
    label: u32,
    provenance: u64,
    width: u32,
) -> u64 {
    let bytes = u64::from(width & !POINTER_WIDTH).div_ceil(8);
    let place =
        Pointer::new(address, label, provenance).checked(site, Access::Read, Value::word(bytes));
    let from_table = tables::load(place, width);
    let address = if from_table.is_some() {
        place.prepare(Access::Read, bytes)
    } else {
        place.settle(Access::Read, bytes)
    };
    let here = memory::__ucsan_label_at(address, width);
    thread::loaded().set(from_table.map_or(here, |value| value.label));
    address
}

#[cfg_attr(explore, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn __ucsan_store(
    site: u64,
    address: u64,
    label: u32,
    provenance: u64,
    width: u32,
    value_label: u32,
    value: u64,
) -> u64 {
    let bytes = u64::from(width & !POINTER_WIDTH).div_ceil(8);
    let place =
        Pointer::new(address, label, provenance).checked(site, Access::Write, Value::word(bytes));
    if !tables::store(place, width, value_label, value) {
        let address = place.settle(Access::Write, bytes);
        memory::__ucsan_set_label(address, width, value_label, value);
    }
    place.address
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_range(
    site: u64,
    address: u64,
    label: u32,
    provenance: u64,
    length: u64,
    access: u32,
) -> u64 {
    let access = Access::from_number(access as u8).unwrap_or(Access::Read);
    let address = Pointer::new(address, label, provenance).reach(site, access, length);
    // An atomic update asks for a write, and reads as well.
    if let Some(object) = objects::live(provenance) {
        inputs::materialise(object, address, length);
    }
    address
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_narrow(
    provenance: u64,
    start: u64,
    label: u32,
    size: u64,
    offset: u64,
) -> u64 {
    let Some(whole) = objects::live(provenance) else {
        return provenance;
    };
    let mut value = Value::address(undefined::split(label).0, start);
    let pointer = Pointer::new(start, label, provenance);
    if pointer.input(value).is_some() {
        value = pointers::grounded(value);
    }
    let place = value.minus(whole.base());
    let size = match size.checked_sub(OPEN_FIELD) {
        Some(declared @ 1..) if pointees::is_lazy(whole) && fault::reports(option::BOUNDS) => {
            declared
        }
        Some(_) => OPEN_FIELD,
        None => size,
    };
    objects::narrow(provenance, start, place.label, size, offset)
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_aligned(
    site: u64,
    address: u64,
    label: u32,
    provenance: u64,
    length: u64,
    access: u32,
    alignment: u64,
) {
    // Where an input object lies is for its caller to get right.
    let object = objects::live(provenance).filter(|object| !object.is(Storage::Input));
    if object.is_none() || !fault::reports(option::BOUNDS) {
        return;
    }
    let value = Pointer::new(address, label, provenance).value(site);
    let is_aligned = value.with(Op::And, alignment - 1).with(Op::Eq, 0);
    if !trace::check(site, is_aligned, Some(Code::Misaligned)) {
        let access = Access::from_number(access as u8).unwrap_or(Access::Read);
        Attempt::new(site, access, address, length)
            .on(object)
            .fail(Code::Misaligned);
    }
}
