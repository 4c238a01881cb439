//! LLVM's integer intrinsics as plain operations, without branches.

use crate::ir::Opcode::{LLVMSDiv, LLVMUDiv, LLVMURem};
use crate::ir::{Builder, Kind, Type, Value};

pub fn expand(b: Builder, name: &str, call: Value) -> Option<Value> {
    let arguments = call.arguments();
    let x = *arguments
        .first()
        .filter(|x| x.ty().kind() == Kind::Integer && x.ty().has_label())?;
    let (ty, y) = (x.ty(), arguments.get(1).copied().unwrap_or(x));
    Some(match name {
        "bswap" => reverse(b, x, 8),
        "bitreverse" => reverse(b, x, 1),
        "ctpop" => count_ones(b, x),
        "ctlz" => {
            let smear = |x, shift: u32| b.or(x, b.lshr(x, ty.constant(shift)));
            count_ones(b, b.not(doublings(ty).fold(x, smear)))
        }
        "cttz" => count_ones(b, b.and(b.not(x), b.sub(x, ty.constant(1u32)))),
        "fshl" | "fshr" => funnel(b, name == "fshl", x, y, arguments[2]),
        "smin" | "smax" | "umin" | "umax" => extreme(b, name, x, y),
        "abs" => b.select(b.is_negative(x), b.sub(ty.zero(), x), x),
        "scmp" | "ucmp" => {
            let bit = |x, y| b.resize(less(b, name, x, y), call.ty(), false);
            b.sub(bit(y, x), bit(x, y))
        }
        "sadd.sat" | "ssub.sat" | "uadd.sat" | "usub.sat" => {
            let (result, overflows) = checked(b, &name[..4], x, y);
            let limit = match &name[..4] {
                "uadd" => ty.ones(),
                "usub" => ty.zero(),
                _ => b.select(b.is_negative(x), least(ty), b.not(least(ty))),
            };
            b.select(overflows, limit, result)
        }
        _ => {
            let (result, overflows) = checked(b, name.strip_suffix(".with.overflow")?, x, y);
            b.insert(b.insert(call.ty().zero(), 0, result), 1, overflows)
        }
    })
}

/// The most negative number.
pub fn least(ty: Type) -> Value {
    ty.constant(1u128 << (ty.bits() - 1))
}

/// Compares as the operation `name` does: with sign if that begins with `s`.
fn less(b: Builder, name: &str, x: Value, y: Value) -> Value {
    if name.starts_with('s') {
        b.slt(x, y)
    } else {
        b.ult(x, y)
    }
}

/// The powers of two below a type's width.
fn doublings(ty: Type) -> impl Iterator<Item = u32> {
    (0..ty.bits().next_power_of_two().ilog2()).map(|power| 1 << power)
}

pub fn extreme(b: Builder, name: &str, x: Value, y: Value) -> Value {
    let less = less(b, name, x, y);
    if name.ends_with("min") {
        b.select(less, x, y)
    } else {
        b.select(less, y, x)
    }
}

/// Reverses the order of the groups of `group` bits.
fn reverse(b: Builder, x: Value, group: u32) -> Value {
    let ty = x.ty();
    (0..ty.bits())
        .step_by(group as usize)
        .fold(ty.zero(), |result, at| {
            let piece = b.bits(b.bits(b.lshr(x, ty.constant(at)), group), ty.bits());
            b.or(result, b.shl(piece, ty.constant(ty.bits() - group - at)))
        })
}

/// Adds neighbouring groups of bits, of twice the width each time.
fn count_ones(b: Builder, x: Value) -> Value {
    let ty = x.ty();
    doublings(ty).fold(x, |x, group| {
        let alternate = ty.constant(u128::MAX / ((1 << group) + 1));
        let even = b.and(x, alternate);
        b.add(even, b.and(b.lshr(x, ty.constant(group)), alternate))
    })
}

fn funnel(b: Builder, left: bool, high: Value, low: Value, count: Value) -> Value {
    let (ty, bits) = (high.ty(), high.ty().bits());
    if bits == 1 {
        return if left { high } else { low };
    }
    let (one, last) = (ty.constant(1u32), ty.constant(bits - 1));
    let count = if bits.is_power_of_two() {
        b.and(count, last)
    } else {
        b.binary(LLVMURem, count, ty.constant(bits))
    };
    // The other half moves in two steps, since a shift by the whole width is undefined.
    let rest = b.sub(last, count);
    if left {
        b.or(b.shl(high, count), b.lshr(b.lshr(low, one), rest))
    } else {
        b.or(b.shl(b.shl(high, one), rest), b.lshr(low, count))
    }
}

/// The wrapped result of an operation such as `sadd`, and whether it overflowed.
fn checked(b: Builder, operation: &str, x: Value, y: Value) -> (Value, Value) {
    let (ty, signed) = (x.ty(), operation.starts_with('s'));
    let result = match &operation[1..] {
        "add" => b.add(x, y),
        "sub" => b.sub(x, y),
        _ => b.mul(x, y),
    };
    let overflows = match operation {
        "uadd" => b.ult(result, x),
        "usub" => b.ult(x, y),
        "sadd" => b.is_negative(b.and(b.xor(result, x), b.xor(result, y))),
        "ssub" => b.is_negative(b.and(b.xor(x, y), b.xor(result, x))),
        _ if ty.bits() <= 64 => {
            let wide = |value| b.resize(value, b.int(ty.bits() * 2), signed);
            b.ne(b.mul(wide(x), wide(y)), wide(result))
        }
        // No label is wide enough for the whole product, so divide it again.
        _ => {
            let minus_one = if signed {
                b.eq(x, ty.ones())
            } else {
                b.int(1).zero()
            };
            let special = b.or(b.is_clear(x), minus_one);
            let divisor = b.select(special, ty.constant(1u32), x);
            let quotient = b.binary(if signed { LLVMSDiv } else { LLVMUDiv }, result, divisor);
            let negates_least = b.and(minus_one, b.eq(y, least(ty)));
            b.select(special, negates_least, b.ne(quotient, y))
        }
    };
    (result, overflows)
}
