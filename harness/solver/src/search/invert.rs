//! For each integer operator: what to ask of its operands, so that it lands where it is wanted.
//!
//! These are guesses. Nothing relies on them until the trial has been evaluated.

use ucsan_runtime::abi::Op;

use crate::domain::{Interval, ones, sign_bit, to_signed};
use crate::graph::Expr;
use crate::query::Query;

/// How far from its current index a table is searched.
const TABLE_REACH: u64 = 4096;

/// A number whose product with `factor` is `product` modulo 2^64, if there is one.
fn exact_quotient(product: u64, factor: u64) -> u64 {
    let zeros = factor.trailing_zeros() % 64;
    let odd = factor >> zeros;
    // Each round of Newton's iteration doubles the number of correct bits.
    let refine = |x: u64, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x)));
    (product >> zeros).wrapping_mul((0..5).fold(odd, refine))
}

impl Query<'_> {
    pub(super) fn invert(&mut self, e: Expr, want: Interval) {
        use Op::*;
        let node = self.graph.node(e);
        let [a, b, _] = node.args;
        if node.op == Input {
            let value = want.nearest(self.value(e));
            return self.path.set_word(self.graph, e, value.into());
        }
        if !matches!(node.op, ZExt | SExt)
            && let Some(byte) = self.graph.sole_byte(e)
        {
            return self.enumerate(e, byte, want);
        }
        if !self.graph.is_narrow(a) {
            return self.shake(e);
        }
        match node.op {
            Eq | Ne => self.invert_equality(a, b, want.contains(1) == (node.op == Eq)),
            Ult | Ule | Slt | Sle => {
                let strict = matches!(node.op, Ult | Slt);
                let signed = matches!(node.op, Slt | Sle);
                if want.contains(1) {
                    self.invert_order(a, b, strict, signed)
                } else {
                    self.invert_order(b, a, !strict, signed)
                }
            }
            Add => self.invert_sum(a, b, want, false),
            Sub => self.invert_sum(a, b, want, true),
            And | Or | Xor => self.invert_bitwise(e, want),
            ZExt | SExt if want.span <= self.graph.max(a) => {
                self.want(a, Interval::new(want.start, want.last(), self.graph.max(a)));
            }
            ZExt | SExt => self.want_value(a, want.nearest(self.value(e))),
            Extract => {
                let target = self.target(e, want);
                let low = node.low_bit();
                self.want_bits(a, want.max << low, target << low);
            }
            Concat => {
                let target = self.target(e, want);
                self.want_value(a, target >> self.graph.width(b));
                self.want_value(b, target);
            }
            Ite => self.invert_choice(e, want),
            Table => self.invert_table(e, want),
            Shl | LShr | AShr => self.invert_shift(e, want),
            Mul | UDiv | SDiv | URem | SRem => self.invert_product(e, want),
            _ => self.invert_float(e, want),
        }
    }

    /// Takes the allowed value of `byte` that brings `e` nearest to `want` with the least change.
    fn enumerate(&mut self, e: Expr, byte: Expr, want: Interval) {
        let from = if self.wild && self.rng.bool() {
            self.rng.u64(..256)
        } else {
            self.value(byte)
        };
        let allowed = self.path.allowed(byte);
        let table = self.graph.tabulation(e);
        let mut best = (u64::MAX, u64::MAX, from);
        for &(low, high) in allowed.map_or(&[(0, 255)][..], |set| set.runs()) {
            let start = from.clamp(low, high);
            // Each direction can stop at its first hit.
            let mut consider = |to: u64| {
                let value = table[to as usize];
                let miss = Interval::distance(value, want.nearest(value), want.max);
                best = best.min((miss, 2 * to.abs_diff(from) + u64::from(to < from), to));
                miss == 0
            };
            (start..high + 1).any(&mut consider);
            (low..start).rev().any(consider);
        }
        self.path.set_word(self.graph, byte, best.2.into());
    }

    /// Whether it is a fact that `a op b` is false.
    fn is_denied(&self, op: Op, a: Expr, b: Expr) -> bool {
        let allowed = self.graph.find(op, a, b).and_then(|e| self.path.allowed(e));
        allowed.is_some_and(|set| !set.contains(1))
    }

    fn invert_equality(&mut self, a: Expr, b: Expr, equal: bool) {
        for op in [Op::Slt, Op::Ult] {
            for (a, b) in [(a, b), (b, a)] {
                if !equal && self.is_denied(op, a, b) {
                    return self.invert_order(b, a, true, op == Op::Slt);
                }
            }
        }
        let max = self.graph.max(a);
        let like = |other| {
            let point = Interval::point(self.value(other), max);
            if equal {
                Some(point)
            } else {
                point.complement()
            }
        };
        if self.choose([(a, like(b)), (b, like(a))]).is_none() && equal {
            let theirs = self.path.bounds(self.graph, b).interval;
            let target = self.settle_on(a, theirs);
            self.want_value(a, target);
            self.want_value(b, target);
        }
    }

    /// Makes `a` less than `b`, or if not `strict` at most `b`.
    fn invert_order(&mut self, a: Expr, b: Expr, strict: bool, signed: bool) {
        let strict = strict || self.is_denied(Op::Eq, a.min(b), a.max(b));
        let max = self.graph.max(a);
        let gap = u64::from(strict);
        let least = if signed { sign_bit(max) } else { 0 };
        let most = least.wrapping_sub(1) & max;
        let below = |y: u64| {
            (!strict || y != least).then(|| Interval::new(least, y.wrapping_sub(gap), max))
        };
        let above =
            |x: u64| (!strict || x != most).then(|| Interval::new(x.wrapping_add(gap), most, max));
        let moves = [(a, below(self.value(b))), (b, above(self.value(a)))];
        if self.choose(moves).is_none() {
            let (lowest, _) = self.path.bounds(self.graph, a).interval.bounds(signed);
            self.want_value(a, lowest as u64);
            let want = above(lowest as u64 & max);
            self.wants.extend(want.map(|want| (b, want)));
        }
    }

    fn invert_sum(&mut self, a: Expr, b: Expr, want: Interval, subtract: bool) {
        let for_a = |y: u64| want.shifted(if subtract { y } else { y.wrapping_neg() });
        let mirrored = if subtract { want.negated() } else { want };
        let for_b = |x: u64| mirrored.shifted(if subtract { x } else { x.wrapping_neg() });
        let for_either = [(a, for_a(self.value(b))), (b, for_b(self.value(a)))];
        let moves = for_either.map(|(e, want)| (e, Some(want)));
        if self.choose(moves).is_none() {
            // Neither gets there alone, so `a` takes the least share that lets `b` do the rest.
            let reach = self.path.bounds(self.graph, b).interval;
            let shares = want.plus(if subtract { reach } else { reach.negated() });
            let share = self.settle_on(a, shares);
            self.want_value(a, share);
            self.want(b, for_b(share));
        }
    }

    fn invert_bitwise(&mut self, e: Expr, want: Interval) {
        let node = self.graph.node(e);
        let target = self.target(e, want);
        let max = want.max;
        let [a, b, _] = node.args;
        let x = self.value(a);
        let y = self.value(b);
        if self.graph.is_constant(b) {
            return match node.op {
                Op::And => self.want_bits(a, y, target),
                Op::Or => self.want_bits(a, !y, target),
                _ => self.want_value(a, target ^ y),
            };
        }
        // Some wrong bits need both operands to agree with the target, and the rest either one.
        let wrong = self.value(e) ^ target;
        let both = match node.op {
            Op::And => wrong & target,
            Op::Or => wrong & !target,
            _ => 0,
        };
        let x = x & !both | target & both;
        let y = y & !both | target & both;
        let either = wrong & !both;
        let alone = |value| (either != 0).then(|| Interval::point(value ^ either, max));
        match self.choose([(a, alone(x)), (b, alone(y))]) {
            Some(0) => self.want_value(b, y),
            Some(_) => self.want_value(a, x),
            None => {
                let range = self.path.bounds(self.graph, b);
                let share = either & (range.may ^ range.must);
                self.want_value(a, x ^ (either & !share));
                self.want_value(b, y ^ share);
            }
        }
    }

    fn invert_choice(&mut self, e: Expr, want: Interval) {
        let [condition, then, otherwise] = self.graph.node(e).args;
        let truth = self.value(condition);
        let taken = if truth == 1 { then } else { otherwise };
        let other = if truth == 1 { otherwise } else { then };
        let can_stay = self.feasible(taken, want).is_some();
        let can_switch = self.feasible(other, want).is_some() && self.can_be(condition, truth ^ 1);
        let rather_switch = if self.wild {
            self.rng.bool()
        } else {
            want.contains(self.value(other)) && self.path.last_moved(condition) == 0
        };
        if can_switch && (rather_switch || !can_stay) {
            self.want(other, want);
            self.want_value(condition, truth ^ 1);
        } else {
            self.want(taken, want);
        }
    }

    fn invert_table(&mut self, e: Expr, want: Interval) {
        let node = self.graph.node(e);
        let index = node.args[0];
        let length = self.graph.entries(node).len() as u64;
        let at = self.value(index);
        let max = self.graph.max(index);
        let from = if self.wild {
            self.rng.u64(..=length)
        } else {
            at.min(length)
        };
        let mut variable = None;
        let outwards = (0..=length.min(TABLE_REACH)).flat_map(|d| [from + d, from.wrapping_sub(d)]);
        for i in outwards.filter(|&i| i <= length.min(max)) {
            let entry = self.graph.entries(node).get(i as usize).copied();
            let constant = entry.map_or(Some(0), |e| self.graph.as_constant(e));
            let value = constant.unwrap_or_else(|| entry.map_or(0, |e| self.path.value(e)));
            let fits = want.contains(value as u64);
            let hopeful = fits || (constant.is_none() && variable.is_none());
            if hopeful && self.can_be(index, i) {
                if fits {
                    return self.want_value(index, i);
                }
                variable = entry.map(|entry| (i, entry));
            }
        }
        if let Some((i, entry)) = variable {
            self.want(entry, want);
            self.want_value(index, i);
        }
    }

    fn invert_shift(&mut self, e: Expr, want: Interval) {
        let node = self.graph.node(e);
        let target = self.target(e, want);
        let max = want.max;
        let [a, b, _] = node.args;
        let by = self.value(b).min(u64::from(node.width()) - 1);
        let (mask, bits) = match node.op {
            Op::Shl => (max >> by, target >> by),
            _ => (max << by, target << by),
        };
        if !self.graph.is_constant(b) {
            let amounts: Vec<u64> = (0..=node.width().into()).collect();
            self.try_candidates(e, want, [&[self.value(a) & !mask | bits], &amounts]);
        } else if node.op == Op::Shl && want.span > 0 && !want.wraps() {
            let low = want.start.div_ceil(1 << by).min(want.last() >> by);
            self.want(a, Interval::new(low, want.last() >> by, max));
        } else if node.op == Op::Shl {
            self.want_bits(a, mask, bits);
        } else {
            let last = want.last() << by | ones(by as u32);
            self.want(a, Interval::new(want.start << by, last, max));
        }
    }

    fn invert_product(&mut self, e: Expr, want: Interval) {
        let node = self.graph.node(e);
        let target = self.target(e, want);
        let max = want.max;
        let x = self.value(node.args[0]);
        let y = self.value(node.args[1]);
        let signed_quotient = |a, b| {
            let quotient = to_signed(a, max).checked_div(to_signed(b, max));
            quotient.unwrap_or(1) as u64
        };
        let around = |value: u64| [value, value.wrapping_add(1), value.wrapping_sub(1)];
        let factors = |other: u64| {
            let [a, b, c] = around(signed_quotient(target, other));
            let plain = target.checked_div(other);
            let exact = exact_quotient(target, other);
            let plain = plain.unwrap_or(1);
            [a, b, c, plain, plain.wrapping_add(1), exact]
        };
        match node.op {
            Op::Mul => self.try_candidates(e, want, [&factors(y), &factors(x)]),
            Op::UDiv | Op::SDiv => {
                let dividend = target.wrapping_mul(y);
                let dividends = [dividend, dividend.wrapping_add(y).wrapping_sub(1)];
                let [a, b, c] = around(signed_quotient(x, target));
                let divisors = [a, b, c, x.checked_div(target).unwrap_or(x.wrapping_add(1))];
                self.try_candidates(e, want, [&dividends, &divisors]);
            }
            _ => {
                let same = x.wrapping_sub(self.value(e)).wrapping_add(target);
                let dividends = [same, same.wrapping_add(y), same.wrapping_sub(y), target];
                let divisors = [target.wrapping_add(1), x.wrapping_sub(target), 1, 2];
                self.try_candidates(e, want, [&dividends, &divisors]);
            }
        }
    }
}
