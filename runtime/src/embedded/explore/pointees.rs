//! The objects that a seed puts behind input pointers.

use core::cell::Cell;

use super::detail::Kind;
use super::expr::Value;
use super::{containers, ends, inputs, locate, run, shared, trace};
use crate::abi::layout::{self, MAX_BUFFER_SIZE, MAX_TOUCHED};
use crate::abi::{
    Access, Code, EventKind, ExprRecord, Extent, Loss, Member, Op, Origin, Pointee, Source,
    Storage, Word,
};
use crate::cell::{Area, Table};
use crate::fault::Attempt;
use crate::objects::{self, Object};
use crate::{shadow, sys};

/// What this run has made of one slot.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// It outlasts the object, so that a pointer that is loaded after a `free` is stale too.
    provenance: u64,
    /// One more than the index of its record, once it has been touched.
    record: u32,
    /// Its type, if there are containers in or behind that.
    layout: u32,
}

const SLOTS: Table<Cell<Slot>> = Table::new(Area::Pointees);

fn all() -> &'static [Pointee] {
    &shared::pointees()[run::request().pointees.range()]
}

fn source_of(pointer: Value) -> Option<Source> {
    let (record, offset) = pointer.as_input()?;
    let parent = trace::input(record).get().key;
    Some(Source::new(Origin::Pointee, parent, offset))
}

fn own_slot(pointer: Value) -> Option<usize> {
    let source = source_of(pointer)?;
    let likely = slot_at(pointer.get()).filter(|&slot| all()[slot].source == source);
    likely.or_else(|| all().iter().position(|pointee| pointee.source == source))
}

fn slot_at(address: u64) -> Option<usize> {
    layout::pointee_slot(address)
        .filter(|&slot| all().get(slot).is_some_and(|pointee| pointee.address != 0))
}

fn provenance(slot: usize) -> u64 {
    let entry = SLOTS.at(slot as u32);
    if entry.get().provenance == 0 {
        let object = objects::create(Storage::Input, 0, all()[slot].address, 0);
        object.detail().kind.set(Kind::Dormant);
        object.allow(0, 0, 0);
        entry.set(Slot {
            provenance: object.provenance(),
            ..Slot::default()
        });
    }
    entry.get().provenance
}

/// Whether it is an input object with no extent, awake or not.
pub fn is_lazy(object: Object) -> bool {
    object.is(Storage::Input)
        && slot_at(object.base()).is_some_and(|slot| all()[slot].extent == Extent::Lazy as u8)
}

/// Whether the input object from this source is a string, or an array of bytes with an end.
pub fn is_buffer_of_bytes(source: Source) -> bool {
    let own = all().iter().find(|pointee| pointee.source == source);
    own.is_some_and(|own| own.size == 1 && own.extent != Extent::Lazy as u8)
}

/// What the seed says of an input object.
pub fn pointee_of(object: Object) -> Option<&'static Pointee> {
    slot_at(object.base()).map(|slot| &all()[slot])
}

/// The input objects that this run has met and not freed.
pub fn alive() -> impl Iterator<Item = Object> {
    (0..all().len() as u32).filter_map(|slot| objects::live(SLOTS.at(slot).get().provenance))
}

/// The layout of an input object that is awake.
pub fn layout(object: Object) -> Option<u32> {
    slot_at(object.base()).map(|slot| SLOTS.at(slot as u32).get().layout)
}

/// The provenance of the input object around an address, or 0.
pub fn around(address: u64) -> u64 {
    slot_at(address).map_or(0, provenance)
}

/// The provenance of an input pointer whose value is a real address in its object, or 0.
pub fn direct(pointer: Value) -> u64 {
    let Some(slot) = slot_at(pointer.get()) else {
        return 0;
    };
    // A buffer or string has bounds of its own, so it shares with nothing. It starts where its
    // pointer points, wherever the solver has put that.
    if let Some(own) = own_slot(pointer)
        && all()[own].extent != Extent::Lazy as u8
        && (own != slot || all()[own].address != pointer.get())
    {
        return 0;
    }
    provenance(slot)
}

/// The provenance of an input pointer's own object, and what to add to the pointer to reach it.
pub fn displaced(pointer: Value) -> Option<(u64, u64)> {
    let slot = own_slot(pointer)?;
    let displacement = all()[slot].address.wrapping_sub(pointer.get());
    Some((provenance(slot), displacement))
}

/// Ends the run if an input pointer has no object, so that it gets one if the path allows.
pub fn prefer_object(site: u64, pointer: Value) {
    if locate::provenance_at(pointer.get()) == 0 && own_slot(pointer).is_none() {
        ask_for_object(site, pointer, pointer.get());
    }
}

