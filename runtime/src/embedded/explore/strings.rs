//! The functions that search and compare bytes, each as one expression instead of a path per length.
//!
//! The expression looks a little past where this run's search stops. In an input object, a `Tail`
//! then stands for the rest, so that the solver can make a string of any length in one step.

use core::cell::Cell;

use super::detail::Kind;
use super::expr::Value;
use super::locate::Pointer;
use super::place::Place;
use super::{bulk, inputs, pointees, run, trace};
use crate::abi::{Access, Code, Concretised, Op, Origin, Source, Storage, option};
use crate::cell::{Area, Table};
use crate::objects::Object;
use crate::{fault, memory, shadow, sys};

/// How far an expression looks past the end of this run's search, at most.
const MAX_AHEAD: u64 = 4096;
/// In an input object, it looks to the next multiple of this.
const WINDOW: u64 = 16;

/// The input-dependent places where a search may stop: the condition, the index and the result.
const STOPS: Table<Cell<(Value, u64, Value)>> = Table::new(Area::Scratch);

/// Reads the bytes behind a pointer without checking them. `finish` checks those that counted.
struct Cursor {
    place: Place,
    /// How many bytes can be looked at.
    room: u64,
    /// In an input object, how many may be other than fresh zeros.
    known: Option<u64>,
}

impl Cursor {
    fn new(site: u64, pointer: Pointer) -> Self {
        let place = pointer.checked(site, Access::Read, Value::word(1));
        place.settle(Access::Read, 1);
        let (mut room, mut known) = (u64::MAX, None);
        if let Some(target) = place.target {
            let whole = target.whole();
            room = whole.size().wrapping_sub(place.offset.get());
            if whole.is(Storage::Input)
                && (whole.kind() != Kind::Sized || whole.size_value().label != 0)
            {
                let (first, length) = pointees::room(whole);
                room = (first as u64)
                    .wrapping_add(length)
                    .wrapping_sub(place.offset.get());
                known = Some(pointees::known_end(whole).saturating_sub(place.address));
            }
            if target.is_field() && run::has(option::BOUNDS) {
                room = room.min(target.size() - place.offset_in_target().get());
            }
        }
        Self { place, room, known }
    }

    /// The byte at an index below `room`, and whether it is initialised.
    #[inline]
    fn byte(&self, index: u64) -> (Value, bool) {
        let address = self.place.address + index;
        if let Some(whole) = self.place.whole() {
            whole.cover(address, 1);
            inputs::materialise(whole, address, 1);
        }
        if shadow::state(address) == shadow::PLAIN {
            return (Value::constant(sys::read(address, 1), 8), true);
        }
        let (value, undefined) = memory::read(address, 1);
        (value, undefined == 0)
    }

    /// Whether there is nothing to gain from looking at this index, past the end of the search.
    fn is_enough(&self, index: u64) -> bool {
        let offset = self.place.offset.get().wrapping_add(index);
        match self.known {
            Some(known) => index >= known && offset.is_multiple_of(WINDOW),
            None => self.place.target.is_none(),
        }
    }

    /// The number of non-zero bytes from an index past all that is known, and the byte after them.
    fn tail(&self, index: u64) -> Option<(Value, Value)> {
        self.known?;
        let offset = self.place.offset.get().wrapping_add(index);
        Some(tail(self.place.whole()?.input()?, offset as i32))
    }

    /// Tells the explorer that the program takes an input object for a string.
    fn mark_as_string(&self) {
        let whole = self.place.whole().filter(|whole| whole.is(Storage::Input));
        if let Some(record) = whole.and_then(Object::input) {
            inputs::widen(tail_record(record, 0), 0, 1);
        }
    }

    /// Checks that the search could read `count` bytes.
    fn finish(&self, count: Value, certain: bool) {
        let Some(whole) = self.place.whole() else {
            return;
        };
        // This comes first, so that a fault has the bytes that led to it.
        if whole.input().is_some() {
            let labels = (0..count.get().min(self.room)).map(|index| self.byte(index).0.label);
            labels
                .filter(|&label| label != 0)
                .for_each(trace::mark_read);
        }
        // A string ends at its first zero by definition, which is hard for the solver to see.
        let obvious = match whole.kind() {
            Kind::String | Kind::Lazy => !self.place.target.is_some_and(Object::is_field),
            _ => certain && whole.size_value().label == 0 && self.place.offset.label == 0,
        };
        if !obvious
            || (whole.kind() == Kind::String
                && self.place.offset.get() + count.get() > whole.size())
        {
            self.place.check(Access::Read, count);
        } else if whole.kind() == Kind::Lazy {
            pointees::limit(self.place.site, whole, self.place.offset, count);
        }
    }
}

