//! The three shadows of memory, byte by byte. `abi::layout` describes them.

use core::cell::Cell;

use crate::abi::layout::{self, SHADOW_MASK};
use crate::cell::Static;
use crate::{EXPLORING, sys, undefined};

/// Concrete and initialised: the only state that the inline test accepts.
pub const PLAIN: u8 = 0;
/// The label shadow says what the byte is.
pub const LABELLED: u8 = 1;
/// Input that the run has not read yet. The object knows which.
pub const UNREAD: u8 = 2;
pub const UNINITIALISED: u8 = 3;

static MAPPED: Static<bool> = Static::new(false);
/// Whether any code reads states. Without that, they are never written and cost no memory.
static STATES_USED: Static<bool> = Static::new(false);

/// Maps the shadows and the tables, once.
pub fn start() {
    if !MAPPED.replace(true) {
        sys::__ucsan_reserve(layout::STATES, layout::TABLES_END - layout::STATES);
    }
}

pub fn use_states() {
    STATES_USED.set(true);
}

#[inline]
pub fn has_states() -> bool {
    EXPLORING || STATES_USED.get()
}

#[inline]
fn cell<T>(address: u64) -> &'static Cell<T> {
    // SAFETY: masked addresses lie in the shadows, which stay mapped and hold only integers.
    unsafe { &*(address as *const Cell<T>) }
}

#[inline]
fn state_address(address: u64) -> u64 {
    layout::STATES + (address & SHADOW_MASK)
}

#[inline]
fn label_address(address: u64) -> u64 {
    layout::LABELS + (address & SHADOW_MASK) * 4
}

#[inline]
pub fn state(address: u64) -> u8 {
    cell(state_address(address)).get()
}

#[inline]
pub fn states<const BYTES: usize>(address: u64) -> &'static Cell<[u8; BYTES]> {
    cell(state_address(address))
}

#[inline]
pub fn set_states(address: u64, length: u64, state: u8) {
    if !has_states() {
    } else if state == PLAIN {
        sys::zero(state_address(address), length);
    } else {
        sys::fill(state_address(address), state, length);
    }
}

/// Makes a range concrete and initialised, or else wholly uninitialised.
#[inline]
pub fn set_initialised(address: u64, length: u64, initialised: bool) {
    let state = if initialised { PLAIN } else { UNINITIALISED };
    set_states(address, length, state);
}

/// Whether any byte of the range is in this state.
#[inline]
pub fn any(address: u64, length: u64, wanted: u8) -> bool {
    // No early exit, so that the loop is vectorised.
    (0..length).fold(false, |found, i| {
        found | (cell::<u8>(state_address(address) + i).get() == wanted)
    })
}

#[inline]
pub fn is_plain(address: u64, length: u64) -> bool {
    (0..length).fold(0, |states, i| {
        states | cell::<u8>(state_address(address) + i).get()
    }) == PLAIN
}

/// Whether every bit of a byte is initialised.
#[inline]
pub fn is_initialised(address: u64) -> bool {
    match state(address) {
        LABELLED => {
            let (label, byte) = label(address);
            (undefined::split(label).1 >> (byte * 8)) as u8 == 0
        }
        state => state != UNINITIALISED,
    }
}

/// Keeps the states of a range at `to`.
pub fn save_states(address: u64, to: u64, length: u64) {
    sys::copy(to, state_address(address), length);
}

/// Sets the states of a range from those kept at `from`.
pub fn load_states(address: u64, from: u64, length: u64) {
    sys::copy(state_address(address), from, length);
}

/// Where the provenances of a range are kept, and their size in bytes.
pub fn provenance_range(address: u64, length: u64) -> (u64, u64) {
    (
        layout::PROVENANCES + (address & SHADOW_MASK & !7) * 2,
        (address % 8 + length).div_ceil(8) * 16,
    )
}

/// Zeroes a range of the runtime's own heap or input objects, and its shadows.
pub fn wipe(address: u64, length: u64) {
    let (provenances, size) = provenance_range(address, length);
    sys::zero(address, length);
    sys::zero(provenances, size);
    set_states(address, length, PLAIN);
}

/// The label of a [`LABELLED`] byte, and which of its bytes this is.
#[inline]
pub fn label(address: u64) -> (u32, u32) {
    let entry: u32 = cell(label_address(address)).get();
    (entry >> 4, entry & 15)
}

#[inline]
pub fn set_label(address: u64, bytes: u32, label: u32) {
    // Input is labelled a word at a time, which takes three stores in this form.
    if bytes == 8 {
        states(address).set([LABELLED; 8]);
        cell(label_address(address)).set([0, 1, 2, 3, 4, 5, 6, 7].map(|i| label << 4 | i));
        return;
    }
    for i in 0..bytes {
        cell(state_address(address + u64::from(i))).set(LABELLED);
        cell(label_address(address + u64::from(i))).set(label << 4 | i);
    }
}

