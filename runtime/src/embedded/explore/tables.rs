//! Loads and stores at an input-dependent index, as expressions over all the places that they may hit.

use core::cell::Cell;

use super::detail::Kind;
use super::expr::Value;
use super::place::Place;
use super::{inputs, pointees, run, trace};
use crate::abi::layout::UNDEFINED;
use crate::abi::{Concretised, ExprRecord, Op, POINTER_WIDTH, Storage, mix};
use crate::cell::{Area, Table};
use crate::objects::Object;
use crate::{memory, shadow, sys};

/// The most entries of one expression. Of a longer array, each run sees one aligned part.
const LOAD_ENTRIES: u64 = 1024;
const INPUT_ENTRIES: u64 = 32;
const STORE_ENTRIES: u64 = 64;
const CACHED: u64 = 64;

/// Entries that are in the trace already: the run's stamp, their window, and their first label.
const CACHE: Table<Cell<(u32, Window, u32)>> = Table::new(Area::Tables);
const SCRATCH: Table<Cell<Value>> = Table::new(Area::Scratch);

/// Evenly spaced scalars in one object.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Window {
    first: u64,
    stride: u64,
    count: u64,
    bytes: u32,
}

/// The entries that an access may hit, before the path is confined to them.
struct Candidates {
    object: Object,
    window: Window,
    index: Value,
    /// If the bounds checks leave other entries possible, what selects this part of the array.
    part: Option<Value>,
}

impl Window {
    fn addresses(self) -> impl Iterator<Item = u64> + Clone {
        (0..self.count).map(move |i| self.first + i * self.stride)
    }

    /// Readies the entries. False if any is uninitialised or a pointer: no expression says that.
    fn prepare(self, object: Object) -> bool {
        let length = (self.count - 1) * self.stride + u64::from(self.bytes);
        object.cover(self.first, length);
        let is_pointer = |at: u64| self.bytes == 8 && shadow::provenance_at(at) != 0;
        let has_pointer = self.bytes == 8 && self.addresses().any(is_pointer);
        if !has_pointer && shadow::is_plain(self.first, length) {
            return true;
        }
        self.addresses().all(|at| {
            inputs::materialise(object, at, self.bytes.into());
            !is_pointer(at) && (at..at + u64::from(self.bytes)).all(shadow::is_initialised)
        })
    }

    /// The label of the first entry, which the others follow.
    fn entries(self, object: Object) -> u32 {
        let slot = CACHE.at((mix(self.first, self.stride) % CACHED) as u32);
        let (stamp, cached, first) = slot.get();
        let unchanged = |(label, at): (u32, u64)| {
            trace::op(label) == Op::Const
                && trace::node(label).value == sys::read(at, self.bytes)
                && shadow::is_plain(at, self.bytes.into())
        };
        if (stamp, cached) == (run::stamp(), self)
            && (object.kind() == Kind::Constant || (first..).zip(self.addresses()).all(unchanged))
        {
            return first;
        }
        for (i, at) in (0..).zip(self.addresses()) {
            let entry = if shadow::is_plain(at, self.bytes.into()) {
                Value::constant(sys::read(at, self.bytes), self.bytes * 8)
            } else {
                memory::read(at, self.bytes).0
            };
            SCRATCH.at(i).set(entry);
        }
        let mut last = 0;
        for entry in (0..self.count as u32).map(|i| SCRATCH.at(i).get()) {
            // An extension by no bits puts a copy of the expression in line with the others.
            last = if entry.label == 0 {
                entry.node()
            } else {
                trace::push(Op::ZExt, entry.width, [entry.label, 0, 0], entry.bits)
            };
        }
        slot.set((run::stamp(), self, last + 1 - self.count as u32));
        slot.get().2
    }
}

/// An offset as `term * scale + constant`, looking into sums for a common scale.
fn strided(offset: Value) -> (Value, u64, u64) {
    let (term, scale, constant) = offset.linear();
    if let (1, Some((Op::Add, a, b))) = (scale, term.parts()) {
        let ((x, sx, 0), (y, sy, 0)) = (a.linear(), b.linear()) else {
            return (term, 1, constant);
        };
        let (mut common, mut rest) = (sx, sy);
        while rest != 0 {
            (common, rest) = (rest, common % rest);
        }
        if common > 1 {
            let x = x.with(Op::Mul, sx / common);
            let y = y.with(Op::Mul, sy / common);
            return (x.binary(Op::Add, y), common, constant);
        }
    }
    (term, scale, constant)
}

