//! Builds operations that come from a file or a trace, and so may be ill-typed.

use ucsan_runtime::abi::Op;

use super::{Expr, Graph};

impl Graph {
    /// Applies any operator but `Const` and `Input`, if that gives a result of `to` bits.
    #[inline]
    pub fn checked(&mut self, op: Op, to: u32, low_bit: u32, operands: &[Expr]) -> Option<Expr> {
        let width = |e| self.width(e);
        let from = width(*operands.first()?);
        let e = match (op, operands) {
            (Op::ZExt, &[a]) if from == to => a,
            (Op::Extract, &[a]) if low_bit.checked_add(to)? <= from => self.extract(a, low_bit, to),
            (Op::Concat, &[a, b]) if from + width(b) == to => self.concat(a, b),
            (Op::Ite, &[c, a, b]) if from == 1 && width(a) == width(b) => self.ite(c, a, b),
            (Op::Table, &[index, ref entries @ ..])
                if !entries.is_empty() && entries.iter().all(|&e| width(e) == to) =>
            {
                self.table(index, entries)
            }
            _ if !accepts(op, from, to) => return None,
            (_, &[a]) if op.is_unary() => self.unary(op, a, to),
            (_, &[a, b]) if op.is_binary() && from == width(b) => self.binary(op, a, b),
            _ => return None,
        };
        (self.width(e) == to).then_some(e)
    }
}

/// Whether `op` is defined from `from` bits to `to` bits.
fn accepts(op: Op, from: u32, to: u32) -> bool {
    use Op::*;
    let float = |width| width == 32 || width == 64;
    match op {
        ZExt | SExt => from <= to,
        FAdd | FSub | FMul | FDiv | FSqrt => float(from) && from == to,
        FEq | FLt | FLe | FToS | FToU => float(from),
        SToF | UToF => float(to),
        FToF => float(from) && float(to),
        _ => true,
    }
}
