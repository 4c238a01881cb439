//! One operator at a time, as a Z3 term.

use ucsan_runtime::abi::{Op, mask};
use z3::ast::{BV, Bool};

use super::float;
use super::number::number;

/// One-bit values are Booleans where possible, which Z3 handles better.
#[derive(Clone)]
pub(crate) enum Term {
    Truth(Bool),
    Bits(BV),
}

impl Term {
    pub fn truth(&self) -> Bool {
        match self {
            Self::Truth(truth) => truth.clone(),
            Self::Bits(bits) => bits.eq(number(1, 1)),
        }
    }

    pub fn bits(&self) -> BV {
        match self {
            Self::Truth(truth) => truth.ite(&number(1, 1), &number(1, 0)),
            Self::Bits(bits) => bits.clone(),
        }
    }
}

/// Applies any operator but `Const` and `Input`. Only `Extract` reads `low_bit`.
pub(crate) fn apply(op: Op, width: u32, low_bit: u32, operands: &[&Term]) -> Term {
    use Term::{Bits, Truth};
    match (op, operands) {
        (Op::And, [a, b]) if width == 1 => Truth(Bool::and(&[a.truth(), b.truth()])),
        (Op::Or, [a, b]) if width == 1 => Truth(Bool::or(&[a.truth(), b.truth()])),
        (Op::Xor, [a, b]) if width == 1 => Truth(a.truth().xor(b.truth())),
        (Op::Ite, [c, a, b]) if width == 1 => Truth(c.truth().ite(&a.truth(), &b.truth())),
        (Op::Ite, [c, a, b]) => Bits(c.truth().ite(&a.bits(), &b.bits())),
        (Op::Table, [index, entries @ ..]) => Bits(table(&index.bits(), entries, width)),
        (Op::Extract, [a]) => Bits(a.bits().extract(low_bit + width - 1, low_bit)),
        (_, [a, b]) if op.is_comparison() => Truth(compare(op, &a.bits(), &b.bits())),
        _ => {
            let last = operands[operands.len() - 1];
            Bits(arithmetic(op, &operands[0].bits(), &last.bits(), width))
        }
    }
}

fn compare(op: Op, a: &BV, b: &BV) -> Bool {
    match op {
        Op::Eq => a.eq(b),
        Op::Ne => a.eq(b).not(),
        Op::Ult => a.bvult(b),
        Op::Ule => a.bvule(b),
        Op::Slt => a.bvslt(b),
        Op::Sle => a.bvsle(b),
        _ => float::compare(op, a, b),
    }
}

fn arithmetic(op: Op, a: &BV, b: &BV, width: u32) -> BV {
    match op {
        Op::Add => a.bvadd(b),
        Op::Sub => a.bvsub(b),
        Op::Mul => a.bvmul(b),
        Op::UDiv => a.bvudiv(b),
        Op::SDiv => a.bvsdiv(b),
        Op::URem => a.bvurem(b),
        Op::SRem => a.bvsrem(b),
        Op::And => a.bvand(b),
        Op::Or => a.bvor(b),
        Op::Xor => a.bvxor(b),
        Op::Shl => a.bvshl(b),
        Op::LShr => a.bvlshr(b),
        Op::AShr => a.bvashr(b),
        Op::Concat => a.concat(b),
        Op::ZExt => a.zero_ext(width - a.get_size()),
        Op::SExt => a.sign_ext(width - a.get_size()),
        _ => float::apply(op, a, b, width),
    }
}

/// A tree of choices on the index's bits, lowest first, in which equal neighbours merge.
fn table(index: &BV, entries: &[&Term], width: u32) -> BV {
    let zero = number(width, 0);
    let index_width = index.get_size();
    let last = mask(index_width).min(entries.len() as u128 - 1);
    let mut level: Vec<BV> = entries[..=last as usize].iter().map(|e| e.bits()).collect();
    for bit in 0..128 - last.leading_zeros() {
        let set = index.extract(bit, bit).eq(number(1, 1));
        let choose = |pair: &[BV]| match pair {
            [even, odd] if even != odd => set.ite(odd, even),
            _ => pair[0].clone(),
        };
        level = level.chunks(2).map(choose).collect();
    }
    index.bvule(number(index_width, last)).ite(&level[0], &zero)
}
