//! Floating-point intrinsics and comparisons, in terms of the few operators that are traced.

use super::integers::least;
use super::marks;
use crate::ir::RealPredicate::*;
use crate::ir::{Builder, Kind, Opcode, Value};

pub fn expand(b: Builder, name: &str, call: Value) -> Option<Value> {
    let arguments = call.arguments();
    let x = *arguments.first().filter(|x| x.ty().kind() == Kind::Float)?;
    let (ty, y) = (x.ty(), arguments.get(1).copied().unwrap_or(x));
    let (sign, bits) = (least(b.int(ty.bits())), |value| b.bits(value, ty.bits()));
    Some(match name {
        "fabs" => b.reinterpret(b.and(bits(x), b.not(sign)), ty),
        "copysign" => b.reinterpret(b.or(b.and(bits(x), b.not(sign)), b.and(bits(y), sign)), ty),
        "fmuladd" => {
            let product = b.binary(Opcode::LLVMFMul, x, y);
            b.binary(Opcode::LLVMFAdd, product, arguments[2])
        }
        "minnum" | "maxnum" | "minimumnum" | "maximumnum" => {
            let is_least = name.starts_with("min");
            let better = b.compare_reals(if is_least { LLVMRealOLT } else { LLVMRealOGT }, y, x);
            b.select(b.or(better, b.compare_reals(LLVMRealUNE, x, x)), y, x)
        }
        "is.fpclass" if is_traced(x) => classify(b, bits(x), y.integer()?),
        "fptosi.sat" | "fptoui.sat" if is_traced(x) && call.ty().bits() < 128 => {
            saturate(b, x, call, name == "fptosi.sat")
        }
        _ => return None,
    })
}

/// Turns an intrinsic that rounds back into the library call that it stands for, which has a model.
pub fn call_library(b: Builder, call: Value) -> Option<Value> {
    const ROUNDING: &str = "floor ceil trunc round rint nearbyint lround lrint llround llrint";
    let name = call.intrinsic()?;
    ROUNDING.split(' ').find(|&rounding| rounding == name)?;
    let x = call.operand(0);
    let name = name + if x.ty().bits() == 32 { "f" } else { "" };
    // The program's own `floor` may be written with the intrinsic.
    let is_own = b
        .find_function(&name)
        .is_some_and(|function| !function.is_declaration());
    (is_traced(x) && !is_own).then(|| b.call_named(&name, call.ty(), &[x]))
}

fn is_traced(x: Value) -> bool {
    x.ty().kind() == Kind::Float && x.ty().is_traced()
}

/// Tests for the classes in the mask of `llvm.is.fpclass`.
fn classify(b: Builder, bits: Value, classes: i64) -> Value {
    let ty = bits.ty();
    let (normal, infinity, sign): (u64, u64, u64) = match ty.bits() {
        32 => (1 << 23, 0xff << 23, 1 << 31),
        _ => (1 << 52, 0x7ff << 52, 1 << 63),
    };
    let magnitude = b.and(bits, b.not(least(ty)));
    let within =
        |value, low: u64, high: u64| b.ult(b.sub(value, ty.constant(low)), ty.constant(high - low));
    let quiet = infinity + normal / 2;
    // Zero, subnormal, normal and infinite.
    let ranges = [
        (0, 1),
        (1, normal),
        (normal, infinity),
        (infinity, infinity + 1),
    ];
    (0..10usize)
        .filter(|class| classes >> class & 1 != 0)
        .fold(b.int(1).zero(), |any, class| {
            let holds = match class {
                0 => within(magnitude, infinity + 1, quiet),
                1 => within(magnitude, quiet, sign),
                2..6 => within(bits, sign + ranges[5 - class].0, sign + ranges[5 - class].1),
                _ => within(bits, ranges[class - 6].0, ranges[class - 6].1),
            };
            b.or(any, holds)
        })
}