/// Copies bytes that a search may look at. Those that it may not become zeros.
pub fn peek(site: u64, to: Pointer, from: Pointer, length: u64) {
    if length == 0 {
        return;
    }
    let to = to.reach(site, Access::Write, length);
    let cursor = Cursor::new(site, from);
    memory::clear(to, length);
    for index in 0..length.min(cursor.room) {
        if let (byte, true) = cursor.byte(index) {
            sys::write_byte(to + index, byte.bits as u8);
            if byte.label != 0 {
                memory::write(to + index, 1, byte.label);
            }
        }
    }
}

fn tail_record(record: u32, offset: i32) -> u32 {
    let string = trace::input(record).get().key;
    inputs::record(Source::new(Origin::Tail, string, offset))
}

fn tail(record: u32, offset: i32) -> (Value, Value) {
    let tail = tail_record(record, offset);
    let count = Value::input(tail, 0, 24, 0).resize(64);
    (count, Value::input(tail, 3, 8, 0))
}

/// Where a search stops, which is `limit` or more if it finds nothing, and its result there.
#[derive(Clone, Copy)]
struct Found {
    index: Value,
    result: Value,
}

/// Steps through one or two strings for at most `limit` bytes, which is not zero. `step` says of
/// the bytes at one index whether to stop, and with what result.
fn search<const N: usize>(
    site: u64,
    pointers: [Pointer; N],
    limit: Value,
    step: impl Fn([Value; N]) -> (Value, Value),
) -> Found {
    let mut cursors = pointers.map(|pointer| Cursor::new(site, pointer));
    if is_unlimited(limit) {
        cursors.iter().for_each(Cursor::mark_as_string);
    }
    let nothing = step([Value::constant(0, 8); N]).1;
    let (mut stops, mut index, mut ended) = (0, 0, None::<u64>);
    // What holds if no input-dependent stop does, and whether the search certainly ends there.
    let (last, certain) = loop {
        if index >= limit.get() {
            ended = ended.or(Some(index));
        }
        let here = Found {
            index: Value::word(index),
            result: nothing,
        };
        if limit.label == 0 && (index >= limit.get() || ended.is_some() && stops == 0) {
            break (here, true);
        }
        if let Some(cursor) = cursors.iter_mut().find(|cursor| index >= cursor.room) {
            if ended.is_some() || run::has(option::BOUNDS) || cursor.known.is_some() {
                break (here, false);
            }
            cursor.place.target = None;
            cursor.room = u64::MAX;
        }
        if let Some(end) = ended {
            let bounded = limit.label == 0 && limit.get() - end <= MAX_AHEAD / 16;
            let enough = cursors.iter().any(|cursor| cursor.place.target.is_none())
                || (!bounded && cursors.iter().all(|cursor| cursor.is_enough(index)));
            if enough || index - end > MAX_AHEAD {
                break (unseen(site, &cursors, stops, here, enough, &step), false);
            }
        }
        let bytes = cursors.each_ref().map(|cursor| cursor.byte(index));
        if bytes.iter().any(|&(_, initialised)| !initialised) && run::has(option::UNINITIALISED) {
            let is_next = fold(stops, here).index.with(Op::Eq, index);
            let reached = is_next.and(Value::word(index).binary(Op::Ult, limit));
            if !trace::check(site, reached.with(Op::Xor, 1), Some(Code::Uninitialised)) {
                fault::uninitialised(site);
            }
            break (here, true);
        }
        let (stop, result) = step(bytes.map(|(byte, _)| byte));
        if stop.label != 0 {
            STOPS.at(stops).set((stop, index, result));
            stops += 1;
        } else if stop.is_true() {
            break (Found { result, ..here }, true);
        }
        if stop.is_true() {
            ended = ended.or(Some(index));
        }
        index += 1;
    };
    let found = fold(stops, last);
    let count = if is_unlimited(limit) {
        found.index.plus(1)
    } else {
        is_inside(found.index, limit).ite(found.index.plus(1), limit)
    };
    cursors
        .iter()
        .for_each(|cursor| cursor.finish(count, certain));
    found
}

