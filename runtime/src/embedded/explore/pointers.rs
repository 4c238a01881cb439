//! Finding the input pointer in an address, and taking it out.
//!
//! Where an input object lies makes no difference to offsets within it. Leaving the pointer out of
//! them keeps bounds checks and `p < p + n` independent of it, so the solver never moves it for those.

use core::cell::Cell;

use super::expr::Value;
use super::{pointees, run, trace};
use crate::abi::layout::NULL_LIMIT;
use crate::abi::{ExprRecord, Op};
use crate::cell::{Area, Table};

#[derive(Clone, Copy, Default)]
struct Link {
    /// The label of the input that it is derived from, [`NONE`], or 0 until that is asked.
    base: u32,
    /// The label that it has with that input made constant, [`NONE`] if it has none, or 0 until asked.
    grounded: u32,
}

const NONE: u32 = u32::MAX;
const LINKS: Table<Cell<Link>> = Table::new(Area::Links);

#[inline]
pub fn forget(label: u32) {
    LINKS.at(label).set(Link::default());
}

pub fn is_pointer(input: Value) -> bool {
    trace::node(input.label).flags & ExprRecord::POINTER != 0
}

/// The input that an address is derived from: a pointer, or failing that an integer that may be one.
pub fn base(value: Value) -> Option<Value> {
    if value.label == 0 {
        return None;
    }
    let link = LINKS.at(value.label);
    if link.get().base == 0 {
        link.set(Link {
            base: find_base(value).map_or(NONE, |base| base.label),
            grounded: 0,
        });
    }
    (link.get().base != NONE).then(|| Value::at(link.get().base))
}

fn pointer_base(value: Value) -> Option<Value> {
    base(value).filter(|&base| is_pointer(base))
}

fn find_base(value: Value) -> Option<Value> {
    match value.parts() {
        Some((Op::Add | Op::Or | Op::Xor, a, b)) => {
            pointer_base(a).or(pointer_base(b)).or(base(a)).or(base(b))
        }
        Some((Op::Sub, a, b)) if pointer_base(b).is_none() => base(a),
        // A mask that keeps only a few bits leaves a number.
        Some((Op::And, a, b)) if b.label != 0 || b.bits >> 40 != 0 => base(a),
        Some(_) => None,
        None if matches!(trace::op(value.label), Op::ZExt | Op::SExt) => {
            Some(Value::at(trace::node(value.label).operands[0]))
                .filter(|inner| inner.width >= 32 && inner.as_input().is_some())
        }
        None => value.as_input().map(|_| value),
    }
}

/// The value with its [`base`] made constant.
pub fn grounded(value: Value) -> Value {
    let Some(input) = base(value) else {
        return value;
    };
    let link = LINKS.at(value.label);
    if link.get().grounded == 0 {
        let ground = |part: Value| {
            if base(part).is_some_and(|base| base.label == input.label) {
                grounded(part)
            } else {
                part
            }
        };
        let label = value
            .parts()
            .map_or(0, |(op, a, b)| ground(a).binary(op, ground(b)).label);
        link.set(Link {
            grounded: if label == 0 { NONE } else { label },
            ..link.get()
        });
    }
    let label = link.get().grounded;
    Value {
        label: if label == NONE { 0 } else { label },
        ..value
    }
}

/// The address `offset` bytes from a pointer. An offset from null must not pass for an input
/// pointer, so it is wrapped in an extraction of all its bits.
#[inline]
pub fn index(pointer: Value, offset: Value) -> Value {
    let address = pointer.binary(Op::Add, offset);
    if pointer.label != 0 || pointer.get() >= NULL_LIMIT || address.label == 0 {
        return address;
    }
    Value::make(Op::Extract, 64, [address.label, 0, 0], address.bits)
}

/// Whether an address is an input-dependent offset from null.
pub fn is_from_null(address: Value) -> bool {
    let label = address.split().0.label;
    label != 0
        && trace::op(label) == Op::Extract
        && Value::at(trace::node(label).operands[0]).width == 64
}

/// Whether an address is a shifted number, such as that of a page, for which no object can be made.
pub fn is_shifted(address: Value) -> bool {
    matches!(address.split().0.parts(), Some((Op::Shl | Op::Mul, _, _)))
}

/// Whether an address depends on the low bits of its pointer, as after aligning it.
fn is_masked(address: Value, effort: u32) -> bool {
    if effort == 0 || pointer_base(address).is_none() {
        return false;
    }
    match address.parts() {
        Some((Op::Add | Op::Sub, a, b)) => is_masked(a, effort - 1) || is_masked(b, effort - 1),
        parts => parts.is_some(),
    }
}

/// Applies an operator, leaving out an input pointer that both operands are derived from.
#[inline]
pub fn binary(op: Op, x: Value, y: Value) -> Value {
    if x.width == 64
        && (op == Op::Sub || op.is_comparison())
        && let (Some(a), Some(b)) = (pointer_base(x), pointer_base(y))
        && a.as_input() == b.as_input()
        && !is_masked(x, 4)
        && !is_masked(y, 4)
    {
        // An order may differ near null, where a sum wraps, so the pointer should have its object by now.
        if !matches!(op, Op::Sub | Op::Eq | Op::Ne) {
            pointees::prefer_object(run::current_site(), a);
        }
        return grounded(x).binary(op, grounded(y));
    }
    x.binary(op, y)
}

/// Notes that a value is used as a pointer. If it is input, returns its provenance, which is 0
/// unless it points straight into an object of the seed.
#[inline]
pub fn input_provenance(value: Value) -> Option<u64> {
    value.as_input()?;
    trace::flag(value.label, ExprRecord::POINTER);
    Some(pointees::direct(value))
}
