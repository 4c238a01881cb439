//! Objects for global variables, which each unit lists in a table.

use core::cell::Cell;

use crate::abi::{Storage, c};
use crate::cell::{Area, Lock, Static, Table};
use crate::objects::{self, Object};
use crate::{EXPLORING, shadow, sys};

/// The slots of all globals; the first `SORTED` of them are in order of address.
const BY_ADDRESS: Table<Cell<u32>> = Table::new(Area::Globals);

static COUNT: Static<u32> = Static::new(0);
static SORTED: Static<u32> = Static::new(0);
static UNITS: Static<*mut c::ucsan_unit> = Static::new(core::ptr::null_mut());

pub fn units() -> impl Iterator<Item = &'static c::ucsan_unit> {
    // SAFETY: the list links the static tables that `__ucsan_register` was given.
    let follow = |unit: *mut c::ucsan_unit| unsafe { unit.as_ref() };
    core::iter::successors(follow(UNITS.get()), move |unit| follow(unit.next))
}

fn provenance_cell(unit: &c::ucsan_unit, index: u32) -> &'static Cell<u64> {
    &sys::slice(unit.provenances.cast::<Cell<u64>>(), unit.global_count)[index as usize]
}

/// Each unit's first constructor. `uninitialised` says whether its code reads states.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_register(unit: &mut c::ucsan_unit, uninitialised: u32) {
    objects::start();
    let _lock = Lock::take();
    if uninitialised != 0 {
        shadow::use_states();
    }
    if EXPLORING {
        // The plan says which globals are input, so they are defined later.
        unit.next = UNITS.get();
        UNITS.set(unit);
        return;
    }
    for (index, global) in (0..).zip(sys::slice(unit.globals, unit.global_count)) {
        if global.flags & u64::from(c::UCSAN_GLOBAL_DEFINED) != 0 {
            define(unit, index, global.site);
        }
    }
}

pub fn define(unit: &c::ucsan_unit, index: u32, site: u64) -> Object {
    let global = sys::slice(unit.globals, unit.global_count)[index as usize];
    let object = objects::create(Storage::Global, site, global.address as u64, global.size);
    provenance_cell(unit, index).set(object.provenance());
    BY_ADDRESS.at(COUNT.increment()).set(object.0);
    object
}

/// Each unit's second constructor, which runs once all units beside it are registered. Finds the
/// globals that the unit only declares, and gives the pointers in its initialisers their provenance.
#[unsafe(no_mangle)]
pub extern "C" fn __ucsan_resolve(unit: &c::ucsan_unit) {
    let _lock = Lock::take();
    let globals = sys::slice(unit.globals, unit.global_count);
    for (index, global) in (0..).zip(globals) {
        let (cell, address) = (provenance_cell(unit, index), global.address as u64);
        if cell.get() == 0 {
            let object = find(address).filter(|object| object.base() == address);
            cell.set(object.map_or(0, Object::provenance));
        }
    }
    for pointer in sys::slice(unit.pointers, unit.pointer_count) {
        if pointer.target < unit.global_count {
            let address = globals[pointer.global as usize].address as u64 + pointer.offset;
            let provenance = provenance_cell(unit, pointer.target).get();
            shadow::set_provenance(address, sys::read_word(address), provenance);
        }
    }
}

/// The global that holds an address.
pub fn find(address: u64) -> Option<Object> {
    // SAFETY: the area holds `COUNT` integers. Only `define` also refers to them, and it cannot run
    // during this call: callers have the `Lock`, or the only thread.
    let slots = unsafe {
        core::slice::from_raw_parts_mut(Area::Globals.address() as *mut u32, COUNT.get() as usize)
    };
    if SORTED.replace(COUNT.get()) != COUNT.get() {
        slots.sort_unstable_by_key(|&slot| (Object(slot).base(), Object(slot).size()));
    }
    let after = slots.partition_point(|&slot| Object(slot).base() <= address);
    let object = Object(*slots.get(after.checked_sub(1)?)?);
    (address - object.base() < object.size().max(1)).then_some(object)
}
