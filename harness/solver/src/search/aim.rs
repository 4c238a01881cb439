//! Choosing which operand to move, and to what value.

use crate::domain::{Interval, ones};
use crate::graph::Expr;
use crate::query::Query;

/// The nearest values at or above, and at or below, `value` that have the given known bits.
fn neighbours_with_bits(value: u64, must: u64, may: u64, max: u64) -> [u64; 2] {
    let up = |value: u64, must: u64, may: u64| {
        let wrong = value ^ (value & may | must);
        let below = ones(64 - wrong.leading_zeros());
        let free = may & !must;
        let raised = match wrong & !(below >> 1) & value {
            0 => value & !below,
            _ => (value | !free | below).wrapping_add(1),
        };
        raised & free | must
    };
    let down = !up(!value & max, !may & max, !must & max) & max;
    [up(value, must, may), down]
}

impl Query<'_> {
    /// The part of `want` near the value of `e` that its bounds and its own fact allow.
    pub(super) fn feasible(&mut self, e: Expr, want: Interval) -> Option<Interval> {
        let range = self.path.bounds(self.graph, e);
        let value = self.value(e);
        if want.span == 0 && !range.contains(want.start) {
            return None;
        }
        let pieces = want.overlaps(range.interval).into_iter().flatten();
        let pieces = pieces.filter_map(|piece| match self.path.allowed(e) {
            Some(set) => set.nearest_run(value, piece),
            None => Some(piece),
        });
        pieces.min_by_key(|piece| Interval::distance(value, piece.nearest(value), piece.max))
    }

    /// In a random search, sometimes narrows `want` to a value other than the nearest.
    pub(super) fn jitter(&mut self, e: Expr, want: Interval) -> Interval {
        if !self.wild || want.span == 0 || self.rng.u8(..4) != 0 {
            return want;
        }
        let scale = self.rng.u32(..=64 - want.span.leading_zeros());
        let offset = self.rng.u64(..=ones(scale).min(want.span));
        let value = if want.nearest(self.value(e)) == want.start {
            want.start.wrapping_add(offset)
        } else {
            want.last().wrapping_sub(offset)
        };
        Interval::point(value, want.max)
    }

    /// The nearest value in `want` that has the known bits of `e`, if there is one.
    pub(super) fn target(&mut self, e: Expr, want: Interval) -> u64 {
        let range = self.path.bounds(self.graph, e);
        let nearest = want.nearest(self.value(e));
        let neighbours = neighbours_with_bits(nearest, range.must, range.may, want.max);
        let found = neighbours.into_iter().find(|&value| want.contains(value));
        found.unwrap_or(nearest)
    }

    /// Asks for `e` to be moved into an interval.
    pub(super) fn want(&mut self, e: Expr, want: Interval) {
        self.wants.push((e, want));
    }

    pub(super) fn want_value(&mut self, e: Expr, value: u64) {
        self.want(e, Interval::point(value, self.graph.max(e)));
    }

    /// A value for `e` within `want`, or near it if its bounds rule all of that out.
    pub(super) fn settle_on(&mut self, e: Expr, want: Interval) -> u64 {
        let want = self.feasible(e, want).unwrap_or(want);
        let want = self.jitter(e, want);
        self.target(e, want)
    }

    /// Whether the bounds of `e` and its own fact allow `value`.
    pub(super) fn can_be(&mut self, e: Expr, value: u64) -> bool {
        let point = Interval::point(value, self.graph.max(e));
        self.feasible(e, point).is_some()
    }

    /// Asks for a near value of `e` whose bits under `mask` are those of `bits`.
    pub(super) fn want_bits(&mut self, e: Expr, mask: u64, bits: u64) {
        let range = self.path.bounds(self.graph, e);
        let max = self.graph.max(e);
        let mask = mask & max;
        let value = self.value(e);
        let plain = value & !mask | bits & mask;
        let must = range.must & !mask | bits & mask;
        let may = range.may & !mask | bits & mask;
        let [up, down] = neighbours_with_bits(range.interval.nearest(value), must, may, max);
        let mut candidates = [plain, up, down];
        if self.wild {
            self.rng.shuffle(&mut candidates);
        }
        let possible = |&value: &u64| self.can_be(e, value);
        let value = candidates.into_iter().find(possible).unwrap_or(plain);
        self.want_value(e, value);
    }

    /// Takes one of two moves, either of which would do, and says which. It prefers the operand
    /// that has been left alone for longer, so that a correction is passed on and not undone, and
    /// then the smaller number: a length before an address.
    pub(super) fn choose(&mut self, moves: [(Expr, Option<Interval>); 2]) -> Option<usize> {
        let [first, second] = moves.map(|(e, want)| {
            if self.graph.is_constant(e) {
                return None;
            }
            let want = self.feasible(e, want?)?;
            Some(((self.path.last_moved(e), want.nearest(self.value(e))), want))
        });
        let (index, (_, want)) = match (first, second) {
            (Some(first), Some(second)) => {
                let contrary = self.wild && self.rng.u8(..3) == 0;
                if (first.0 <= second.0) != contrary {
                    (0, first)
                } else {
                    (1, second)
                }
            }
            (Some(first), None) => (0, first),
            (None, second) => (1, second?),
        };
        self.want(moves[index].0, want);
        Some(index)
    }

    /// Moves one operand of `e` to the first of its candidates that brings `e` into `want`.
    pub(super) fn try_candidates(&mut self, e: Expr, want: Interval, candidates: [&[u64]; 2]) {
        let node = self.graph.node(e);
        let moves = [0, 1].map(|side| {
            let operand = node.args[side];
            let list = candidates[side];
            let max = self.graph.max(operand);
            let skip = if self.wild {
                self.rng.usize(..=list.len())
            } else {
                0
            };
            let list = list[skip..].iter().chain(&list[..skip]);
            let mut points = list.map(|&value| Interval::point(value, max));
            let works = |point: &Interval| {
                let value = |e| {
                    if e == operand {
                        point.start
                    } else {
                        self.value(e)
                    }
                };
                let result = self.graph.compute(node, |e| value(e).into());
                want.contains(result as u64) && self.feasible(operand, *point).is_some()
            };
            (operand, points.find(works))
        });
        if self.choose(moves).is_some() {
            return;
        }
        let movable = |&side: &usize| {
            !self.graph.is_constant(node.args[side]) && !candidates[side].is_empty()
        };
        let sides = if self.rng.bool() { [0, 1] } else { [1, 0] };
        match sides.into_iter().find(movable) {
            Some(side) if !self.wild || self.rng.bool() => {
                self.want_value(node.args[side], candidates[side][0]);
            }
            _ => self.shake(e),
        }
    }

    /// Gives some narrow node beneath `e` a value of a kind that programs tend to care about.
    pub(super) fn shake(&mut self, mut e: Expr) {
        loop {
            let sources = self.graph.sources(e);
            let variable = sources.filter(|&e| !self.graph.is_constant(e));
            let variable: Vec<Expr> = variable.take(8).collect();
            let Some(next) = self.rng.choice(variable) else {
                let value = self.rng.u128(..) >> self.rng.u32(..128);
                return self.path.set_word(self.graph, e, value);
            };
            e = next;
            if self.graph.is_narrow(e) {
                break;
            }
        }
        let value = self.value(e);
        let bit = 1 << self.rng.u32(..self.graph.width(e));
        let next = value.wrapping_add(1);
        let any = self.rng.u64(..);
        let values = [0, 1, u64::MAX, bit, bit - 1, value ^ bit, next, any];
        let value = values[self.rng.usize(..values.len())];
        self.want_value(e, value);
    }
}
