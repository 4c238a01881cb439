//! Calls that leave the instrumented code: stubs, which give fresh input, and native functions.

use core::cell::Cell;

use super::calls::{self, Call};
use super::detail::Kind;
use super::expr::Value;
use super::locate::{self, Pointer};
use super::{containers, inputs, leaks, pointees, run, trace};
use crate::abi::{Access, Action, Class, EventKind, Loss, Origin, Source, Storage, mix, option};
use crate::cell::{Area, Table};
use crate::objects::{self, Lookup, Object};
use crate::{shadow, sys, undefined};

/// The most bytes that one call makes input, or that are looked through for pointers.
const MAX_OUTPUT: u64 = 1 << 16;
const SITES: u64 = 1 << 15;

/// An open hash table of how often this run has used each site: its stamp, the site, the count.
const OCCURRENCES: Table<Cell<(u32, u64, u32)>> = Table::new(Area::Occurrences);

/// One use of a call site that supplies input. That of a model counts for the user's call.
#[derive(Clone, Copy)]
pub struct Occurrence {
    site: u64,
    pub number: u32,
}

impl Occurrence {
    pub fn next(site: u64) -> Self {
        let site = calls::model_call().unwrap_or(site);
        let entries = (0..SITES)
            .map(|probe| OCCURRENCES.at((mix(0, site).wrapping_add(probe) % SITES) as u32));
        let mut number = 0;
        if let Some(entry) =
            { entries }.find(|entry| entry.get().0 != run::stamp() || entry.get().1 == site)
        {
            number = if entry.get().0 == run::stamp() {
                entry.get().2
            } else {
                0
            };
            entry.set((run::stamp(), site, number + 1));
        }
        Self { site, number }
    }

    fn result(self) -> u32 {
        inputs::record(Source::new(Origin::Result, self.site, self.number as i32))
    }

    pub fn output(self, argument: u32) -> u32 {
        inputs::record(Source::new(
            Origin::Output,
            self.site,
            (self.number << 8 | argument) as i32,
        ))
    }
}

/// A scalar of fresh input.
pub fn fresh(site: u64, width: u32) -> Value {
    inputs::receive(Occurrence::next(site).result(), 0, width)
}

/// Overwrites a checked range with input whose offset 0 lies at `origin`.
pub fn overwrite(site: u64, record: u32, origin: u64, address: u64, end: u64) {
    sys::fill(address, 0, end - address);
    shadow::set_states(address, end - address, shadow::PLAIN);
    inputs::supply(
        record,
        origin,
        address,
        end.min(origin + MAX_OUTPUT).max(address),
    );
    if end > origin + MAX_OUTPUT {
        trace::lose(site, Loss::Model);
    }
}

/// The writable object that a pointer leads to, and the addresses from there to its end.
fn behind(site: u64, pointer: Pointer) -> Option<(Object, u64, u64)> {
    let (provenance, address) = pointer.follow(pointer.input(pointer.value(site)))?;
    let Lookup::Live(target) = objects::lookup(provenance) else {
        return None;
    };
    let whole = target.whole();
    locate::wake(site, whole);
    let at = |offset: i32| whole.base().wrapping_add_signed(offset.into());
    let (start, mut end) = match whole.input().map(|record| trace::input(record).get()) {
        _ if whole.kind() == Kind::Constant => return None,
        Some(record) if whole.is(Storage::Input) => (at(record.low), at(record.high)),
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
    (address >= start || whole.is(Storage::Input)).then_some((
        whole,
        address.max(start).min(end),
        end,
    ))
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
fn initialise_deeper(address: u64, end: u64) -> bool {
    let pointers = shadow::pointers_in(address, (end - address).min(MAX_OUTPUT));
    let blocks = pointers
        .filter_map(objects::live)
        .filter(|object| object.is(Storage::Heap) || object.is(Storage::Stack));
    blocks.fold(false, |changed, object| {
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
    for (ordinal, (index, pointer)) in call.pointers().enumerate() {
        undefined::used(site, pointer.label);
        if action == Action::Output {
            if matches!(objects::lookup(pointer.provenance), Lookup::Dead(_)) {
                pointer.locate(site, Access::Read, 1);
            }
            continue;
        }
        if run::has(option::LEAKS) {
            leaks::hand_over(pointer.provenance);
        }
        // An input object has no uninitialised bytes, and waking it would tie the path to its extent.
        if pointer.input(pointer.value(site)).is_some() && !run::has(option::RESIGN) {
            continue;
        }
        let Some((_, address, end)) = behind(site, pointer) else {
            continue;
        };
        // What a stub would write there has no name as input.
        if initialise_deeper(address, end) {
            trace::lose(site, Loss::Model);
        }
        let writes = ordinal >= 8 || read_only >> ordinal & 1 == 0;
        if run::has(option::RESIGN) || (writes && !shadow::is_plain(address, end - address)) {
            for (start, end) in inputs::stretches(address, end, |at| {
                run::has(option::RESIGN) || !shadow::is_initialised(at)
            }) {
                overwrite(site, occurrence.output(index), address, start, end);
            }
        }
    }
    if let Some(first) = call
        .signature
        .arguments()
        .next()
        .filter(|first| first.class == Class::Result)
    {
        let address = call
            .pointer(0)
            .reach(site, Access::Write, first.size.into());
        overwrite(
            site,
            occurrence.result(),
            address,
            address,
            address + u64::from(first.size),
        );
    }
    for (index, scalar) in call.signature.results().enumerate() {
        sys::thread().results[index] = match scalar.class {
            Class::Extended => {
                trace::lose(site, Loss::Model);
                calls::EMPTY_SLOT
            }
            class => calls::input_slot(
                inputs::receive(
                    occurrence.result(),
                    scalar.offset.into(),
                    scalar.size.clamp(1, 128),
                ),
                class,
            ),
        };
    }
}

/// Readies what an uninstrumented function may read or write, and records input that reaches it.
pub fn before_native(call: Call, action: Action) {
    let site = call.site;
    if action == Action::Control {
        return;
    }
    if action == Action::Native {
        run::taint();
    }
    let mut lost = (0..call.signature.arguments().count())
        .any(|index| undefined::split(sys::thread().arguments[index].label).0 != 0);
    let result = call
        .signature
        .arguments()
        .next()
        .filter(|first| first.class == Class::Result)
        .map(|_| (0, call.pointer(0)));
    for (_, pointer) in call.pointers().chain(result) {
        if let Some(input) = pointer.input(pointer.value(site)) {
            pointees::prefer_object(site, input);
            if input.bits != 0 {
                pointees::dereference(site, input);
            }
        }
        if let Some((object, address, end)) = behind(site, pointer) {
            inputs::materialise(object, address, (end - address).min(MAX_OUTPUT));
            containers::wake_elements(site, address, (end - address).min(MAX_OUTPUT), 2);
            count_as_initialised(address, end);
            initialise_deeper(address, end);
            let mut deeper = shadow::pointers_in(address, (end - address).min(MAX_OUTPUT))
                .filter_map(objects::live);
            lost |= !shadow::is_plain(address, end - address)
                || deeper.any(|object| {
                    object.is(Storage::Input)
                        || !shadow::is_plain(object.whole().base(), object.whole().size())
                });
            if run::has(option::LEAKS) {
                leaks::hand_over(object.provenance());
            }
        }
    }
    if lost {
        trace::lose(site, Loss::Native);
    }
}
