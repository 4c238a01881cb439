//! Uninitialised bits.
//!
//! A value that has any carries a label with the `UNDEFINED` bit, which indexes a table of masks
//! and inner labels. So one inline test covers both input and initialisation.

use core::cell::Cell;

use crate::abi::layout::UNDEFINED;
use crate::abi::{Op, evaluate, mask, mix};
use crate::cell::{Area, Lock, Static, Table};
use crate::fault;

const INDEX_SIZE: u64 = 1 << 12;
/// Past this many masks, further values count as initialised.
const LIMIT: u32 = 1 << 22;

const MASKS: Table<Cell<(u32, u128)>> = Table::new(Area::Masks);
/// Remembers recent entries, so that a loop does not fill the table.
const INDEX: Table<Cell<u32>> = Table::new(Area::MaskIndex);

static COUNT: Static<u32> = Static::new(1);

pub fn reset() {
    COUNT.set(1);
}

/// The label of a value's expression, and the mask of its uninitialised bits.
#[inline]
pub fn split(label: u32) -> (u32, u128) {
    match label {
        UNDEFINED => (0, u128::MAX),
        label if label & UNDEFINED != 0 => MASKS.at(label & !UNDEFINED).get(),
        label => (label, 0),
    }
}

#[inline]
pub fn join(label: u32, bits: u128, width: u32) -> u32 {
    match bits & mask(width) {
        0 => label,
        bits if bits == mask(width) && label == 0 => UNDEFINED,
        bits => intern(label, bits),
    }
}

fn intern(label: u32, bits: u128) -> u32 {
    let _lock = Lock::take();
    let recent =
        INDEX.at((mix(mix(label.into(), bits as u64), (bits >> 64) as u64) % INDEX_SIZE) as u32);
    if recent.get() >= COUNT.get() || MASKS.at(recent.get()).get() != (label, bits) {
        if COUNT.get() == LIMIT {
            return label;
        }
        recent.set(COUNT.increment());
        MASKS.at(recent.get()).set((label, bits));
    }
    UNDEFINED | recent.get()
}

/// The expression of a value that the program now depends on, which is an error if any bit is
/// uninitialised.
#[inline]
pub fn used(site: u64, label: u32) -> u32 {
    if label & UNDEFINED != 0 {
        fault::uninitialised(site);
    }
    split(label).0
}

/// The uninitialised bits of a result, from the values and uninitialised bits of its operands.
pub fn propagate(op: Op, from: u32, to: u32, (a, ua): (u128, u128), (b, ub): (u128, u128)) -> u128 {
    let (ua, ub) = (ua & mask(from), ub & mask(from));
    let either = ua | ub;
    let all_unless = |known: bool| if known { 0 } else { u128::MAX };
    // The outcome is known if it is the same for the least and the greatest that each can be.
    let ordered = |op: Op, bias: u128| {
        let (a, b) = (a ^ bias, b ^ bias);
        all_unless(evaluate(op, from, 1, a & !ua, b | ub) == evaluate(op, from, 1, a | ua, b & !ub))
    };
    match op {
        _ if either == 0 => 0,
        Op::And => (ua & ub) | (ua & b) | (ub & a),
        Op::Or => (ua & ub) | (ua & !b) | (ub & !a),
        Op::Xor | Op::ZExt | Op::Extract => either,
        Op::SExt => evaluate(op, from, to, ua, 0),
        Op::Shl | Op::LShr | Op::AShr if ub == 0 => evaluate(op, from, to, ua, b),
        // A carry reaches only as far as the extremes of the operands differ.
        Op::Add => either | ((a & !ua).wrapping_add(b & !ub) ^ (a | ua).wrapping_add(b | ub)),
        Op::Sub => either | ((a & !ua).wrapping_sub(b | ub) ^ (a | ua).wrapping_sub(b & !ub)),
        Op::Mul if (ua == 0 && a == 0) || (ub == 0 && b == 0) => 0,
        Op::Mul => {
            let shift = if ub == 0 {
                b.trailing_zeros()
            } else if ua == 0 {
                a.trailing_zeros()
            } else {
                0
            };
            (either | either.wrapping_neg()) << shift
        }
        Op::Eq | Op::Ne => all_unless((a ^ b) & !either != 0),
        Op::Ult | Op::Ule => ordered(op, 0),
        Op::Slt => ordered(Op::Ult, 1 << (from - 1)),
        Op::Sle => ordered(Op::Ule, 1 << (from - 1)),
        _ => u128::MAX,
    }
}
