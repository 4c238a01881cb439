//! Facts about floating-point numbers, as sets of their bit patterns.

use ucsan_runtime::abi::{Op, evaluate};

use super::fact::Fact;
use crate::domain::{Set, sign_bit};
use crate::graph::Graph;

/// The bits of positive infinity, in the format whose bits are those of `max`.
pub(crate) fn infinity(max: u64) -> u64 {
    match max {
        u64::MAX => f64::INFINITY.to_bits(),
        _ => f32::INFINITY.to_bits().into(),
    }
}

/// The numbers for which an ordered comparison with the constant `k` is true.
pub(super) fn compared(op: Op, k: u64, constant_first: bool, max: u64) -> Set {
    let sign = sign_bit(max);
    let infinity = infinity(max) as i64;
    let magnitude = (k & !sign) as i64;
    if magnitude > infinity {
        return Set::empty(max);
    }
    // Numbers are in the order of their signed magnitudes.
    let rank = if k & sign == 0 { magnitude } else { -magnitude };
    let strict = i64::from(op == Op::FLt);
    let (low, high) = match (op, constant_first) {
        (Op::FEq, _) => (rank, rank),
        (_, true) => (rank + strict, infinity),
        (_, false) => (-infinity, rank - strict),
    };
    let halves = [(low.max(0), high, 0), ((-high).max(0), -low, sign)];
    let halves = halves.into_iter().filter(|(low, high, _)| low <= high);
    let runs = halves.map(|(low, high, sign)| (low as u64 | sign, high as u64 | sign));
    Set::collect(runs, max)
}

/// Carries a fact through a conversion to a float, or through arithmetic with a finite constant.
///
/// These are monotonic for each sign of the operand, so bisection finds the ends of each run.
pub(super) fn preimage(graph: &Graph, fact: &Fact) -> Option<Fact> {
    use Op::*;
    let node = graph.node(fact.term);
    let max = fact.set.max;
    let [a, b, _] = node.args;
    let sign = sign_bit(max);
    let ordinary = |k: u128| (1..infinity(max)).contains(&(k as u64 & !sign));
    let constant = |e| graph.as_constant(e).filter(|&k| ordinary(k));
    let (term, k) = match node.op {
        SToF | UToF | FToF => (a, 0),
        FAdd | FSub | FMul | FDiv => match constant(b) {
            Some(k) => (a, k),
            None => (b, constant(a)?),
        },
        _ => return None,
    };
    let from = graph.width(term);
    let from_max = graph.max(term);
    let from_sign = sign_bit(from_max);
    let mut runs = Vec::new();
    let mut last = from_sign - 1;
    if !matches!(node.op, SToF | UToF) {
        // NaNs give NaNs, of which the set must hold all or none.
        let nans = |max| [0, sign_bit(max)].map(|s| (s | (infinity(max) + 1), s | max >> 1));
        let nan = Set::collect(nans(max), max);
        if nan.is_subset(&fact.set) {
            runs.extend(nans(from_max));
        } else if !nan.is_subset(&fact.set.complement()) {
            return None;
        }
        last = infinity(from_max);
    }
    let rank = |bits: u64| match bits & sign {
        0 => bits | sign,
        _ => !bits & max,
    };
    let image = |x: u64| {
        let x = u128::from(x);
        let [x, y] = if term == a { [x, k] } else { [k, x] };
        rank(evaluate(node.op, from, node.width(), x, y) as u64)
    };
    let signs = |&(low, high): &(u64, u64)| [(low, high.min(sign - 1)), (low.max(sign), high)];
    let wanted = fact.set.runs().iter().flat_map(signs);
    for (low, high) in wanted.filter(|(low, high)| low <= high) {
        for first in [0, from_sign] {
            let rises = image(first) <= image(first + last);
            let flip = if rises { 0 } else { max };
            let x = rank(low) ^ flip;
            let y = rank(high) ^ flip;
            let start = count_while(last + 1, |i| image(first + i) ^ flip < x.min(y));
            let end = count_while(last + 1, |i| image(first + i) ^ flip <= x.max(y));
            runs.extend((start < end).then(|| (first + start, first + (end - 1))));
        }
    }
    let set = Set::collect(runs, from_max);
    Some(Fact { term, set })
}

/// The first number below `end` for which `holds` is false, given that it stays false from there.
fn count_while(mut end: u64, holds: impl Fn(u64) -> bool) -> u64 {
    let mut start = 0;
    while start < end {
        let middle = start.midpoint(end);
        if holds(middle) {
            start = middle + 1;
        } else {
            end = middle;
        }
    }
    start
}
