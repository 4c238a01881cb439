//! Carries a fact through one operator, to a fact about its operand.

use ucsan_runtime::abi::Op;

use super::fact::Fact;
use super::float;
use crate::domain::{Interval, Set, sign_bit};
use crate::graph::{Expr, Graph};

/// An equivalent fact about another term, if one is known.
pub(super) fn preimage(graph: &mut Graph, fact: &Fact) -> Option<Fact> {
    let node = graph.node(fact.term);
    let set = &fact.set;
    let [a, b, c] = node.args;
    if matches!(node.op, Op::Const | Op::Input) || !graph.is_narrow(a) {
        return None;
    }
    if node.op.is_comparison() {
        return Some(comparison(graph, node.op, a, b)?.with_truth(set.contains(1)));
    }
    let constant = |e| graph.as_constant(e).map(|k| k as u64);

    let max = graph.max(a);
    let about = |term, set| Some(Fact { term, set });
    let set = match (node.op, constant(b)) {
        (Op::Add, Some(k)) => set.map(max, |run| Some(run.shifted(k.wrapping_neg()))),
        (Op::Sub, _) => {
            let Some(k) = constant(a) else {
                let equal = set.single() == Some(0);
                let is_test = equal || set.complement().single() == Some(0);
                return is_test.then(|| Fact::truth(graph.binary(Op::Eq, a, b), equal));
            };
            return about(b, set.map(max, |run| Some(run.negated().shifted(k))));
        }
        (Op::Xor, Some(k)) if k == max => set.map(max, |run| Some(run.negated().shifted(max))),
        (Op::Xor, Some(k)) => {
            let flipped = |set: &Set| Some(Set::from(Interval::point(set.single()? ^ k, max)));
            flipped(set).or_else(|| Some(flipped(&set.complement())?.complement()))?
        }
        (Op::ZExt, _) => divided(set, 1, max),
        (Op::SExt, _) => {
            // With the sign bit's weight added on both sides, this is an extension by zeros.
            let sign = sign_bit(max);
            let biased = set.map(set.max, |run| Some(run.shifted(sign)));
            divided(&biased, 1, max).map(max, |run| Some(run.shifted(sign)))
        }
        (Op::Extract, _) if graph.range(a).may >> node.low_bit() <= set.max => {
            multiplied(set, 1 << node.low_bit(), max)
        }
        (Op::LShr, Some(k @ ..64)) => multiplied(set, 1 << k, max),
        (Op::UDiv, Some(k @ 1..)) => multiplied(set, k, max),
        (Op::Mul, Some(k @ 1..)) | (Op::Shl, Some(k @ ..64)) => {
            let factor = if node.op == Op::Shl { 1 << k } else { k };
            let (_, most) = graph.range(a).interval.unsigned();
            most.checked_mul(factor).filter(|&product| product <= max)?;
            divided(set, factor, max)
        }
        (Op::Ite, _) => {
            let arms = [(0, constant(c)?), (1, constant(b)?)];
            let taken = arms.into_iter().filter(|&(_, arm)| set.contains(arm));
            Set::collect(taken.map(|(truth, _)| (truth, truth)), 1)
        }
        _ => return float::preimage(graph, fact),
    };
    about(a, set)
}

/// The numbers up to `max` whose product with `factor` is in `set`.
fn divided(set: &Set, factor: u64, max: u64) -> Set {
    set.map(max, |run| {
        let low = run.start.div_ceil(factor);
        let high = (run.last() / factor).min(max);
        (low <= high).then(|| Interval::new(low, high, max))
    })
}

/// The numbers up to `max` whose quotient by `divisor` is in `set`.
fn multiplied(set: &Set, divisor: u64, max: u64) -> Set {
    set.map(max, |run| {
        let low = run.start.checked_mul(divisor).filter(|&low| low <= max)?;
        let last = run.last().saturating_mul(divisor);
        let high = last.saturating_add(divisor - 1);
        Some(Interval::new(low, high.min(max), max))
    })
}

/// The fact that a comparison is true, unless it is best left as it is.
fn comparison(graph: &mut Graph, op: Op, a: Expr, b: Expr) -> Option<Fact> {
    use Op::*;
    let max = graph.max(a);
    let (term, k, constant_first) = match (graph.as_constant(a), graph.as_constant(b)) {
        (_, Some(k)) => (a, k as u64, false),
        (Some(k), _) => (b, k as u64, true),
        _ => return relation(graph, op, a, b),
    };
    let is_signed = matches!(op, Slt | Sle);
    let least = if is_signed { sign_bit(max) } else { 0 };
    let at_most = Set::from(Interval::new(least, k, max));
    let at_least = Set::from(Interval::new(k, least.wrapping_sub(1), max));
    let set = match (op, constant_first) {
        (Eq, _) => Interval::point(k, max).into(),
        (Ne, _) => Set::from(Interval::point(k, max)).complement(),
        (Ule | Sle, false) => at_most,
        (Ule | Sle, true) => at_least,
        (Ult | Slt, false) => at_least.complement(),
        (Ult | Slt, true) => at_most.complement(),
        _ => float::compared(op, k, constant_first, max),
    };
    Some(Fact { term, set })
}

/// Gives a comparison of two variables and its opposite the same term.
fn relation(graph: &mut Graph, op: Op, a: Expr, b: Expr) -> Option<Fact> {
    let opposite = match op {
        Op::Ne => graph.binary(Op::Eq, a, b),
        Op::Ule => graph.binary(Op::Ult, b, a),
        Op::Sle => graph.binary(Op::Slt, b, a),
        Op::Eq => {
            // `p + 1 != end`, `p + 2 != end`, ... are all about one difference.
            let (x, first) = graph.split_offset(a);
            let (y, second) = graph.split_offset(b);
            if first == second {
                return None;
            }
            let term = graph.binary(Op::Sub, x.max(y), x.min(y));
            let gap = second.wrapping_sub(first);
            let gap = if x > y { gap } else { gap.wrapping_neg() };
            let set = Interval::point(gap as u64, graph.max(a)).into();
            return Some(Fact { term, set });
        }
        _ => return None,
    };
    Some(Fact::truth(opposite, false))
}
