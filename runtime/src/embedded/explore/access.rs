//! The hooks for the slow path of a memory access.

use super::expr::Value;
use super::locate::Pointer;
use super::place::Place;
use super::{alignment, inputs, pointees, pointers, tables};
use crate::abi::layout::OPEN_FIELD;
use crate::abi::{Access, POINTER_WIDTH, option};
use crate::{fault, memory, objects, thread, undefined};

/// Or-ed into the width of an access that must be at a multiple of its size.
pub const ALIGNED: u32 = 1 << 9;

/// Checks the access of a scalar. Returns its place, its size, and its width without [`ALIGNED`].
#[inline]
fn check(site: u64, pointer: Pointer, access: Access, width: u32) -> (Place, u64, u32) {
    let bytes = u64::from(width & !(POINTER_WIDTH | ALIGNED)).div_ceil(8);
    let place = pointer.checked(site, access, Value::word(bytes));
    if width & ALIGNED != 0 {
        alignment::check_scalar(place, pointer, access, bytes);
    }
    (place, bytes, width & !ALIGNED)
}

#[cfg_attr(explore, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn __ucsan_load(
    site: u64,
    address: u64,
    label: u32,
    provenance: u64,
    width: u32,
) -> u64 {
    let pointer = Pointer::new(address, label, provenance);
    let (place, bytes, width) = check(site, pointer, Access::Read, width);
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
    let pointer = Pointer::new(address, label, provenance);
    let (place, bytes, width) = check(site, pointer, Access::Write, width);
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
