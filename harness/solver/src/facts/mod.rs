//! Conditions as facts of the form "this term is in this set".
//!
//! The translation is exact, and goes as far towards the inputs as it can. However many conditions
//! a path puts on one term, they then come to one set.

mod fact;
mod float;
mod preimage;

use rustc_hash::FxHashMap;
use ucsan_runtime::abi::Op;

use crate::domain::{Interval, Set, sign_bit};
use crate::graph::{Expr, Graph};
pub(crate) use fact::Fact;
pub(crate) use float::infinity;
use preimage::preimage;

/// The most pieces that one condition is taken apart into.
const PIECES: usize = 8192;
/// The most operators that a set is carried through.
const STEPS: usize = 32;
/// How deeply conjunctions and disjunctions may alternate and still become one set.
const ALTERNATIONS: u32 = 3;

impl Fact {
    /// Whether no input can satisfy the fact, as far as the term's range shows.
    fn is_impossible(&self, graph: &Graph) -> bool {
        let range = graph.range(self.term);
        self.set.clip(range.interval).is_none()
            || self.set.single().is_some_and(|only| !range.contains(only))
    }

    /// The same fact about a term that is nearer to the inputs.
    fn lowered(mut self, graph: &mut Graph, alternations: u32) -> Self {
        for _ in 0..STEPS {
            if self.set.is_empty() || self.set.is_full() {
                return self;
            }
            match preimage(graph, &self) {
                Some(fact) => self = fact,
                None => break,
            }
        }
        if let Some(byte) = graph.sole_byte(self.term).filter(|&b| b != self.term) {
            let table = graph.tabulate(self.term);
            let mut set = Set::empty(255);
            let mut start = 0;
            for equal in table.chunk_by(|a, b| a == b) {
                let end = start + equal.len() as u64;
                if self.set.contains(equal[0]) {
                    set.push(start, end - 1);
                }
                start = end;
            }
            return Self { term: byte, set };
        }
        self.merged(graph, alternations).unwrap_or(self)
    }

    /// One fact for a combination of conditions that are all about one term.
    fn merged(&self, graph: &mut Graph, alternations: u32) -> Option<Self> {
        let node = graph.node(self.term);
        let op = node.op;
        if self.set.max != 1 || !matches!(op, Op::And | Op::Or | Op::Xor) || alternations == 0 {
            return None;
        }
        if op == Op::Xor {
            let differ = self.set.single()? == 1;
            let [a, b] = [(0, true), (1, !differ)].map(|(i, truth)| {
                Self::truth(node.args[i], truth).lowered(graph, alternations - 1)
            });
            return (a.term == b.term).then(|| Self {
                set: a.set.agreement(&b.set),
                ..a
            });
        }
        // The term has this value just when one of its members does.
        let decisive = op == Op::Or;
        let holds = self.set.single()? == u64::from(decisive);
        let mut stack = vec![self.term];
        let mut runs = Vec::new();
        let mut common = None;
        for _ in 0..2 * PIECES {
            let Some(e) = stack.pop() else {
                let term = common?;
                let set = Set::collect(runs, graph.max(term));
                return Some(Self { term, set }.with_truth(holds));
            };
            if let Some((a, b)) = graph.operands_if(e, op) {
                stack.extend([a.max(b), a.min(b)]);
                continue;
            }
            let member = Self::truth(e, decisive).lowered(graph, alternations - 1);
            if *common.get_or_insert(member.term) != member.term {
                return None;
            }
            runs.extend(member.set.runs());
        }
        None
    }

    /// Two facts that together say the same, unless the condition has too many `pieces` already.
    fn halves(&self, graph: &mut Graph, pieces: usize) -> Option<[Self; 2]> {
        let node = graph.node(self.term);
        let [a, b, c] = node.args;
        let about = |term| Self {
            term,
            set: self.set.clone(),
        };
        match node.op {
            _ if pieces >= PIECES => None,
            Op::And if self.set.single() == Some(self.set.max) => Some([about(a), about(b)]),
            Op::Or if self.set.single() == Some(0) => Some([about(a), about(b)]),
            Op::Ite => [(true, b, c), (false, c, b)]
                .into_iter()
                .find_map(|(truth, arm, other)| {
                    let closed = about(arm).excludes(Self::truth(a, truth), graph);
                    closed.then(|| [Self::truth(a, !truth), about(other)])
                }),
            _ => None,
        }
    }

    /// If `x + 1 < y` then `x + 1` is not the greatest number, and likewise for the other side.
    /// Over the trips of a loop these add up to one range, which shows that `x + k` does not wrap.
    fn corollaries(&self, graph: &Graph) -> impl Iterator<Item = Self> {
        let node = graph.node(self.term);
        let is_strict = matches!(node.op, Op::Ult | Op::Slt) && self.set.single() == Some(1);
        let sides = [(node.args[0], u64::MAX), (node.args[1], 0)].into_iter();
        let has_offset = move |e| graph.is_narrow(e) && graph.split_offset(e).0 != e;
        sides
            .filter(move |&(e, _)| is_strict && has_offset(e))
            .map(move |(term, end)| {
                let max = graph.max(term);
                let bias = if node.op == Op::Slt { sign_bit(max) } else { 0 };
                let set = Set::from(Interval::point(end ^ bias, max)).complement();
                Self { term, set }
            })
    }

    /// Whether it is plain that this fact and `other` cannot both hold.
    fn excludes(self, other: Self, graph: &mut Graph) -> bool {
        self.is_impossible(graph) || {
            let mine = self.lowered(graph, 0);
            let theirs = other.lowered(graph, 0);
            mine.term == theirs.term && mine.set.is_subset(&theirs.set.complement())
        }
    }
}

/// The facts of every condition that has been asked about.
#[derive(Default)]
pub(crate) struct Facts {
    all: Vec<Fact>,
    spans: FxHashMap<Expr, (u32, u32)>,
    runs: usize,
}

impl Facts {
    /// Roughly the bytes that this takes.
    pub fn footprint(&self) -> usize {
        self.all.len() * size_of::<Fact>() + self.spans.len() * 24 + self.runs * 16
    }

    /// Facts that all hold just when `condition` is true.
    #[inline]
    pub fn of(&mut self, graph: &mut Graph, condition: Expr) -> &[Fact] {
        let known = self.spans.get(&condition).copied();
        let (start, end) = known.unwrap_or_else(|| self.translate(graph, condition));
        &self.all[start as usize..end as usize]
    }

    fn translate(&mut self, graph: &mut Graph, condition: Expr) -> (u32, u32) {
        let start = self.all.len() as u32;
        let mut pending = vec![Fact::truth(condition, true)];
        let mut pieces = 0;
        while let Some(fact) = pending.pop() {
            pieces += 1;
            let mut fact = fact.lowered(graph, 0);
            let mut halves = fact.halves(graph, pieces);
            if halves.is_none()
                && let Some(merged) = fact.merged(graph, ALTERNATIONS)
            {
                fact = merged;
                halves = fact.halves(graph, pieces);
            }
            if fact.is_impossible(graph) {
                fact.set = Set::empty(fact.set.max);
            } else if fact.clone().negated().is_impossible(graph) {
                continue;
            } else if let Some(halves) = halves {
                pending.extend(halves);
                continue;
            }
            pending.extend(fact.corollaries(graph));
            self.runs += fact.set.runs().len();
            self.all.push(fact);
        }
        let span = (start, self.all.len() as u32);
        self.spans.insert(condition, span);
        span
    }
}
