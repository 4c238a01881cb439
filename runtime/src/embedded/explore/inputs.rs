//! Input bytes: their values in the seed, and their way into memory and expressions.

use core::cell::Cell;

use super::expr::Value;
use super::{containers, nodes, run, shared, trace};
use crate::abi::{InputRecord, Source, Word};
use crate::cell::{Area, Table};
use crate::objects::Object;
use crate::{shadow, sys};

const INDEX_SIZE: u64 = 1 << 15;
/// An open hash table of records. An entry counts only if it has this run's stamp.
const INDEX: Table<Cell<(u32, u32)>> = Table::new(Area::InputIndex);

/// The index of an input object's record, which this adds to the trace if it is new.
pub fn record(source: Source) -> u32 {
    let key = source.key();
    let mut at = key % INDEX_SIZE;
    loop {
        let entry = INDEX.at(at as u32);
        let (stamp, index) = entry.get();
        if stamp != run::stamp() {
            let index = trace::add_input(InputRecord {
                source,
                key,
                low: 0,
                high: 0,
            });
            entry.set((run::stamp(), index));
            return index;
        }
        if trace::input(index).get().key == key {
            return index;
        }
        at = (at + 1) % INDEX_SIZE;
    }
}

/// The seed's words for an object, in order.
pub fn words(record: u32) -> &'static [Word] {
    let key = trace::input(record).get().key;
    let words = &shared::words()[run::request().words.range()];
    let words = &words[words.partition_point(|word| word.key < key)..];
    &words[..words.partition_point(|word| word.key == key)]
}

/// The bytes that the seed sets in an object, with their offsets, in order.
pub fn seeded(record: u32) -> impl DoubleEndedIterator<Item = (i32, u8)> {
    words(record).iter().flat_map(|word| word.set_bytes())
}

/// Widens the range of offsets that a record covers, and returns what it was.
pub fn widen(record: u32, low: i32, high: i32) -> (i32, i32) {
    let old = trace::input(record).get();
    let before = if old.low == old.high {
        (low, low)
    } else {
        (old.low, old.high)
    };
    trace::input(record).set(InputRecord {
        low: before.0.min(low),
        high: before.1.max(high),
        ..old
    });
    before
}

/// A scalar of input as the seed has it, whatever the program has since stored over it.
pub fn scalar(record: u32, offset: i32, width: u32) -> Value {
    let (bytes, words) = (width.div_ceil(8) as i32, words(record));
    let near = words[words.partition_point(|word| word.offset + 8 <= offset)..]
        .iter()
        .take(3);
    let inside = near
        .flat_map(|word| word.set_bytes())
        .filter(|&(at, _)| (offset..offset + bytes).contains(&at));
    let bits = inside.fold(0, |bits, (at, byte)| {
        bits | u128::from(byte) << ((at - offset) * 8)
    });
    Value::input(record, offset, bytes as u32 * 8, bits).extract(0, width)
}

/// A scalar that the program receives as an argument or a result.
pub fn receive(record: u32, offset: i32, width: u32) -> Value {
    widen(record, offset, offset + width.div_ceil(8) as i32);
    let whole = scalar(record, offset, width.next_multiple_of(8));
    trace::mark_read(whole.label);
    whole.extract(0, width)
}

/// Gives labels to a range of memory that holds input whose offset 0 lies at `origin`.
fn label(record: u32, origin: u64, mut address: u64, end: u64) {
    let offset = |at: u64| at.wrapping_sub(origin) as i32;
    widen(record, offset(address), offset(end));
    while address < end {
        let offset = address.wrapping_sub(origin);
        let bytes = (8 - offset % 8).min(end - address) as u32;
        let value = Value::input(record, offset as i32, bytes * 8, sys::read(address, bytes));
        shadow::set_label(address, bytes, value.label);
        address += u64::from(bytes);
    }
}

/// Makes a range of memory input. Bytes that the seed does not set keep their value.
pub fn supply(record: u32, origin: u64, address: u64, end: u64) {
    for (offset, byte) in seeded(record) {
        let at = origin.wrapping_add_signed(offset.into());
        if (address..end).contains(&at) {
            sys::write_byte(at, byte);
        }
    }
    label(record, origin, address, end);
}

/// The stretches of a range whose bytes pass a test, as starts and ends.
pub fn stretches(
    mut address: u64,
    end: u64,
    test: impl Fn(u64) -> bool,
) -> impl Iterator<Item = (u64, u64)> {
    core::iter::from_fn(move || {
        let start = (address..end).find(|&at| test(at))?;
        address = (start..end).find(|&at| !test(at)).unwrap_or(end);
        Some((start, address))
    })
}

/// Gives labels to the unread input in a range of an object, which is about to be read.
#[inline]
pub fn materialise(object: Object, address: u64, length: u64) {
    if let Some(record) = object.input()
        && shadow::any(address, length, shadow::UNREAD)
    {
        if containers::exist() {
            nodes::before_read(object, record, address, length);
        }
        let is_unread = |at| shadow::state(at) == shadow::UNREAD;
        for (start, end) in stretches(address, address + length, is_unread) {
            label(record, object.base(), start, end);
        }
    }
}