#[inline]
fn pointer_cell(address: u64) -> &'static Cell<[u64; 2]> {
    cell(layout::PROVENANCES + (address & SHADOW_MASK & !7) * 2)
}

/// The provenance of `value`, read from `address`.
#[inline]
pub fn provenance(address: u64, value: u64) -> u64 {
    let [stored, provenance] = pointer_cell(address).get();
    if stored == value { provenance } else { 0 }
}

/// The provenance of the pointer that an address holds now.
#[inline]
pub fn provenance_at(address: u64) -> u64 {
    provenance(address, sys::read_word(address))
}

/// The provenance of the last pointer that instrumented code stored at `address`.
#[inline]
#[cfg(not(explore))]
pub fn last_provenance(address: u64) -> u64 {
    pointer_cell(address).get()[1]
}

#[inline]
pub fn set_provenance(address: u64, value: u64, provenance: u64) {
    // A page of the shadow stays untouched until a pointer is stored there.
    if provenance != 0 || pointer_cell(address).get()[1] != 0 {
        pointer_cell(address).set([value, provenance]);
    }
}

/// The provenances of the aligned pointers that lie in a range.
pub fn pointers_in(address: u64, length: u64) -> impl Iterator<Item = u64> {
    let first = address.next_multiple_of(8);
    let words = (address + length).saturating_sub(first) / 8;
    (0..words)
        .map(move |i| provenance_at(first + i * 8))
        .filter(|&provenance| provenance != 0)
}

/// Moves the shadows of a range. Call it before the bytes themselves move.
#[inline]
pub fn copy(to: u64, from: u64, length: u64) {
    if has_states() {
        copy_states(to, from, length);
    }
    copy_provenances(to, from, length);
}

#[cfg_attr(not(explore), inline(never))]
fn copy_states(to: u64, from: u64, length: u64) {
    if any(from, length, LABELLED) {
        sys::copy(label_address(to), label_address(from), length * 4);
    }
    sys::copy(state_address(to), state_address(from), length);
}

#[inline]
pub fn copy_provenances(to: u64, from: u64, length: u64) {
    let would_overwrite_source = to.wrapping_sub(from) < length;
    if !(to | from).is_multiple_of(8) || would_overwrite_source {
        return copy_any_provenances(to, from, length);
    }
    // A struct is copied like this, and its cells go to the same places in the copy.
    let sources = provenance_range(from, 0).0;
    let targets = provenance_range(to, 0).0;
    for i in 0..length / 8 {
        let source = cell::<[u64; 2]>(sources + i * 16).get();
        let target = cell::<[u64; 2]>(targets + i * 16);
        let [value, provenance] = source;
        if provenance | target.get()[1] == 0 {
            continue;
        }
        if provenance == 0 || sys::read_word(from + i * 8) == value {
            target.set(source);
        } else {
            copy_word(to, from, length, from + i * 8);
        }
    }
}

#[inline(never)]
fn copy_any_provenances(to: u64, from: u64, length: u64) {
    if length < 8 {
        return;
    }
    let first = from & !7;
    let words = (from + length - 8 - first) / 8 + 1;
    // Most long copies are of plain data. No early exit, so that the loop is vectorised.
    let any_pointer =
        |start: u64| (0..words).fold(0, |any, i| any | cell::<u64>(start + i * 16).get()) != 0;
    let cells = |address: u64| provenance_range(address, 0).0 + 8;
    if !any_pointer(cells(first)) && !any_pointer(cells(to)) {
        return;
    }
    let copy = |i: u64| copy_word(to, from, length, first + i * 8);
    if to <= from {
        (0..words).for_each(copy);
    } else {
        (0..words).rev().for_each(copy);
    }
}

/// Moves the provenance of the pointer, if any, that starts in one aligned word of the source.
#[inline]
fn copy_word(to: u64, from: u64, length: u64, word: u64) {
    let distance = to.wrapping_sub(from);
    let [value, provenance] = pointer_cell(word).get();
    if provenance == 0 {
        if word >= from {
            set_provenance(word.wrapping_add(distance), 0, 0);
        }
        return;
    }
    // The pointer may start anywhere in its word, in a packed struct or a byte buffer.
    let mut starts = word.max(from)..(word + 8).min(from + length - 7);
    if let Some(start) = starts.find(|&start| sys::read_word(start) == value) {
        set_provenance(start.wrapping_add(distance), value, provenance);
    }
}
