//! Branches, switches and the other ends of blocks.

use ucsan_model::SiteKind;

use super::state::Instrumenter;
use crate::ir::{Block, Numbered, Value};
use crate::prepare::marks;

impl Instrumenter<'_> {
    /// Gives the function one byte for each way out of each of its decisions.
    pub(super) fn allocate_coverage(&mut self, blocks: &[Block]) {
        let ends = blocks.iter().map(|block| block.terminator());
        let decisions = ends.filter(|end| end.condition().is_some());
        let edges: usize = decisions.map(|end| end.successors().len()).sum();
        if self.options.explores() && edges > 0 {
            let zeros = self.b.int(8).array(edges as u64).zero();
            self.coverage = self.b.add_variable("ucsan.covered", zeros).aligned(1);
        }
    }

    fn coverage_bytes(&mut self, count: u64) -> Value {
        self.coverage_used += count;
        self.b.offset(self.coverage, self.coverage_used - count)
    }

    /// What a terminator decides on, if exploration has to know. Otherwise checks it.
    fn decision(&mut self, terminator: Value) -> Option<Value> {
        let condition = terminator.condition()?;
        if !self.options.explores() {
            self.require_initialised(condition);
            return None;
        }
        (!self.b.is_annotated(terminator, marks::CLEANUP) && !condition.is_constant())
            .then_some(condition)
    }

    pub(super) fn branch(&mut self, branch: Value, block: Block) {
        let b = self.b;
        if let Some(condition) = self.decision(branch) {
            let (label, site) = (self.label(condition), self.site(SiteKind::Branch));
            let covered = b.index(b.int(8), self.coverage_bytes(2), &[b.bits(condition, 64)]);
            let is_news = b.or(b.is_set(label), b.is_clear(b.load(b.int(8), covered)));
            self.when(is_news, |this| {
                b.tell("branch", &[site, label, b.bits(condition, 32), covered]);
                let sides = branch.successors();
                this.report_steps(block, label, |step| {
                    b.select(condition, step(sides[0]), step(sides[1]))
                });
            });
        }
        self.enter_loops(block);
        self.keep(branch);
    }

    pub(super) fn switch(&mut self, switch: Value, block: Block) {
        let (b, default) = (self.b, switch.successors()[0]);
        let mut targets = Numbered::default();
        let mut cases = Vec::new();
        for (value, target) in switch.cases().into_iter().filter(|case| case.1 != default) {
            cases.push((targets.insert_full(target).0 as u64, value));
        }
        let Some(value) = self
            .decision(switch)
            .filter(|value| value.ty().has_label() && !targets.is_empty())
        else {
            self.enter_loops(block);
            return self.keep(switch);
        };
        let sites: Vec<_> = targets
            .iter()
            .map(|_| self.site(SiteKind::Branch))
            .collect();
        let label = self.label(value);
        self.when(b.is_set(label), |_| {
            cases.sort_by_key(|case| case.0);
            let row = |&(number, value): &(u64, Value)| {
                let wide = b.bits(value, 128);
                let high = b.lshr(wide, wide.ty().constant(64u32));
                b.record(&[b.bits(wide, 64), b.bits(high, 64), b.i64(number)])
            };
            let rows: Vec<_> = cases.iter().map(row).collect();
            let table = b.add_table("ucsan.cases", &rows, true);
            let count = b.i32(rows.len() as u32);
            let width = b.i32(value.ty().bits());
            let bits = b.bits(value, 128);
            b.tell("switch", &[sites[0], label, bits, width, table, count]);
        });
        self.enter_loops(block);
        self.keep(switch);
        let count = b.i32(targets.len() as u32);
        for (number, target) in (0..).zip(targets.into_iter().chain([default])) {
            let covered = self.coverage_bytes(1);
            b.on_edge(switch, target, || {
                self.when(b.is_clear(b.load(b.int(8), covered)), |_| {
                    b.tell("switch_edge", &[sites[0], b.i32(number), count, covered])
                });
                self.report_steps(block, label, |step| step(target));
            });
        }
    }

    pub(super) fn computed_jump(&mut self, jump: Value) {
        let (b, target) = (self.b, jump.operand(0));
        if self.options.explores() {
            let label = self.label(target);
            self.when(b.is_set(label), |this| {
                this.tell_here("concretise", &[label, target])
            });
        } else {
            self.require_initialised(target);
        }
        self.keep(jump);
    }

    pub(super) fn unreachable(&mut self, instruction: Value) {
        let b = self.b;
        if self.options.explores() {
            if self.checks_undefined {
                self.unchecked("what follows a place that is declared unreachable");
            }
            self.tell_here("unreachable", &[]);
        } else {
            // Or the optimiser would drop the path that leads here, with its checks.
            b.call_named("llvm.trap", b.void(), &[]);
        }
        self.keep(instruction);
    }
}
