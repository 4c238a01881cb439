//! Calls that leave the instrumented code: stubs, which give fresh input, and native functions.

use core::cell::Cell;

use super::arguments::{self, Call};
use super::detail::Kind;
use super::expr::Value;
use super::locate::{self, Pointer};
use super::{calls, errno, inputs, leaks, pointees, run, trace};
use crate::abi::{
    Access, Action, Class, EventKind, GUESS, Loss, Origin, Source, Storage, mix, option,
};
use crate::cell::{Area, Table};
use crate::objects::{self, Lookup, Object};
use crate::{memory, shadow, sys, thread, undefined};

/// The most bytes that one call makes input, or that are looked through for pointers.
const MAX_OUTPUT: u64 = 1 << 16;
/// The most input objects whose pointers are followed for one native call.
const MAX_FOLLOWED: usize = 64;
const SITES: u64 = 1 << 15;

/// An open hash table of how often this run has used each site: its stamp, the site, the count.
const OCCURRENCES: Table<Cell<(u32, u64, u32)>> = Table::new(Area::Occurrences);

/// One use of a call site that supplies input. That of a model counts for the user's call.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub site: u64,
    pub number: u32,
}

impl Occurrence {
    pub fn next(site: u64) -> Self {
        Self::aside(site, 0)
    }

    /// Each `series` is counted apart, so that one does not rename the inputs of another.
    pub fn aside(site: u64, series: u32) -> Self {
        let site = calls::model_call().unwrap_or(site);
        let key = site ^ u64::from(series) << 56;
        for probe in 0..SITES {
            let entry = OCCURRENCES.at((mix(0, key).wrapping_add(probe) % SITES) as u32);
            let (stamp, owner, count) = entry.get();
            if stamp != run::stamp() || owner == key {
                let number = if stamp == run::stamp() { count } else { 0 };
                entry.set((run::stamp(), key, number + 1));
                return Self { site, number };
            }
        }
        Self { site, number: 0 }
    }

    fn result(self) -> u32 {
        inputs::record(Source::new(Origin::Result, self.site, self.number as i32))
    }

    pub fn output(self, argument: u32) -> u32 {
        let detail = (self.number << 8 | argument) as i32;
        inputs::record(Source::new(Origin::Output, self.site, detail))
    }
}

/// A scalar of fresh input.
pub fn fresh(site: u64, width: u32) -> Value {
    inputs::receive(Occurrence::next(site).result(), 0, width)
}

/// Notes that a model draws input here which the real function might never deliver.
pub fn guess(site: u64) {
    if Occurrence::aside(site, GUESS.into()).number == 0 {
        trace::event(EventKind::Stub, site, [0; 3], false, GUESS);
    }
}

/// Overwrites a checked range with input.
pub fn overwrite(site: u64, record: u32, address: u64, length: u64) {
    overwrite_part(site, record, address, address, address + length);
}

/// The same for part of an input whose offset 0 lies at `origin`.
pub fn overwrite_part(site: u64, record: u32, origin: u64, address: u64, end: u64) {
    memory::clear(address, end - address);
    let supplied_end = end.min(origin + MAX_OUTPUT).max(address);
    inputs::supply(record, origin, address, supplied_end);
    if end > origin + MAX_OUTPUT {
        trace::lose(site, Loss::Model);
    }
}

/// The writable object that a pointer leads to, and the addresses from there to its end.
fn behind(site: u64, pointer: Pointer) -> Option<(Object, u64, u64)> {
    let (provenance, address) = pointer.resolve(site)?;
    let Lookup::Live(target) = objects::lookup(provenance) else {
        return None;
    };
    let whole = target.whole();
    locate::wake(site, whole);
    let (start, mut end) = match whole.input_record() {
        _ if whole.kind() == Kind::Constant => return None,
        Some(record) if whole.is(Storage::Input) => (whole.at(record.low), whole.at(record.high)),
        _ => (whole.base(), whole.base() + whole.size()),
    };
    if target.is_field() {
        end = end.min(target.base().saturating_add(target.size()));
    }
    // The start of a large block becomes input, and the rest counts as initialised.
    if whole.is(Storage::Heap) && (start..end).contains(&address) {
        whole.cover(address, (end - address).min(MAX_OUTPUT + 1));
        whole.detail().parts.stop();
    }
    let from = address.max(start).min(end);
    (address >= start || whole.is(Storage::Input)).then_some((whole, from, end))
}

/// Says whether that changed anything.
fn count_as_initialised(address: u64, end: u64) -> bool {
    let mut changed = false;
    if !shadow::is_plain(address, end - address) {
        for (start, end) in inputs::stretches(address, end, |at| !shadow::is_initialised(at)) {
            shadow::set_states(start, end - start, shadow::PLAIN);
            changed = true;
        }
    }
    changed
}