/// What a search finds in the bytes that it did not look at.
fn unseen<const N: usize>(
    site: u64,
    cursors: &[Cursor; N],
    stops: u32,
    here: Found,
    all_zero: bool,
    step: impl Fn([Value; N]) -> (Value, Value),
) -> Found {
    let tail = cursors[0].tail(here.index.get());
    let Some((count, byte)) = tail.filter(|_| N == 1 && all_zero) else {
        let reaches = fold(stops, here).index.binary(Op::Eq, here.index);
        trace::concretise(site, reaches, Concretised::Unbounded);
        return here;
    };
    let (stop, result) = step([byte; N]);
    // A zero follows that byte, and then zeros for ever.
    let (stops_at_zero, at_zero) = step([Value::constant(0, 8); N]);
    let index = here.index.binary(Op::Add, count);
    let later = stops_at_zero.ite(index.plus(1), Value::word(1 << 62));
    Found {
        index: stop.ite(index, later),
        result: stop.ite(result, at_zero),
    }
}

fn fold(stops: u32, last: Found) -> Found {
    (0..stops)
        .rev()
        .map(|i| STOPS.at(i).get())
        .fold(last, |rest, (stop, index, result)| Found {
            index: stop.ite(Value::word(index), rest.index),
            result: stop.ite(result, rest.result),
        })
}

pub const NO_LIMIT: Value = Value::word(u64::MAX);

fn is_unlimited(limit: Value) -> bool {
    limit.label == 0 && limit.bits == NO_LIMIT.bits
}

fn is_zero(byte: Value) -> Value {
    byte.with(Op::Eq, 0)
}

/// Whether a search ended before its limit.
fn is_inside(index: Value, limit: Value) -> Value {
    if is_unlimited(limit) {
        Value::TRUE
    } else {
        index.binary(Op::Ult, limit)
    }
}

/// `strnlen`.
pub fn length(site: u64, string: Pointer, limit: Value) -> Value {
    if bulk::is_empty(site, limit) {
        return Value::word(0);
    }
    let found = search(site, [string], limit, |[byte]| {
        (is_zero(byte), Value::FALSE)
    });
    is_inside(found.index, limit).ite(found.index, limit)
}

/// The index that `memchr` finds or, with no limit, `strchr`. Whether there is one is a decision.
pub fn find(site: u64, string: Pointer, wanted: Value, limit: Option<Value>) -> Option<Value> {
    if limit.is_some_and(|limit| bulk::is_empty(site, limit)) {
        return None;
    }
    let found = search(site, [string], limit.unwrap_or(NO_LIMIT), |[byte]| {
        let matches = byte.binary(Op::Eq, wanted);
        if limit.is_some() {
            (matches, Value::TRUE)
        } else {
            (matches.or(is_zero(byte)), matches)
        }
    });
    let present = found
        .result
        .and(is_inside(found.index, limit.unwrap_or(NO_LIMIT)));
    trace::choose(site, present, 2).then_some(found.index)
}

/// `strncmp`, or `memcmp` if zeros do not end the strings.
pub fn compare(site: u64, strings: [Pointer; 2], limit: Value, terminated: bool) -> Value {
    let equal = Value::constant(0, 32);
    if bulk::is_empty(site, limit) {
        return equal;
    }
    if !terminated {
        for string in strings {
            string.checked(site, Access::Read, limit);
        }
    }
    let found = search(site, strings, limit, |[a, b]| {
        let known = if b.label == 0 { b } else { a };
        let ends = if terminated {
            is_zero(known)
        } else {
            Value::FALSE
        };
        let stop = a.binary(Op::Ne, b).or(ends);
        (stop, a.resize(32).binary(Op::Sub, b.resize(32)))
    });
    is_inside(found.index, limit).ite(found.result, equal)
}

/// Whether an input string has at least `size` bytes, given those that it is proven to have.
pub fn reaches(string: Object, size: u64) -> Value {
    let Some(record) = string.input() else {
        return Value::TRUE;
    };
    if size > string.size() + WINDOW {
        return Value::word(size).binary(Op::Ule, self::size(string));
    }
    let unproven = string.detail().proven.get().saturating_sub(1)..size - 1;
    unproven.fold(Value::TRUE, |all, at| {
        all.and(inputs::scalar(record, at as i32, 8).with(Op::Ne, 0))
    })
}

/// The size that an input string came with, its terminator included.
pub fn size(string: Object) -> Value {
    if let (0, Some(record)) = (string.size_value().label, string.input()) {
        let end = (pointees::known_end(string) - string.base())
            .max(string.size())
            .next_multiple_of(WINDOW);
        let (count, byte) = tail(record, end as i32);
        let rest = count.plus(end);
        let length = (0..end)
            .rev()
            .fold(is_zero(byte).ite(rest, rest.plus(1)), |rest, at| {
                is_zero(inputs::scalar(record, at as i32, 8)).ite(Value::word(at), rest)
            });
        string.detail().size_label.set(length.plus(1).label);
    }
    string.size_value()
}
