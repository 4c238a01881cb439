//! What comes before the entry: constructors and initialisers.
//!
//! For most entries each run makes them anew, since they decide which globals are input. Those of a
//! harness may take far longer than a run, so the process keeps what they leave. Their heap blocks
//! then outlast runs as globals do: a run that touches one puts it back afterwards.

use core::cell::Cell;

use super::{calls, heap, libfuzzer, run, shared, statics, trace};
use crate::abi::{Action, Storage, c, option};
use crate::cell::{Area, Static, Table};
use crate::objects::{self, Object};
use crate::{globals, shadow, sys};

static IS_KEPT: Static<bool> = Static::new(false);

/// The slots of the array fields that the kept set-up has pointers to.
const FIELDS: Table<Cell<u32>> = Table::new(Area::KeptFields);
static FIELD_COUNT: Static<u32> = Static::new(0);

/// Runs the constructors of the units from this one on, in link order.
fn construct(mut units: impl Iterator<Item = &'static c::ucsan_unit>) {
    let Some(unit) = units.by_ref().find(|unit| unit.constructor_count != 0) else {
        return;
    };
    // The list has the last unit first.
    construct(units);
    for &constructor in sys::slice(unit.constructors, unit.constructor_count) {
        calls::invoke(0, constructor, Action::Run);
    }
}

/// Comes first in each run.
pub fn perform() {
    if IS_KEPT.get() {
        return close_fields();
    }
    run::set_constructing(true);
    construct(globals::units());
    let plan = shared::plan();
    let count = plan.initialiser_count as usize;
    for &index in plan.initialisers.iter().take(count) {
        calls::invoke(0, calls::function(index), Action::Run);
    }
    if let Some(index) = plan.harness_initialiser.checked_sub(1) {
        libfuzzer::initialise(calls::function(index));
    }
    run::set_constructing(false);
    // What a stub gave to the set-up is input, and may differ in the next run.
    if run::has(option::HARNESS) && !trace::has_input() && statics::are_all_concrete() {
        keep();
    } else {
        statics::end_construction();
    }
}

/// Makes the present state the one that every run of this process starts from.
fn keep() {
    statics::touched().for_each(drop_labels);
    statics::keep_touched();
    for object in objects::of_this_run().filter(|object| object.provenance() != 0) {
        if object.is_field() {
            FIELDS.at(FIELD_COUNT.increment()).set(object.0);
        } else if object.is(Storage::Heap) {
            object.cover(object.base(), object.size());
            object.detail().parts.stop();
            drop_labels(object);
            statics::sleep(object);
        }
    }
    close_fields();
    heap::keep_all();
    objects::keep_all();
    // No object is new now, so this only stops the slots of dead ones from being used again.
    objects::reset();
    run::start_afresh();
    IS_KEPT.set(true);
}

/// The masks of bytes that are initialised in part last only for a run, so these count as whole.
fn drop_labels(object: Object) {
    if shadow::any(object.base(), object.size(), shadow::LABELLED) {
        let bytes = object.base()..object.base() + object.size();
        for address in bytes.filter(|&address| shadow::state(address) == shadow::LABELLED) {
            shadow::set_states(address, 1, shadow::PLAIN);
        }
    }
}

/// Sends the first access through each kept field to the runtime, which then wakes its object.
fn close_fields() {
    for index in 0..FIELD_COUNT.get() {
        Object(FIELDS.at(index).get()).allow(0, 0, 0);
    }
}
