//! The labels of values in memory, gathered from and spread over the shadows of their bytes.

use crate::abi::layout::UNDEFINED;
use crate::abi::{Op, POINTER_WIDTH, option};
use crate::explore::expr::Value;
use crate::explore::{pointers, trace};
use crate::{EXPLORING, compute, fault, shadow, sys, undefined};

/// The `bytes` bytes at an address, and their uninitialised bits. None may be unread input.
pub fn read(address: u64, bytes: u32) -> (Value, u128) {
    let bits = sys::read(address, bytes);
    let mut value: Option<Value> = None;
    let mut undefined = 0;
    let mut at = 0;
    while at < bytes {
        let (length, label, first) = stretch(address + u64::from(at), bytes - at);
        let (inner, mask) = undefined::split(label);
        undefined |= (mask >> (first * 8) & crate::abi::mask(length * 8)) << (at * 8);
        let mut piece = Value::constant(bits >> (at * 8), length * 8);
        if EXPLORING && inner != 0 {
            piece = current(inner, first, piece);
        }
        value = Some(value.map_or(piece, |low| piece.concat(low)));
        at += length;
    }
    (value.unwrap_or(Value::word(0)), undefined)
}

/// How many bytes from `address` are consecutive bytes of one label; the label; its first byte.
#[inline]
fn stretch(address: u64, most: u32) -> (u32, u32, u32) {
    let state = shadow::state(address);
    let (label, first) = match state {
        shadow::LABELLED => shadow::label(address),
        shadow::UNINITIALISED => (UNDEFINED, 0),
        _ => (0, 0),
    };
    let continues = |&i: &u32| {
        let address = address + u64::from(i);
        shadow::state(address) == state
            && (state != shadow::LABELLED || shadow::label(address) == (label, first + i))
    };
    let length = 1 + (1..most).take_while(continues).count() as u32;
    (length, label, first)
}

/// The bytes of `label` from `first` on, unless native code has since overwritten them.
#[inline]
fn current(label: u32, first: u32, in_memory: Value) -> Value {
    let Some(whole) = Value::of(label) else {
        return in_memory;
    };
    let whole = whole.unary(Op::ZExt, whole.width.next_multiple_of(8));
    if first * 8 + in_memory.width > whole.width {
        return in_memory;
    }
    let piece = whole.extract(first * 8, in_memory.width);
    if piece.bits == in_memory.bits {
        piece
    } else {
        in_memory
    }
}

/// Records what the program is about to store.
#[inline]
pub fn write(address: u64, bytes: u32, label: u32) {
    match label {
        0 => shadow::set_states(address, bytes.into(), shadow::PLAIN),
        UNDEFINED => shadow::set_states(address, bytes.into(), shadow::UNINITIALISED),
        label => shadow::set_label(address, bytes, label),
    }
}

/// Stores a value of whole bytes, with its label.
pub fn store(address: u64, value: Value) {
    let bytes = value.width / 8;
    for (at, byte) in (address..address + u64::from(bytes)).zip(value.bits.to_le_bytes()) {
        sys::write_byte(at, byte);
    }
    write(address, bytes, value.label);
}

/// Moves bytes with their shadows.
#[inline]
pub fn copy(to: u64, from: u64, length: u64) {
    shadow::copy(to, from, length);
    sys::copy(to, from, length);
}

/// Fills a range with concrete zeros.
pub fn clear(address: u64, length: u64) {
    sys::fill(address, 0, length);
    shadow::set_states(address, length, shadow::PLAIN);
}

/// The label of a scalar at an address that has been checked. `width` may carry `POINTER_WIDTH`.
#[unsafe(no_mangle)]
pub extern "C" fn __ucsan_label_at(address: u64, width: u32) -> u32 {
    let bits = width & !POINTER_WIDTH;
    let (value, undefined) = read(address, bits.div_ceil(8));
    if EXPLORING && value.label != 0 {
        trace::mark_read(value.label);
        if width & POINTER_WIDTH != 0
            && let Some(provenance) = pointers::input_provenance(value)
        {
            shadow::set_provenance(address, value.bits as u64, provenance);
        }
    }
    undefined::join(value.extract(0, bits).label, undefined, bits)
}

/// Records a scalar that is stored at an address that has been checked. Only a pointer needs `value`.
#[unsafe(no_mangle)]
pub extern "C" fn __ucsan_set_label(address: u64, width: u32, mut label: u32, value: u64) {
    if EXPLORING && width & POINTER_WIDTH != 0 {
        let (pointer, undefined) = compute::operand(label, value.into(), width);
        label = undefined::join(pointer.label, undefined, 64);
    }
    write(address, (width & !POINTER_WIDTH).div_ceil(8), label);
}

/// Declares checked memory concrete and initialised, or else wholly uninitialised.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_set_initialised(address: u64, length: u64, initialised: u32) {
    shadow::set_initialised(address, length, initialised != 0);
}

/// Checks bytes that leave the process. Padding is often uninitialised and is shorter than 16 bytes,
/// so a shorter stretch counts only if it is all that there is.
#[unsafe(no_mangle)]
pub extern "C" fn __ucsan_use_output(site: u64, address: u64, length: u64) {
    if !shadow::has_states() || !fault::reports(option::UNINITIALISED) {
        return;
    }
    let mut stretch = 0;
    for at in address..address + length {
        stretch = if shadow::is_initialised(at) {
            0
        } else {
            stretch + 1
        };
        if stretch == length.min(16) {
            fault::uninitialised(site);
        }
    }
}
