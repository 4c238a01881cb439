//! Global variables: input from their first touch in a run, and put back after it.
//!
//! The heap blocks of a kept set-up are put back in the same way.

use core::cell::Cell;

use super::detail::Kind;
use super::{inputs, run, shared, trace};
use crate::abi::{Loss, Origin, Role, Source, c, layout};
use crate::cell::{Area, Static, Table};
use crate::objects::Object;
use crate::{globals, shadow, sys};

struct Variable {
    /// None unless it is input.
    unit: Cell<Option<&'static c::ucsan_unit>>,
    /// Where its first bytes, then their states and their provenances, are kept; 0 until needed.
    snapshot: Cell<u64>,
    /// Whether its role is [`Role::Kept`].
    kept: Cell<bool>,
    /// Whether its role is [`Role::Model`].
    of_model: Cell<bool>,
    /// Whether this run's constructors have touched it, and nothing has since.
    constructed: Cell<bool>,
}

/// By slot.
const VARIABLES: Table<Variable> = Table::new(Area::Pointers);
const TOUCHED: Table<Cell<u32>> = Table::new(Area::TouchedGlobals);

static TOUCHED_COUNT: Static<u32> = Static::new(0);
static SNAPSHOTS_END: Static<u64> = Static::new(Area::Snapshots.address());

/// Makes objects of the globals that the plan gives to this unit.
pub fn define(unit: &'static c::ucsan_unit, first_role: u32) {
    for (index, global) in (0..).zip(sys::slice(unit.globals, unit.global_count)) {
        let role = Role::from_number(shared::plan().roles[(first_role + index) as usize]);
        if role == Some(Role::Reference) || global.address.is_null() {
            continue;
        }
        let object = globals::define(unit, index, unit.id << 24 | u64::from(index));
        if global.size == 0 && global.flags & u64::from(c::UCSAN_GLOBAL_DEFINED) == 0 {
            object.record().size.set(layout::UNSIZED_GLOBAL);
            object.detail().open_ended.set(true);
        }
        object.detail().proven.set(object.size());
        if global.flags & u64::from(c::UCSAN_GLOBAL_CONSTANT) != 0 && role != Some(Role::Input) {
            object.detail().kind.set(Kind::Constant);
        } else {
            let variable = VARIABLES.at(object.0);
            if role == Some(Role::Input) {
                variable.unit.set(Some(unit));
            }
            variable.kept.set(role == Some(Role::Kept));
            variable.of_model.set(role == Some(Role::Model));
            sleep(object);
        }
    }
}

/// Sends the next access to an object to [`wake`].
pub fn sleep(object: Object) {
    object.detail().kind.set(Kind::Dormant);
    object.detail().record.set(0);
    object.detail().marked.set(false);
    object.allow(0, 0, 0);
}

fn take_snapshot(object: Object, unit: Option<&c::ucsan_unit>) -> u64 {
    let (base, size) = (object.base(), object.size());
    let (provenances, provenance_size) = shadow::provenance_range(base, size);
    let snapshot = SNAPSHOTS_END.replace(SNAPSHOTS_END.get() + 2 * size + provenance_size);
    sys::copy(snapshot, base, size);
    sys::copy(snapshot + 2 * size, provenances, provenance_size);
    if let Some(unit) = unit {
        sys::fill(snapshot + size, shadow::UNREAD, size);
        let index = object.record().created.get() as u32 & 0xff_ffff;
        for pointer in sys::slice(unit.pointers, unit.pointer_count) {
            if pointer.global == index && pointer.offset + 8 <= size {
                sys::fill(snapshot + size + pointer.offset, shadow::PLAIN, 8);
            }
        }
    } else {
        shadow::save_states(base, snapshot + size, size);
    }
    snapshot
}

/// Readies a writable global for its first access in a run.
pub fn wake(object: Object) {
    let (base, size, variable) = (object.base(), object.size(), VARIABLES.at(object.0));
    if (variable.kept.get() || variable.constructed.get()) && !run::is_constructing() {
        trace::lose(run::current_site(), Loss::Model);
    }
    if variable.constructed.replace(false) {
        return object.detail().kind.set(Kind::Plain);
    }
    let unit = variable.unit.get();
    if variable.snapshot.get() == 0 {
        variable.snapshot.set(take_snapshot(object, unit));
    }
    TOUCHED.at(TOUCHED_COUNT.increment()).set(object.0);
    object.detail().kind.set(Kind::Plain);
    // What a constructor sets up has invariants that invented bytes would break.
    if unit.is_none() || run::is_constructing() || run::request().tracing.scalars == 0 {
        return;
    }
    trace::keep_open();
    let id = object.record().created.get();
    let record = inputs::record(Source::new(Origin::Global, id, 0));
    object.detail().record.set(record + 1);
    shadow::load_states(base, variable.snapshot.get() + size, size);
    for (offset, byte) in inputs::seeded(record) {
        let address = object.at(offset);
        if (base..base + size).contains(&address) && shadow::state(address) == shadow::UNREAD {
            sys::write_byte(address, byte);
        }
    }
}

/// Has the next use of each global that the constructors kept from being input show as lost precision.
pub fn end_construction() {
    for object in touched() {
        let variable = VARIABLES.at(object.0);
        if variable.kept.get() || variable.unit.get().is_some() {
            variable.constructed.set(true);
            sleep(object);
        }
    }
}

/// Whether every global that this run has touched is meant to have its real value.
pub fn are_all_concrete() -> bool {
    let mut variables = touched().map(|object| VARIABLES.at(object.0));
    variables.all(|variable| variable.unit.get().is_none() && !variable.kept.get())
}

/// Makes the present values of the touched globals those that they are put back to.
pub fn keep_touched() {
    for object in touched() {
        VARIABLES.at(object.0).snapshot.set(0);
        sleep(object);
    }
    TOUCHED_COUNT.set(0);
}

pub fn is_of_model(global: Object) -> bool {
    VARIABLES.at(global.0).of_model.get()
}

pub fn touched() -> impl Iterator<Item = Object> {
    (0..TOUCHED_COUNT.get()).map(|index| Object(TOUCHED.at(index).get()))
}

pub fn reset() {
    for object in touched() {
        let (base, size) = (object.base(), object.size());
        let variable = VARIABLES.at(object.0);
        let snapshot = variable.snapshot.get();
        let (provenances, provenance_size) = shadow::provenance_range(base, size);
        sys::copy(base, snapshot, size);
        sys::copy(provenances, snapshot + 2 * size, provenance_size);
        match variable.unit.get() {
            Some(_) => shadow::set_states(base, size, shadow::PLAIN),
            None => shadow::load_states(base, snapshot + size, size),
        }
        variable.constructed.set(false);
        sleep(object);
    }
    TOUCHED_COUNT.set(0);
}
