//! Rewrites of arithmetic, logic and shifts. Constants are on the right, and move outwards in sums.

use smallvec::SmallVec;
use ucsan_runtime::abi::{Op, mask};

use super::{Expr, Graph};

/// The most terms of a sum that are searched for one that cancels.
const SUMMANDS: usize = 12;

impl Graph {
    /// Splits `e` into a sum of an expression and a constant.
    pub fn split_offset(&self, e: Expr) -> (Expr, u128) {
        self.with_constant(e, Op::Add).unwrap_or((e, 0))
    }

    pub(super) fn is_non_negative(&self, e: Expr) -> bool {
        self.is_narrow(e) && self.range(e).is_non_negative()
    }

    /// The bits that can be set in an expression of any width.
    fn may_be_set(&self, e: Expr) -> u128 {
        if self.is_narrow(e) {
            return self.range(e).may.into();
        }
        mask(self.width(e))
    }

    pub(super) fn rewrite_arithmetic(&mut self, op: Op, a: Expr, b: Expr) -> Option<Expr> {
        let width = self.width(a);
        let k = self.as_constant(b);
        let non_negative = self.is_non_negative(a) && self.is_non_negative(b);
        Some(match (op, k) {
            (Op::Add | Op::Sub, Some(0)) | (Op::Mul | Op::UDiv | Op::SDiv, Some(1)) => a,
            (Op::Sub, Some(k)) => self.apply(Op::Add, a, k.wrapping_neg()),
            (Op::Add, Some(k)) => match self.operands_if(a, Op::Sub) {
                Some((from, x)) if self.is_constant(from) => {
                    let from = self.binary(Op::Add, from, b);
                    self.binary(Op::Sub, from, x)
                }
                _ => {
                    let (x, offset) = self.with_constant(a, Op::Add)?;
                    self.apply(Op::Add, x, offset.wrapping_add(k))
                }
            },
            (Op::Add | Op::Sub, None) => return self.rewrite_sum(op, a, b),
            (Op::Mul, Some(0)) => self.constant(width, 0),
            (Op::Mul, Some(k)) if k.is_power_of_two() => self.apply(Op::Shl, a, k.ilog2().into()),
            (Op::Mul, Some(k)) => match self.with_constant(a, Op::Mul) {
                Some((x, factor)) => self.apply(Op::Mul, x, factor.wrapping_mul(k)),
                None => return self.distribute_over_offset(op, a, b),
            },
            (Op::UDiv, Some(k)) if k.is_power_of_two() => self.apply(Op::LShr, a, k.ilog2().into()),
            (Op::URem, Some(k)) if k.is_power_of_two() => self.apply(Op::And, a, k - 1),
            (Op::SDiv, Some(1..)) if non_negative => self.binary(Op::UDiv, a, b),
            (Op::SRem, _) if non_negative => self.binary(Op::URem, a, b),
            _ => return None,
        })
    }

    /// `(x + c) * k` becomes `x * k + c * k`, and likewise for a shift to the left.
    fn distribute_over_offset(&mut self, op: Op, a: Expr, k: Expr) -> Option<Expr> {
        let (x, offset) = self.operands_if(a, Op::Add)?;
        self.as_constant(offset)?;
        let x = self.binary(op, x, k);
        let offset = self.binary(op, offset, k);
        Some(self.binary(Op::Add, x, offset))
    }

    fn rewrite_sum(&mut self, op: Op, a: Expr, b: Expr) -> Option<Expr> {
        let (x, first) = self.split_offset(a);
        let (y, second) = self.split_offset(b);
        if (x, y) != (a, b) {
            let offset = match op {
                Op::Sub => first.wrapping_sub(second),
                _ => first.wrapping_add(second),
            };
            let sum = self.binary(op, x, y);
            return Some(self.apply(Op::Add, sum, offset));
        }
        if op == Op::Add && self.are_disjoint(a, b) {
            return Some(self.binary(Op::Or, a, b));
        }
        let (plus, minus) = self.cancel(a, b, op == Op::Sub)?;
        Some(self.binary(Op::Sub, plus, minus))
    }

