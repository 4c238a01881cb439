//! The operators of traced expressions, and what they compute.

numbered! {
    /// An operator over bit vectors of 1 to 128 bits. A truth value is one bit wide.
    ///
    /// Division by zero and over-long shifts mean what they mean in SMT-LIB. Floating-point
    /// operators work on the bits of 32- and 64-bit IEEE numbers and round to nearest even.
    pub enum Op: u8 {
        Const,
        /// One to sixteen consecutive input bytes, little-endian.
        Input,
        Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr,
        Eq, Ne, Ult, Ule, Slt, Sle,
        ZExt, SExt,
        /// The bits of the operand from a given bit upwards.
        Extract,
        /// The first operand is the high part.
        Concat,
        /// If the first operand, then the second, else the third.
        Ite,
        /// The entry of a list of expressions that the operand selects; zero past the end.
        Table,
        FAdd, FSub, FMul, FDiv,
        /// Ordered comparisons: false if either operand is NaN.
        FEq, FLt, FLe,
        FSqrt,
        /// Conversions to the result's width. A number that does not fit gives zero.
        FToS, FToU,
        SToF, UToF, FToF,
    }
}

impl Op {
    /// Whether the operator takes two operands of one width and gives a truth value.
    pub fn is_comparison(self) -> bool {
        use Op::*;
        matches!(self, Eq | Ne | Ult | Ule | Slt | Sle | FEq | FLt | FLe)
    }

    /// Whether the operator takes two operands of one width.
    pub fn is_binary(self) -> bool {
        use Op::*;
        self.is_comparison()
            || matches!(self, FAdd | FSub | FMul | FDiv)
            || (Add as u8..=AShr as u8).contains(&(self as u8))
    }

    /// Whether the operator takes one operand and is told its result's width.
    pub fn is_unary(self) -> bool {
        use Op::*;
        matches!(self, ZExt | SExt | FSqrt | FToS | FToU | SToF | UToF | FToF)
    }
}

/// The value whose low `width` bits are set.
#[inline]
pub const fn mask(width: u32) -> u128 {
    if width >= 128 {
        u128::MAX
    } else {
        (1 << width) - 1
    }
}

/// Reads the low `width` bits of `value` as a two's-complement number.
#[inline]
pub fn signed(value: u128, width: u32) -> i128 {
    let unused = 128 - width.clamp(1, 128);
    ((value << unused) as i128) >> unused
}

/// Applies a unary or binary operator to operands of `from` bits, for a result of `to` bits.
///
/// Unary operators ignore `b`; every other kind of operator gives zero.
#[inline]
pub fn evaluate(op: Op, from: u32, to: u32, a: u128, b: u128) -> u128 {
    let (sa, sb) = (|| signed(a, from), || signed(b, from));
    let result = match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(u128::MAX),
        Op::URem => a.checked_rem(b).unwrap_or(a),
        Op::SDiv if b == 0 => (if sa() < 0 { 1 } else { -1i128 }) as u128,
        Op::SDiv => sa().wrapping_div(sb()) as u128,
        Op::SRem if b == 0 => a,
        Op::SRem => sa().wrapping_rem(sb()) as u128,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl | Op::LShr if b >= u128::from(from) => 0,
        Op::Shl => a << b,
        Op::LShr => a >> b,
        Op::AShr => (sa() >> b.min(127)) as u128,
        Op::Eq => u128::from(a == b),
        Op::Ne => u128::from(a != b),
        Op::Ult => u128::from(a < b),
        Op::Ule => u128::from(a <= b),
        Op::Slt => u128::from(sa() < sb()),
        Op::Sle => u128::from(sa() <= sb()),
        Op::ZExt => a,
        Op::SExt => sa() as u128,
        _ => evaluate_float(op, from, to, a, b),
    };
    result & mask(to)
}

/// Works in double precision, which rounds these single-precision operations correctly too.
fn evaluate_float(op: Op, from: u32, to: u32, a: u128, b: u128) -> u128 {
    let read = |bits: u128| match from {
        32 => f64::from(f32::from_bits(bits as u32)),
        _ => f64::from_bits(bits as u64),
    };
    let write = |number: f64| match to {
        32 => u128::from((number as f32).to_bits()),
        _ => u128::from(number.to_bits()),
    };
    let (x, y) = (read(a), read(b));
    match op {
        Op::FAdd => write(x + y),
        Op::FSub => write(x - y),
        Op::FMul => write(x * y),
        Op::FDiv => write(x / y),
        Op::FSqrt => write(square_root(x)),
        Op::FEq => u128::from(x == y),
        Op::FLt => u128::from(x < y),
        Op::FLe => u128::from(x <= y),
        Op::FToF => write(x),
        Op::FToS if x.abs() < 1e38 && signed(x as i128 as u128, to) == x as i128 => {
            x as i128 as u128
        }
        Op::FToU if x > -1.0 && x < 3e38 && x as u128 <= mask(to) => x as u128,
        Op::SToF if to == 32 => u128::from((signed(a, from) as f32).to_bits()),
        Op::UToF if to == 32 => u128::from((a as f32).to_bits()),
        Op::SToF => write(signed(a, from) as f64),
        Op::UToF => write(a as f64),
        _ => 0,
    }
}

fn square_root(x: f64) -> f64 {
    use core::arch::x86_64::{_mm_cvtsd_f64, _mm_set_sd, _mm_sqrt_pd};
    // SAFETY: every x86-64 processor has SSE2. (`core` has no `f64::sqrt`.)
    unsafe { _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set_sd(x))) }
}
