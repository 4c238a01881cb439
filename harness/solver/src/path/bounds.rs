//! The range of a node, given the facts about it and about the nodes beneath it.

use ucsan_runtime::abi::Op;

use super::Path;
use crate::domain::Range;
use crate::graph::{Expr, Graph};

/// How far below a node facts are looked for, which also bounds the stack.
const DEPTH: u32 = 40 * LEVEL;
/// What one level counts for. A link in a chain of choices, as from `strlen`, counts for one.
const LEVEL: u32 = 8;

impl Path {
    /// What a narrow `e` can be if all facts hold. The facts that this uses become relevant, and
    /// the query is [`refuted`](Self::refuted) if they leave some node no value.
    #[inline]
    pub fn bounds(&mut self, graph: &mut Graph, e: Expr) -> Range {
        self.bounds_within(graph, e, DEPTH)
    }

    fn bounds_within(&mut self, graph: &mut Graph, e: Expr, depth: u32) -> Range {
        let node = graph.node(e);
        let state = &self.nodes[e.index()];
        let leaf = matches!(node.op, Op::Const | Op::Input);
        if leaf && state.fact == 0 {
            return graph.range(e);
        }
        match self.ranges.get(state.range as usize) {
            Some(&(owner, range)) if owner == e => return range,
            _ => self.work += 1,
        }
        let mut range = graph.range(e);
        if !leaf && depth > 0 {
            let cost = if node.op == Op::Ite { 1 } else { LEVEL };
            range = self.bounds_from_operands(graph, e, depth.saturating_sub(cost));
        }
        if let Some(set) = self.allowed(e) {
            let possible = set.single().is_none_or(|only| range.contains(only));
            match set.clip(range.interval) {
                Some(interval) if possible => range = Range::new(interval, range.must, range.may),
                _ => self.refuted = true,
            }
            self.mark_relevant(e);
        }
        if leaf || depth > 0 {
            self.nodes[e.index()].range = self.ranges.len() as u32;
            self.ranges.push((e, range));
        }
        range
    }

    fn bounds_from_operands(&mut self, graph: &mut Graph, e: Expr, depth: u32) -> Range {
        let node = graph.node(e);
        if let Some(byte) = graph.sole_byte(e) {
            let Some(set) = self.allowed(byte) else {
                return graph.range(e);
            };
            if !matches!(node.op, Op::ZExt | Op::SExt | Op::Add | Op::Shl) {
                let max = graph.max(e);
                let table = graph.tabulation(e);
                let runs = set.runs().iter();
                let values = runs.flat_map(|&(low, high)| &table[low as usize..=high as usize]);
                let range = Range::of(values.copied(), max);
                self.mark_relevant(byte);
                return range.unwrap_or(graph.range(e));
            }
        }
        if let Some(opposite) = graph.opposite(node)
            && let Some(truth) = self.allowed(opposite).and_then(|set| set.single())
        {
            self.mark_relevant(opposite);
            return Range::point(truth ^ 1, 1);
        }
        if matches!(node.op, Op::Eq | Op::Ne)
            && let Some(k) = graph.as_constant(node.args[1])
            && let Some(set) = self.allowed(node.args[0])
            && !set.contains(k as u64)
        {
            // The constant may lie in a gap that no interval shows.
            self.mark_relevant(node.args[0]);
            return Range::point((node.op == Op::Ne).into(), 1);
        }
        let mut operands = node.args.map(|e| graph.range(e));
        let mut news = false;
        for (range, &operand) in operands.iter_mut().zip(node.operands()) {
            if graph.is_narrow(operand) {
                let bounds = self.bounds_within(graph, operand, depth);
                news |= std::mem::replace(range, bounds) != bounds;
            }
        }
        if !news {
            return graph.range(e);
        }
        graph.transfer(node, |e| {
            let position = node.operands().iter().position(|&operand| operand == e);
            position.map_or(graph.range(e), |i| operands[i])
        })
    }
}