fn candidates(place: Place, width: u32, most: u64) -> Option<Candidates> {
    let target = place
        .target
        .filter(|_| place.offset.label != 0 && width & POINTER_WIDTH == 0)?;
    if trace::node(place.offset.linear().0.label).flags & ExprRecord::CONCRETISED != 0 {
        return None;
    }
    let (whole, bytes) = (target.whole(), width.div_ceil(8));
    // The range of offsets that is known to hold the access, and whether the checks keep it there.
    let (mut low, mut high) = (0, whole.size().min(1 << 40) as i64);
    let mut partial = whole.size_value().label != 0;
    if whole.is(Storage::Input) && (partial || whole.kind() != Kind::Sized) {
        let (first, room) = pointees::room(whole);
        (low, high, partial) = (first.max(0), first + room as i64, true);
    }
    if target.is_fixed_field() {
        let start = target.base().wrapping_sub(whole.base()) as i64;
        let end = start.saturating_add(target.size() as i64);
        partial &= start < low || end > high;
        (low, high) = (low.max(start), high.min(end));
    }
    let (term, stride, constant) = strided(place.offset);
    let (here, step) = (place.offset.get() as i64, stride as i64);
    if here < low || stride < bytes.into() && most == STORE_ENTRIES {
        return None;
    }
    // Entry 0 is the one for a term of zero if that bounds the range better than the object does.
    let reach = term.upper_bound().saturating_mul(stride.into());
    let start = constant as i64;
    if reach < 1 << 32 && start.unsigned_abs() < 1 << 40 {
        let end = start + reach as i64 + i64::from(bytes);
        partial &= start < low || end > high;
        (low, high) = (low.max(start), high.min(end));
    }
    let mut position = ((here - low) / step) as u64;
    let mut count = (high - i64::from(bytes) - here)
        .div_euclid(step)
        .checked_add(position as i64 + 1)
        .filter(|&count| count > position as i64)? as u64;
    let most = if whole.is(Storage::Input) && (partial || count > LOAD_ENTRIES) {
        INPUT_ENTRIES
    } else {
        most
    };
    let part = term
        .plus(position.wrapping_sub(term.get()))
        .with(Op::LShr, most.ilog2().into());
    if count > most {
        count = most.min(count - position / most * most);
        (position, partial) = (position % most, true);
    }
    let window = Window {
        first: place.address - position * stride,
        stride,
        count,
        bytes,
    };
    Some(Candidates {
        object: whole,
        window,
        index: term.plus(position.wrapping_sub(term.get())),
        part: partial.then_some(part),
    })
}

/// The value of a checked load, or none if the address has to be concretised instead.
#[inline]
pub fn load(place: Place, width: u32) -> Option<Value> {
    let found = candidates(place, width, LOAD_ENTRIES)?;
    let Candidates { object, window, .. } = found;
    if !window.prepare(object) {
        return None;
    }
    if let Some(part) = found.part {
        trace::concretise(place.site, part, Concretised::Unbounded);
        // The part may end where the block does in this run.
        if !object.is(Storage::Input) {
            trace::concretise(place.site, object.size_value(), Concretised::Length);
        }
    }
    let index = found.index.node();
    let operands = [index, window.entries(object), window.count as u32];
    let bits = sys::read(place.address, window.bytes);
    Some(Value::make(Op::Table, window.bytes * 8, operands, bits).extract(0, width))
}

/// Records a checked store in every entry that it may hit. False if the address has to be concretised instead.
#[inline]
pub fn store(place: Place, width: u32, label: u32, bits: u64) -> bool {
    let Some(found) = candidates(place, width, STORE_ENTRIES) else {
        return false;
    };
    let Candidates { object, window, .. } = found;
    if found.part.is_some()
        || label & UNDEFINED != 0
        || (width == 64 && super::locate::provenance_at(bits) != 0)
        || !window.prepare(object)
    {
        return false;
    }
    let value = Value::new(label, bits.into(), width).resize(window.bytes * 8);
    for (i, at) in (0..).zip(window.addresses()) {
        let is_hit = found.index.with(Op::Eq, i);
        let entry = is_hit.ite(value, memory::read(at, window.bytes).0);
        memory::write(at, window.bytes, entry.label);
    }
    true
}
