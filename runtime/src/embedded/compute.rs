//! The hooks for instructions that only compute: each returns the label of a result.

use crate::abi::{Loss, Op, POINTER_WIDTH, mask, unpack_operation};
use crate::explore::expr::Value;
use crate::explore::{control, pointers, run, trace};
use crate::{EXPLORING, undefined};

/// An operand's expression and its uninitialised bits. `width` may carry `POINTER_WIDTH`.
#[inline]
pub fn operand(label: u32, bits: u128, width: u32) -> (Value, u128) {
    let (label, undefined) = undefined::split(label);
    let value = if !EXPLORING {
        Value::constant(bits, width & !POINTER_WIDTH)
    } else if width & POINTER_WIDTH != 0 {
        Value::address(label, bits as u64)
    } else {
        Value::new(label, bits, width)
    };
    (value, undefined)
}

#[inline]
fn operation(word: u32, (la, a): (u32, u128), (lb, b): (u32, u128), result: u128) -> u32 {
    let (op, from, to) = unpack_operation(word);
    let ((x, ua), (y, ub)) = (operand(la, a, from), operand(lb, b, from));
    let mut label = 0;
    if EXPLORING && x.label | y.label != 0 {
        let value = match op {
            Op::Extract => x.extract(0, to),
            op if op.is_unary() => x.unary(op, to),
            op => pointers::binary(op, x, y),
        };
        if value.bits == result {
            label = value.label;
        } else {
            trace::lose(run::current_site(), Loss::Mismatch);
        }
    }
    if ua | ub == 0 {
        return label;
    }
    if EXPLORING {
        let site = run::current_site();
        control::uncover(site, op, ua, y);
        if matches!(op, Op::And | Op::Or) {
            control::uncover(site, op, ub, x);
        }
    }
    let undefined = undefined::propagate(op, x.width, to, (a, ua), (b, ub));
    undefined::join(label, undefined, to)
}

#[unsafe(no_mangle)]
extern "C" fn __ucsan_operation(word: u32, la: u32, a: u64, lb: u32, b: u64, result: u64) -> u32 {
    operation(word, (la, a.into()), (lb, b.into()), result.into())
}

#[unsafe(no_mangle)]
extern "C" fn __ucsan_operation_wide(
    word: u32,
    la: u32,
    a: u128,
    lb: u32,
    b: u128,
    result: u128,
) -> u32 {
    operation(word, (la, a), (lb, b), result)
}

#[unsafe(no_mangle)]
extern "C" fn __ucsan_select(width: u32, lc: u32, c: u64, la: u32, a: u64, lb: u32, b: u64) -> u32 {
    __ucsan_select_wide(width, lc, c.into(), la, a.into(), lb, b.into())
}

#[unsafe(no_mangle)]
extern "C" fn __ucsan_select_wide(
    width: u32,
    lc: u32,
    c: u128,
    la: u32,
    a: u128,
    lb: u32,
    b: u128,
) -> u32 {
    let (condition, uc) = operand(lc, c, 1);
    let (x, ua) = operand(la, a, width);
    let (y, ub) = operand(lb, b, width);
    let undefined = match (uc, c) {
        (0, 0) => ub,
        (0, _) => ua,
        _ => ua | ub | (a ^ b),
    };
    let mut label = 0;
    if EXPLORING {
        label = condition.ite(x, y).label;
    }
    undefined::join(label, undefined, x.width)
}

/// The label of `base + index * scale`, where `base` is a pointer and `index` has `width` bits.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_index(
    lb: u32,
    base: u64,
    li: u32,
    index: u64,
    width: u32,
    scale: u64,
) -> u32 {
    let (base, ub) = operand(lb, base.into(), 64 | POINTER_WIDTH);
    let (index, ui) = operand(li, index.into(), width);
    let mut label = 0;
    if EXPLORING {
        let step = index.unary(Op::SExt, 64).with(Op::Mul, scale);
        label = pointers::index(base, step).label;
    }
    let is_defined = ub | (ui & mask(width)) == 0;
    undefined::join(label, if is_defined { 0 } else { u128::MAX }, 64)
}

/// Drops a value's uninitialised bits, as `freeze` does.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_freeze(label: u32) -> u32 {
    undefined::split(label).0
}

/// An operand of an instruction that runs natively.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_unmodelled(site: u64, label: u32) {
    if EXPLORING && undefined::split(label).0 != 0 {
        trace::lose(site, Loss::Instruction);
    }
}