/// Code that we cannot see may also write through the pointers that an argument leads to. Says
/// whether anything there was uninitialised.
fn initialise_deeper(site: u64, address: u64, end: u64) -> bool {
    let pointers = shadow::pointers_in(address, (end - address).min(MAX_OUTPUT));
    let blocks = pointers
        .filter_map(objects::live)
        .filter(|object| object.is(Storage::Heap) || object.is(Storage::Stack));
    blocks.fold(false, |changed, object| {
        locate::wake(site, object);
        // It may also add to a vector.
        object.detail().used.set(None);
        let put_off = object.detail().parts.stop();
        count_as_initialised(object.base(), object.base() + object.size()) || put_off || changed
    })
}

/// `read_only` is as in `Dispatch`.
pub fn answer(call: Call, action: Action, read_only: u8) {
    let (site, occurrence) = (call.site, Occurrence::next(call.site));
    if occurrence.number == 0 {
        trace::event(EventKind::Stub, site, [0; 3], false, 0);
    }
    if action != Action::Output {
        errno::after_stub(occurrence);
    }
    for (ordinal, (index, pointer)) in call.pointers().enumerate() {
        undefined::used(site, pointer.label);
        if action == Action::Output {
            pointer.check_alive(site);
            continue;
        }
        if run::has(option::LEAKS) {
            // Code that we cannot see may keep the pointer.
            leaks::mark(pointer.provenance);
        }
        // An input object has no uninitialised bytes, and waking it would tie the path to its extent.
        if pointer.as_input(site).is_some() && !run::has(option::RESIGN) {
            continue;
        }
        let Some((_, address, end)) = behind(site, pointer) else {
            continue;
        };
        // What a stub would write there has no name as input.
        if initialise_deeper(site, address, end) {
            trace::lose(site, Loss::Model);
        }
        let writes = ordinal >= 8 || read_only >> ordinal & 1 == 0;
        if run::has(option::RESIGN) || (writes && !shadow::is_plain(address, end - address)) {
            let is_written = |at| run::has(option::RESIGN) || !shadow::is_initialised(at);
            for (start, end) in inputs::stretches(address, end, is_written) {
                trace::keep_open();
                overwrite_part(site, occurrence.output(index), address, start, end);
            }
        }
    }
    if let Some(result) = call.signature.result_address() {
        trace::keep_open();
        let size = result.size.into();
        let address = call.pointer(0).reach(site, Access::Write, size);
        overwrite(site, occurrence.result(), address, size);
    }
    for (index, scalar) in call.signature.results().enumerate() {
        if scalar.class == Class::Pointer {
            trace::keep_open();
        }
        let slot = match scalar.class {
            Class::Extended => {
                trace::lose(site, Loss::Model);
                Default::default()
            }
            _ => arguments::input_slot(occurrence.result(), scalar),
        };
        thread::results()[index].set(slot);
    }
}

/// Puts the seed's bytes into the objects that the pointers in a range lead to, and into those
/// behind input, such as the elements of containers. Says whether any of them holds input.
fn supply_deeper(site: u64, address: u64, end: u64) -> bool {
    let mut ranges = [(address, end); MAX_FOLLOWED];
    let (mut done, mut count, mut has_input) = (0, 1, false);
    while let Some(&(address, end)) = ranges[..count].get(done) {
        done += 1;
        let end = end.min(address + MAX_OUTPUT).saturating_sub(7);
        for at in (address.next_multiple_of(8)..end).step_by(8) {
            let word = sys::read_word(at);
            let provenance = match shadow::provenance(at, word) {
                // An input pointer has none until the program loads it.
                0 if shadow::state(at) != shadow::PLAIN => pointees::around(word),
                provenance => provenance,
            };
            let Some(object) = objects::live(provenance) else {
                continue;
            };
            locate::wake(site, object);
            if object.input().is_some()
                && let Some((_, from, to)) =
                    behind(site, Pointer::new(object.base(), 0, object.provenance()))
                && !ranges[..count].contains(&(from, to))
            {
                inputs::materialise(object, from, (to - from).min(MAX_OUTPUT));
                if let Some(free) = ranges.get_mut(count) {
                    *free = (from, to);
                    count += 1;
                }
            }
            has_input |=
                object.is(Storage::Input) || !shadow::is_plain(object.base(), object.size());
        }
    }
    has_input
}

/// Readies what an uninstrumented function may read or write, and records input that reaches it.
pub fn before_native(call: Call, action: Action) {
    let site = call.site;
    if action == Action::Native {
        run::taint();
    }
    let mut lost = (0..call.signature.arguments().count())
        .any(|index| undefined::split(thread::arguments()[index].get().label).0 != 0);
    let result = call
        .signature
        .result_address()
        .map(|_| (0, call.pointer(0)));
    for (_, pointer) in call.pointers().chain(result) {
        if let Some(input) = pointer.as_input(site) {
            pointees::prefer_object(site, input);
            if input.bits != 0 {
                pointees::dereference(site, input);
            }
        }
        if let Some((object, address, end)) = behind(site, pointer) {
            inputs::materialise(object, address, (end - address).min(MAX_OUTPUT));
            count_as_initialised(address, end);
            initialise_deeper(site, address, end);
            lost |= supply_deeper(site, address, end) || !shadow::is_plain(address, end - address);
            if run::has(option::LEAKS) {
                leaks::mark(object.provenance());
            }
        }
    }
    if lost {
        trace::lose(site, Loss::Native);
    }
}
