//! Rewrites of comparisons and choices.

use ucsan_runtime::abi::{Op, mask, signed};

use super::{Expr, Graph, Operation};

impl Graph {
    /// The `Eq`, `Ult` or `Slt` that is false just when `node` is true, if it has been built.
    pub fn opposite(&self, node: Operation) -> Option<Expr> {
        let [a, b, _] = node.args;
        match node.op {
            Op::Ne => self.find(Op::Eq, a, b),
            Op::Ule => self.find(Op::Ult, b, a),
            Op::Sle => self.find(Op::Slt, b, a),
            _ => None,
        }
    }

    /// The comparison `a op b`, if it has been built.
    pub fn find(&self, op: Op, a: Expr, b: Expr) -> Option<Expr> {
        self.results.get(&Operation::new(op, 1, [a, b], 0)).copied()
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
            return self
                .compare_offsets(op, a, b)
                .or_else(|| self.compare_signs(op, a, b));
        }
        if let Some(fits) = self.product_fits(a, b).or_else(|| self.product_fits(b, a)) {
            return Some(self.apply(Xor, fits, (op == Ne).into()));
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

    /// `x + c < x + d` holds unless the step from one to the other wraps.
    fn compare_offsets(&mut self, op: Op, a: Expr, b: Expr) -> Option<Expr> {
        let (x, first) = self.split_offset(a);
        let (y, second) = self.split_offset(b);
        (x == y && first != second).then(|| {
            let all = mask(self.width(a));
            let (op, most) = match op {
                Op::Slt | Op::Sle => (Op::Sle, all >> 1),
                _ => (Op::Ule, all),
            };
            self.apply(op, a, most.wrapping_sub(second.wrapping_sub(first)))
        })
    }

    /// The sign of a bitwise combination, as in a test for signed overflow, combines the signs.
    fn compare_signs(&mut self, op: Op, a: Expr, b: Expr) -> Option<Expr> {
        let node = self.node(a);
        let applies = op == Op::Slt && self.as_constant(b) == Some(0);
        (applies && matches!(node.op, Op::And | Op::Or | Op::Xor)).then(|| {
            let [x, y] = [0, 1].map(|i| self.binary(Op::Slt, node.args[i], b));
            self.binary(node.op, x, y)
        })
    }

    /// If `wide` is a product in twice the width, and `extended` extends the same product in the
    /// usual width: a simpler test that the multiplication does not overflow.
    fn product_fits(&mut self, wide: Expr, extended: Expr) -> Option<Expr> {
        let node = self.node(wide);
        let half = self.width(wide) / 2;
        let is_extension = matches!(self.node(extended).op, Op::ZExt | Op::SExt);
        if !is_extension || half < 8 {
            return None;
        }
        let factor = match (node.op, self.as_constant(node.args[1])) {
            (Op::Mul, _) => node.args[1],
            (Op::Shl, Some(by @ ..128)) => self.constant(node.width(), 1 << by),
            _ => return None,
        };
        let [x, y] = [node.args[0], factor].map(|e| self.extract(e, 0, half));
        let product = self.binary(Op::Mul, x, y);
        let pairs = [(x, node.args[0]), (y, factor), (product, extended)];
        let is_kind = |&kind: &Op| {
            let extends = |(e, whole)| self.unary(kind, e, node.width()) == whole;
            pairs.into_iter().all(extends)
        };
        let is_signed = [Op::ZExt, Op::SExt].into_iter().find(is_kind)? == Op::SExt;
        let most = mask(half - u32::from(is_signed));
        if let Some(k) = self.as_constant(y).filter(|k| (1..=most).contains(k)) {
            let below = if is_signed { (most + 1) / k } else { 0 };
            let biased = self.apply(Op::Add, x, below);
            return Some(self.apply(Op::Ule, biased, below + most / k));
        }
        let [x, y] = [x, y].map(|e| u128::from(self.range(e).may));
        (x * y <= most && x.max(y) <= most).then(|| self.constant(1, 1))
    }

    /// Compares extended numbers in the width that they had before.
    fn compare_unextended(&mut self, op: Op, a: Expr, b: Expr) -> Option<Expr> {
        let model = self.node(if self.is_constant(a) { b } else { a });
        let kind = Some(model.op).filter(|op| matches!(op, Op::ZExt | Op::SExt))?;
        let from = self.width(model.args[0]);
        let to = model.width();
        let mut unextended = |e| match self.as_constant(e) {
            Some(k) if kind == Op::ZExt => (k <= mask(from)).then(|| self.constant(from, k)),
            Some(k) => (signed(k, from) == signed(k, to)).then(|| self.constant(from, k)),
            None => {
                let (x, _) = self.operands_if(e, kind)?;
                (self.width(x) == from).then_some(x)
            }
        };
        let a = unextended(a)?;
        let b = unextended(b)?;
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
        let width = self.width(a);
        let then = self.node(a);
        let otherwise = self.node(b);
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