/// A conversion to an integer that gives the nearest one that exists, and zero for NaN.
fn saturate(b: Builder, x: Value, call: Value, signed: bool) -> Value {
    let (from, to) = (x.ty(), call.ty());
    let above = 2f64.powi((to.bits() - u32::from(signed)) as i32);
    let (low, min, max) = if signed {
        (-above, least(to), b.not(least(to)))
    } else {
        (0.0, to.zero(), to.ones())
    };
    let too_low = b.compare_reals(LLVMRealOLT, x, from.real(low));
    let too_high = b.compare_reals(LLVMRealOGE, x, from.real(above));
    let unfit = b.or(b.or(too_low, too_high), b.compare_reals(LLVMRealUNE, x, x));
    let opcode = if signed {
        Opcode::LLVMFPToSI
    } else {
        Opcode::LLVMFPToUI
    };
    let converted = b.cast(opcode, b.select(unfit, from.zero(), x), to);
    b.select(too_low, min, b.select(too_high, max, converted))
}

/// Says before each conversion to an integer whether the number is in that type's range.
pub fn mark_conversion(b: Builder, conversion: Value) -> Option<Value> {
    let is_signed = match conversion.opcode()? {
        Opcode::LLVMFPToSI => true,
        Opcode::LLVMFPToUI => false,
        _ => return None,
    };
    let x = Some(conversion.operand(0)).filter(|&x| is_traced(x))?;
    let bits = conversion.ty().bits() - u32::from(is_signed);
    let above = 2f64.powi(bits as i32);
    let lowest = if is_signed { -above } else { 0.0 };
    // The fraction is dropped first. The second bound counts where the first rounds to it.
    let reaches = b.or(
        b.compare_reals(LLVMRealOLT, x.ty().real(lowest - 1.0), x),
        b.compare_reals(LLVMRealOLE, x.ty().real(lowest), x),
    );
    let fits = b.and(reaches, b.compare_reals(LLVMRealOLT, x, x.ty().real(above)));
    b.call_named(marks::CONVERTED, b.void(), &[fits]);
    None
}

/// Gives a conversion to an integer the result that x86 has for a number out of range, which is the
/// least integer of 32 or 64 bits. LLVM and the solver leave it open.
pub fn define_conversion(b: Builder, conversion: Value) -> Option<Value> {
    let width = match (conversion.opcode()?, conversion.ty().bits()) {
        (Opcode::LLVMFPToSI, 1..=32) | (Opcode::LLVMFPToUI, 1..32) => 32,
        (Opcode::LLVMFPToSI, 33..=64) | (Opcode::LLVMFPToUI, 32) => 64,
        _ => return None,
    };
    let x = Some(conversion.operand(0)).filter(|&x| is_traced(x))?;
    let limit = 2f64.powi(width as i32 - 1);
    let fits = b.and(
        b.compare_reals(LLVMRealOLE, x.ty().real(-limit), x),
        b.compare_reals(LLVMRealOLT, x, x.ty().real(limit)),
    );
    let converted = b.cast(
        Opcode::LLVMFPToSI,
        b.select(fits, x, x.ty().zero()),
        b.int(width),
    );
    let result = b.select(fits, converted, least(b.int(width)));
    Some(b.bits(result, conversion.ty().bits()))
}

/// Leaves only the ordered `==`, `<` and `<=`.
pub fn simplify_comparison(b: Builder, comparison: Value) -> Option<Value> {
    if !comparison.is(Opcode::LLVMFCmp) || !is_traced(comparison.operand(0)) {
        return None;
    }
    let (x, y) = (comparison.operand(0), comparison.operand(1));
    let equal = |x, y| b.compare_reals(LLVMRealOEQ, x, y);
    let less = |x, y| b.compare_reals(LLVMRealOLT, x, y);
    let at_most = |x, y| b.compare_reals(LLVMRealOLE, x, y);
    let differ = || b.or(less(x, y), less(y, x));
    let ordered = || b.and(equal(x, x), equal(y, y));
    Some(match comparison.real_predicate() {
        LLVMRealOEQ | LLVMRealOLT | LLVMRealOLE => return None,
        LLVMRealPredicateFalse => b.int(1).zero(),
        LLVMRealPredicateTrue => b.int(1).ones(),
        LLVMRealOGT => less(y, x),
        LLVMRealOGE => at_most(y, x),
        LLVMRealONE => differ(),
        LLVMRealORD => ordered(),
        LLVMRealUNO => b.not(ordered()),
        LLVMRealUEQ => b.not(differ()),
        LLVMRealUNE => b.not(equal(x, y)),
        LLVMRealUGT => b.not(at_most(x, y)),
        LLVMRealUGE => b.not(less(x, y)),
        LLVMRealULT => b.not(at_most(y, x)),
        LLVMRealULE => b.not(less(y, x)),
    })
}
