//! Branches, switches and the other ends of blocks.

use ucsan_model::SiteKind;

use super::Instrumenter;
use crate::ir::{Block, Map, Module, Value};
use crate::options::Options;
use crate::prepare::marks;

/// One byte for each way out of each decision in a function.
pub struct Coverage {
    bytes: Value,
    used: u64,
}

impl Coverage {
    pub fn new(module: Module, blocks: &[Block], options: &Options) -> Self {
        let decisions = blocks
            .iter()
            .map(|block| block.terminator())
            .filter(|end| end.condition().is_some());
        let edges: usize = decisions.map(|end| end.successors().len()).sum();
        let bytes = match options.explores() && edges > 0 {
            true => module
                .add_variable("ucsan.covered", module.int(8).array(edges as u64).zero())
                .aligned(1),
            false => module.pointer().zero(),
        };
        Self { bytes, used: 0 }
    }
}

impl Instrumenter<'_> {
    fn coverage_bytes(&mut self, count: u64) -> Value {
        self.coverage.used += count;
        self.b
            .offset(self.coverage.bytes, self.coverage.used - count)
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
            self.when(
                b.or(b.is_set(label), b.is_clear(b.load(b.int(8), covered))),
                |this| {
                    b.tell("branch", &[site, label, b.bits(condition, 32), covered]);
                    let sides = branch.successors();
                    this.report_steps(block, label, |step| {
                        b.select(condition, step(sides[0]), step(sides[1]))
                    });
                },
            );
        }
        self.enter_loops(block);
        self.keep(branch);
    }

    pub(super) fn switch(&mut self, switch: Value, block: Block) {
        let (b, default) = (self.b, switch.successors()[0]);
        let (mut targets, mut numbers, mut cases) = (Vec::new(), Map::default(), Vec::new());
        for (value, target) in switch.cases().into_iter().filter(|case| case.1 != default) {
            let number = *numbers.entry(target).or_insert_with(|| {
                targets.push(target);
                targets.len() as u64 - 1
            });
            cases.push((number, value));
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
                b.record(&[
                    b.bits(wide, 64),
                    b.bits(b.lshr(wide, wide.ty().constant(64u32)), 64),
                    b.i64(number),
                ])
            };
            let rows: Vec<_> = cases.iter().map(row).collect();
            let table = b
                .add_variable("ucsan.cases", rows[0].ty().list(&rows))
                .read_only();
            b.tell(
                "switch",
                &[
                    sites[0],
                    label,
                    b.bits(value, 128),
                    b.i32(value.ty().bits()),
                    table,
                    b.i32(rows.len() as u32),
                ],
            );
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
                b.tell("concretise", &[this.site(SiteKind::Other), label, target])
            });
        } else {
            self.require_initialised(target);
        }
        self.keep(jump);
    }

    pub(super) fn unreachable(&mut self, instruction: Value) {
        let b = self.b;
        if self.options.explores() {
            b.tell("unreachable", &[self.site(SiteKind::Other)]);
        } else {
            // Or the optimiser would drop the path that leads here, with its checks.
            b.call_named("llvm.trap", b.void(), &[]);
        }
        self.keep(instruction);
    }
}