    /// If some term of `a + b`, or of `a - b`, cancels: a difference that equals it.
    pub(super) fn cancel(&mut self, a: Expr, b: Expr, subtract: bool) -> Option<(Expr, Expr)> {
        let mut terms =
            SmallVec::<[(Expr, bool); SUMMANDS]>::from_slice(&[(a, false), (b, subtract)]);
        let mut cancelled = false;
        for _ in 0..SUMMANDS {
            let opposite = |&(e, negative): &(Expr, bool)| {
                let position = terms.iter().position(|&term| term == (e, !negative));
                position.map(|position| (position, (e, negative)))
            };
            if let Some((position, term)) = terms.iter().find_map(opposite) {
                terms.remove(position);
                terms.remove(terms.iter().position(|&other| other == term)?);
                cancelled = true;
                continue;
            }
            if cancelled {
                break;
            }
            // The newest sum is opened first, since the older ones may be inside it.
            let is_sum = |&i: &usize| matches!(self.node(terms[i].0).op, Op::Add | Op::Sub);
            let newest = (0..terms.len()).filter(is_sum).max_by_key(|&i| terms[i].0);
            let Some(i) = newest else { break };
            let node = self.node(terms[i].0);
            let negative = terms[i].1;
            terms[i].0 = node.args[0];
            terms.push((node.args[1], negative != (node.op == Op::Sub)));
        }
        cancelled.then(|| {
            let mut sides = [self.constant(self.width(a), 0); 2];
            for (e, negative) in terms {
                let side = &mut sides[usize::from(negative)];
                *side = self.binary(Op::Add, *side, e);
            }
            (sides[0], sides[1])
        })
    }

    pub(super) fn rewrite_bitwise(&mut self, op: Op, a: Expr, b: Expr) -> Option<Expr> {
        let width = self.width(a);
        if a == b {
            return Some(match op {
                Op::Xor => self.constant(width, 0),
                _ => a,
            });
        }
        let Some(k) = self.as_constant(b) else {
            if op == Op::Xor && self.are_disjoint(a, b) {
                return Some(self.binary(Op::Or, a, b));
            }
            let (x, _) = self.operands_if(a, Op::ZExt)?;
            let (y, _) = self.operands_if(b, Op::ZExt)?;
            return (self.width(x) == self.width(y)).then(|| {
                let narrow = self.binary(op, x, y);
                self.unary(Op::ZExt, narrow, width)
            });
        };
        let may = |e| self.may_be_set(e);
        let inner = self.node(a);
        let [x, y, _] = inner.args;
        Some(match (op, inner.op) {
            (Op::Or | Op::Xor, _) if k == 0 => a,
            (Op::And, _) if may(a) & !k == 0 => a,
            (Op::And, _) if k == 0 => b,
            _ if inner.op == op && self.is_constant(y) => {
                let both = self.binary(op, y, b);
                self.binary(op, x, both)
            }
            (Op::And, Op::Or | Op::Xor) if may(y) & k == 0 => self.binary(op, x, b),
            (Op::And, Op::Or | Op::Xor) if may(x) & k == 0 => self.binary(op, y, b),
            (Op::Or | Op::Xor, _) if may(a) & k == 0 => self.binary(Op::Add, a, b),
            (Op::Xor, Op::ZExt) if k == 1 && self.width(x) == 1 => {
                let opposite = self.not(x);
                self.unary(Op::ZExt, opposite, width)
            }
            (Op::Xor, Op::Eq) => self.binary(Op::Ne, x, y),
            (Op::Xor, Op::Ne) => self.binary(Op::Eq, x, y),
            (Op::Xor, Op::Ult) => self.binary(Op::Ule, y, x),
            (Op::Xor, Op::Ule) => self.binary(Op::Ult, y, x),
            (Op::Xor, Op::Slt) => self.binary(Op::Sle, y, x),
            (Op::Xor, Op::Sle) => self.binary(Op::Slt, y, x),
            _ => return None,
        })
    }

    pub(super) fn rewrite_shift(&mut self, op: Op, a: Expr, b: Expr) -> Option<Expr> {
        if op == Op::AShr && self.is_non_negative(a) {
            return Some(self.binary(Op::LShr, a, b));
        }
        let width = self.width(a);
        let by = self.as_constant(b)?;
        if by == 0 {
            return Some(a);
        }
        if by >= width.into() {
            return (op != Op::AShr).then(|| self.constant(width, 0));
        }
        if let Some((x, first)) = self.with_constant(a, op) {
            return Some(self.apply(op, x, first.saturating_add(by).min(width.into())));
        }
        if op == Op::Shl {
            return self.distribute_over_offset(op, a, b);
        }
        if op == Op::AShr || !self.is_narrow(a) {
            return None;
        }
        // A bit reader's buffer then holds only the bytes that it has not yet used up.
        if let Some((x, y)) = self.operands_if(a, Op::Or) {
            return self.are_disjoint(x, y).then(|| {
                let x = self.binary(op, x, b);
                let y = self.binary(op, y, b);
                self.binary(Op::Or, x, y)
            });
        }
        let (x, left) = self.with_constant(a, Op::Shl)?;
        let loses_nothing = left < 64 && u128::from(self.range(x).may) << left <= mask(width);
        loses_nothing.then(|| match left.checked_sub(by) {
            Some(rest) => self.apply(Op::Shl, x, rest),
            None => self.apply(Op::LShr, x, by - left),
        })
    }
}