/// Ends the run at an input pointer that needs an object, though null would be no error.
pub fn ask_for_object(site: u64, pointer: Value, address: u64) -> ! {
    let attempt = Attempt::new(site, Access::Read, address, 0);
    run::unrealised(attempt, Some(pointer), true)
}

/// Tells the explorer, once, that the path now depends on where an input pointer points.
#[inline]
pub fn dereference(site: u64, pointer: Value) {
    if trace::flag(pointer.label, ExprRecord::DEREFERENCED) {
        trace::flag(pointer.label, ExprRecord::POINTER);
        trace::step(EventKind::Dereference, site, [pointer.label, 0, 0], true, 0);
        // A string compares its own address with that of its characters, and the two never meet.
        if containers::exist()
            && own_slot(pointer)
                .or(slot_at(pointer.get()))
                .is_some_and(|slot| containers::lie_in(all()[slot].source))
        {
            trace::assume(site, pointer.with(Op::Eq, pointer.get()), None);
            if overlaps_in_part(pointer) {
                trace::lose(site, Loss::Model);
                run::discard(site);
            }
        }
    }
}

/// Whether the solver has put a pointer where its containers would lie across those of another's object.
fn overlaps_in_part(pointer: Value) -> bool {
    let (Some(own), Some(slot)) = (source_of(pointer), slot_at(pointer.get())) else {
        return false;
    };
    let outer = all()[slot].source;
    let offset = pointer.get().wrapping_sub(all()[slot].address);
    own != outer && offset != 0 && !containers::line_up(own, outer, offset as i32)
}

/// Puts the seed's bytes into an input object, and gives it its extent.
pub fn wake(site: u64, object: Object) {
    let Some(slot) = slot_at(object.base()) else {
        return;
    };
    let pointee = all()[slot];
    let record = inputs::record(pointee.source);
    let member = containers::member_of(pointee.source);
    SLOTS.at(slot as u32).set(Slot {
        provenance: object.provenance(),
        record: record + 1,
        layout: member.map_or(0, |member| member.target),
    });
    object.detail().record.set(record + 1);
    for word in reachable(record) {
        // The bytes that a word does not set are zero, as the memory is.
        sys::copy(object.at(word.offset), word.bytes.as_ptr() as u64, 8);
    }
    let (mut kind, size) = match Extent::from_number(pointee.extent).unwrap_or(Extent::Lazy) {
        Extent::Lazy => (Kind::Lazy, Value::word(0)),
        Extent::Fixed => (Kind::Sized, Value::word(pointee.size)),
        Extent::Counted => (Kind::Sized, counted_size(site, &pointee)),
        Extent::Until => (Kind::Sized, size_until(site, &pointee)),
        Extent::String => {
            let length = (0..MAX_TOUCHED)
                .take_while(|&i| sys::read(object.base() + i, 1) != 0)
                .count();
            (Kind::String, Value::word(length as u64 + 1))
        }
    };
    let is_string = kind == Kind::String;
    if kind != Kind::Lazy && label_only_window(object, record, size.get()) {
        // The end of a string is an expression over all of its bytes, so it has to stay where it is.
        kind = Kind::Sized;
    }
    object.detail().kind.set(kind);
    object.set_size(size);
    if kind == Kind::String {
        object.detail().proven.set(1);
    }
    object
        .detail()
        .open_ended
        .set(is_string && pointee.growable != 0);
    ends::wake(site, object, &pointee);
    if let Some(member) = member {
        let parent = awake(pointee.source.place).map(|slot| slot.record - 1);
        containers::wake(site, object, parent, pointee.source.detail, member);
    }
}

/// If the run's window leaves out part of an object, readies all of it with that part concrete, and
/// says so.
fn label_only_window(object: Object, record: u32, size: u64) -> bool {
    let size = size.min(MAX_TOUCHED);
    let window = run::request().tracing.window.range();
    let start = size.min(window.start as u64);
    let end = size.min(window.end as u64);
    if end - start == size {
        return false;
    }
    inputs::widen(record, 0, size as i32);
    shadow::set_states(object.base() + start, end - start, shadow::UNREAD);
    true
}

fn awake(key: u64) -> Option<Slot> {
    let slot = all()
        .iter()
        .position(|pointee| pointee.source.key() == key)?;
    Some(SLOTS.at(slot as u32).get()).filter(|slot| slot.record != 0)
}

