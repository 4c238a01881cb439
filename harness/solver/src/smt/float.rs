//! Floating-point operators in Z3's theory, over the bits of their operands.

use ucsan_runtime::abi::Op;
use z3::ast::{Ast, BV, Bool, Float, RoundingMode};
use z3::{Context, Sort};

use super::number::number;

/// An ordered comparison.
pub(super) fn compare(op: Op, a: &BV, b: &BV) -> Bool {
    let x = read(a);
    let y = read(b);
    match op {
        Op::FLt => x.lt(&y),
        Op::FLe => x.le(&y),
        _ => x.eq_fpa(&y),
    }
}

/// Any other floating-point operator. Those with one operand ignore `b`.
pub(super) fn apply(op: Op, a: &BV, b: &BV, to: u32) -> BV {
    let nearest = RoundingMode::round_nearest_ties_to_even();
    let result = match op {
        Op::FAdd => read(a).add_with_rounding_mode(read(b), &nearest),
        Op::FSub => read(a).sub_with_rounding_mode(read(b), &nearest),
        Op::FMul => read(a).mul_with_rounding_mode(read(b), &nearest),
        Op::FDiv => read(a).div_with_rounding_mode(read(b), &nearest),
        Op::FSqrt => read(a).sqrt_with_rounding_mode(&nearest),
        Op::FToF => read(a).to_fp_with_rounding_mode(&nearest, &sort(to)),
        Op::SToF => return from_integer(&a.sign_ext(1), to, &nearest).to_ieee_bv(),
        Op::UToF => return from_integer(&a.zero_ext(1), to, &nearest).to_ieee_bv(),
        _ => return to_integer(op, a, to),
    };
    // The theory has one NaN and the processor has many, so any quiet one is allowed here.
    let quiet = if to == 32 { 0x7fc << 20 } else { 0x7ff8 << 48 };
    let any_nan = BV::fresh_const("nan", to).bvor(number(to, quiet));
    result.is_nan().ite(&any_nan, &result.to_ieee_bv())
}

fn to_integer(op: Op, a: &BV, to: u32) -> BV {
    let truncate = RoundingMode::round_towards_zero();
    let x = read(a).to_fp_with_rounding_mode(&truncate, &sort(64));
    let (above, below, integer) = if op == Op::FToS {
        let limit = 2f64.powi(to as i32 - 1);
        let above = (-limit - 1.0).min((-limit).next_down()).max(-1e38);
        let integer = x.to_sbv_with_rounding_mode(&truncate, to + 1);
        (above, limit.min(1e38), integer)
    } else {
        let integer = x.unary_abs().to_ubv_with_rounding_mode(&truncate, to + 1);
        (-1.0, 2f64.powi(to as i32).min(3e38), integer)
    };
    let fits = Bool::and(&[x.gt(Float::from_f64(above)), x.lt(Float::from_f64(below))]);
    fits.ite(&integer.extract(to - 1, 0), &number(to, 0))
}

fn sort(width: u32) -> Sort {
    match width {
        32 => Sort::float32(),
        _ => Sort::double(),
    }
}

fn read(bits: &BV) -> Float {
    let context = Context::thread_local();
    let sort = sort(bits.get_size());
    // SAFETY: the arguments are live in this thread's context, `sort` is as wide as `bits`, and
    // the new term is wrapped as the floating-point number that it is.
    unsafe {
        let raw = context.get_z3_context();
        let term = z3_sys::Z3_mk_fpa_to_fp_bv(raw, bits.get_z3_ast(), sort.get_z3_sort());
        Float::wrap(&context, term.expect("floats are 32 or 64 bits wide"))
    }
}

fn from_integer(signed: &BV, to: u32, rounding: &RoundingMode) -> Float {
    let context = Context::thread_local();
    let sort = sort(to);
    // SAFETY: the arguments are live in this thread's context and have the sorts that the call
    // asks for, and the new term is wrapped as the floating-point number that it is.
    unsafe {
        let raw = context.get_z3_context();
        let rounding = rounding.get_z3_ast();
        let term =
            z3_sys::Z3_mk_fpa_to_fp_signed(raw, rounding, signed.get_z3_ast(), sort.get_z3_sort());
        Float::wrap(&context, term.expect("every integer converts"))
    }
}
