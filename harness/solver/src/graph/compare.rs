//! Rewrites of comparisons and choices.

use ucsan_runtime::abi::{Op, mask, signed};

use super::{Expr, Graph, Node};

impl Graph {
    /// The `Eq`, `Ult` or `Slt` that is false just when `node` is true, if it has been built.
    pub fn opposite(&self, node: Node) -> Option<Expr> {
        let [a, b, _] = node.args;
        let (op, operands) = match node.op {
            Op::Ne => (Op::Eq, [a, b]),
            Op::Ule => (Op::Ult, [b, a]),
            Op::Sle => (Op::Slt, [b, a]),
            _ => return None,
        };
        self.results.get(&Node::new(op, 1, operands, 0)).copied()
    }

    pub(super) fn rewrite_comparison(&mut self, op: Op, a: Expr, b: Expr) -> Option<Expr> {
        use Op::*;
        if a == b {
            return Some(self.constant(1, matches!(op, Eq | Ule | Sle).into()));
        }
        if let Some(narrower) = self.compare_unextended(op, a, b) {
            return Some(narrower);
        }
        if !matches!(op, Eq | Ne) {
            return None;
        }
        match self.as_constant(b) {
            Some(k) if self.width(a) == 1 => Some(self.apply(Xor, a, k ^ u128::from(op == Eq))),
            Some(0) if matches!(self.node(a).op, Sub | Xor) => {
                let [x, y, _] = self.node(a).args;
                Some(self.binary(op, x, y))
            }
            Some(k) => {
                let (x, offset) = self.with_constant(a, Add)?;
                Some(self.apply(op, x, k.wrapping_sub(offset)))
            }
            None => {
                let (a, b) = self.cancel(a, b, true)?;
                Some(self.binary(op, a, b))
            }
        }
    }

    /// Compares extended numbers in the width that they had before.
    fn compare_unextended(&mut self, op: Op, a: Expr, b: Expr) -> Option<Expr> {
        let model = self.node(if self.is_constant(a) { b } else { a });
        let kind = Some(model.op).filter(|op| matches!(op, Op::ZExt | Op::SExt))?;
        let (from, to) = (self.width(model.args[0]), model.width());
        let mut unextended = |e| match self.as_constant(e) {
            Some(k) if kind == Op::ZExt => (k <= mask(from)).then(|| self.constant(from, k)),
            Some(k) => (signed(k, from) == signed(k, to)).then(|| self.constant(from, k)),
            None => {
                let (x, _) = self.operands_if(e, kind)?;
                (self.width(x) == from).then_some(x)
            }
        };
        let (a, b) = (unextended(a)?, unextended(b)?);
        let op = match (kind, op) {
            _ if from == to => op,
            (Op::ZExt, Op::Slt) => Op::Ult,
            (Op::ZExt, Op::Sle) => Op::Ule,
            _ => op,
        };
        Some(self.binary(op, a, b))
    }

    pub(super) fn rewrite_ite(&mut self, c: Expr, a: Expr, b: Expr) -> Option<Expr> {
        if let Some(truth) = self.as_constant(c) {
            return Some(if truth == 1 { a } else { b });
        }
        let (width, then, otherwise) = (self.width(a), self.node(a), self.node(b));
        Some(match (self.as_constant(a), self.as_constant(b)) {
            _ if a == b => a,
            (Some(1), Some(0)) => self.unary(Op::ZExt, c, width),
            (Some(1), _) if width == 1 => self.binary(Op::Or, c, b),
            (_, Some(0)) if width == 1 => self.binary(Op::And, c, a),
            (Some(0), Some(1)) => {
                let opposite = self.not(c);
                self.unary(Op::ZExt, opposite, width)
            }
            (Some(_), _) | (_, Some(_)) if width == 1 => {
                let opposite = self.not(c);
                self.ite(opposite, b, a)
            }
            _ if then.op == Op::Ite && then.args[0] == c => self.ite(c, then.args[1], b),
            _ if otherwise.op == Op::Ite && otherwise.args[0] == c => {
                self.ite(c, a, otherwise.args[2])
            }
            _ => return None,
        })
    }
}