/// The layout of the parameter or of the woken object with this key.
pub fn layout_of(key: u64) -> Option<u32> {
    let is_parameter =
        |layout: &u32| Source::new(Origin::Parameter, (layout - 1).into(), 0).key() == key;
    awake(key)
        .map(|slot| slot.layout)
        .or_else(|| (1..Member::FIRST_TYPE).find(is_parameter))
}

/// The seed's words for an object, as far as a run may touch it.
fn reachable(record: u32) -> impl DoubleEndedIterator<Item = &'static Word> {
    let touched = -(MAX_TOUCHED as i32)..MAX_TOUCHED as i32;
    let words = inputs::words(record).iter();
    words.filter(move |word| touched.contains(&word.offset))
}

/// The input that gives an object's length or end.
pub fn length_input(pointee: &Pointee, width: u32) -> Value {
    let record = inputs::record(pointee.length_source);
    let length = inputs::receive(record, pointee.length_offset, width);
    if run::request().tracing.scalars == 0 {
        return Value::constant(length.bits, width);
    }
    length
}

/// The explorer keeps the end within the object's address space.
fn size_until(site: u64, pointee: &Pointee) -> Value {
    let size = length_input(pointee, 64).minus(pointee.address);
    if pointee.size > 1 {
        let is_whole = size.with(Op::URem, pointee.size).with(Op::Eq, 0);
        trace::assume(site, is_whole, None);
    }
    size
}

fn counted_size(site: u64, pointee: &Pointee) -> Value {
    let width = u32::from(pointee.length_bytes.clamp(1, 8)) * 8;
    let count = length_input(pointee, width);
    let most = (crate::abi::mask(width - u32::from(pointee.length_signed != 0)) as u64)
        .min(MAX_BUFFER_SIZE / pointee.size.max(1));
    if u128::from(most) < crate::abi::mask(width) {
        trace::assume(site, count.with(Op::Ule, most), None);
    }
    count.resize(64).with(Op::Mul, pointee.size)
}

/// The offsets that an input object may still grow to reach, as a first and a length.
pub fn room(object: Object) -> (i64, u64) {
    match object.input_record() {
        Some(record) if object.kind() == Kind::Lazy => {
            let limit = i64::from(run::request().lazy_limit);
            let first = i64::from(record.high.max(0)) - limit;
            let end = i64::from(record.low.min(0)) + limit;
            (first, (end - first).max(0) as u64)
        }
        _ => (0, MAX_TOUCHED),
    }
}

/// Ends the run if an access would make an input object too large.
pub fn limit(site: u64, object: Object, offset: Value, length: Value) {
    let (first, room) = room(object);
    let end = offset.minus(first as u64);
    if end.upper_bound() + length.upper_bound() > room.into() {
        let inside = end.binary(Op::Ule, Value::word(room).binary(Op::Sub, length));
        let fits = length.with(Op::Ule, room).and(inside);
        trace::assume(site, fits, Some(Code::ObjectTooLarge));
    }
}

/// Makes a range of an input object, within its [`room`], ready to be accessed.
#[inline]
pub fn cover(object: Object, address: u64, length: u64) {
    let Some(record) = object.input() else { return };
    if length == 0 || !object.is(Storage::Input) {
        return;
    }
    let low = address.wrapping_sub(object.base()) as i32;
    let high = low + length as i32;
    let (old_low, old_high) = inputs::widen(record, low, high);
    for (from, to) in [(low, old_low), (old_high, high)] {
        if from < to {
            shadow::set_states(object.at(from), (to - from) as u64, shadow::UNREAD);
        }
    }
}

/// The address past the last byte of an input object that is covered, or not zero in the seed.
pub fn known_end(object: Object) -> u64 {
    let end = |record: u32| {
        let seeded = reachable(record)
            .flat_map(|word| word.set_bytes())
            .rfind(|&(_, byte)| byte != 0)
            .map_or(0, |(offset, _)| offset + 2);
        seeded.max(trace::input(record).get().high)
    };
    object.at(object.input().map_or(0, end))
}

/// Clears the slots that the run used.
pub fn reset() {
    for (slot, pointee) in (0..).zip(all()) {
        let Some(record) = SLOTS.at(slot).take().record.checked_sub(1) else {
            continue;
        };
        let at = |offset: i32| pointee.address.wrapping_add_signed(offset.into());
        reachable(record).for_each(|word| sys::fill(at(word.offset), 0, 8));
        let covered = trace::input(record).get();
        shadow::wipe(at(covered.low), (covered.high - covered.low) as u64);
    }
}
