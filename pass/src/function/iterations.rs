//! Tells the runtime which input-dependent decisions keep a loop going.

use std::mem::offset_of;

use ucsan_model::SiteKind;
use ucsan_runtime::abi::{LoopStep, c};

use super::state::Instrumenter;
use crate::hooks::thread;
use crate::ir::{Block, Value};

/// The loops that a call feeds, and `ucsan_thread.decisions` before it.
pub type Watch = Option<(Vec<usize>, Value)>;

impl Instrumenter<'_> {
    /// In the entry block.
    pub(super) fn allocate_loops(&mut self) {
        let b = self.b;
        let ty = b.int(64).array(size_of::<c::ucsan_loop>() as u64 / 8);
        for each in &self.loops.all {
            let site = self.catalogue.sites.add(SiteKind::Loop, each.location);
            self.loops.counters.push((site, b.alloca(ty, b.i32(1))));
        }
    }

    fn counter_field(&self, index: usize, offset: usize) -> Value {
        self.b.offset(self.loops.counters[index].1, offset as u64)
    }

    /// At the end of a block.
    pub(super) fn enter_loops(&self, block: Block) {
        let b = self.b;
        for &index in self.loops.entered.get(&block).into_iter().flatten() {
            let field = |offset| self.counter_field(index, offset);
            let decisions = b.load_word(thread!(b, decisions));
            b.store(decisions, field(offset_of!(c::ucsan_loop, decisions)));
            b.store(b.i32(0), field(offset_of!(c::ucsan_loop, count)));
        }
    }

    /// At the start of a block.
    pub(super) fn start_iteration(&self, block: Block) {
        if let Some(&index) = self.loops.by_header.get(&block) {
            let counted = self.counter_field(index, offset_of!(c::ucsan_loop, counted));
            self.b.store(self.b.i32(0), counted);
        }
    }

    /// After the decision that ends `block`. `taken` is given the step for each successor, and
    /// builds the one that applies.
    pub(super) fn report_steps(
        &mut self,
        block: Block,
        label: Value,
        taken: impl Fn(&dyn Fn(Block) -> Value) -> Value,
    ) {
        let b = self.b;
        let Some(concerned) = self.loops.decided.get(&block).cloned() else {
            return;
        };
        self.when(b.is_set(label), |this| {
            for (index, can_leave) in concerned {
                let (each, (site, counter)) = (&this.loops.all[index], this.loops.counters[index]);
                let step = |to: Block| match to {
                    _ if !can_leave => LoopStep::Steers,
                    to if to == each.header => LoopStep::Repeats,
                    to if each.blocks.contains(&to) => LoopStep::Stays,
                    _ => LoopStep::Leaves,
                };
                let step = taken(&|to| b.i32(step(to) as u32));
                b.tell("loop", &[site, counter, step]);
            }
        });
    }

    /// Before a call.
    pub(super) fn watch_decisions(&mut self, call: Value) -> Watch {
        let loops = self.loops.fed.remove(&call)?;
        Some((loops, self.b.load_word(thread!(self.b, decisions))))
    }

    /// After a call: a concrete result that was decided by input steers as a labelled one does.
    pub(super) fn report_decisions(&mut self, watch: Watch) {
        let (b, Some((loops, before))) = (self.b, watch) else {
            return;
        };
        let has_decided = b.ne(b.load_word(thread!(b, decisions)), before);
        self.when(has_decided, |this| {
            for (site, counter) in loops.into_iter().map(|index| this.loops.counters[index]) {
                b.tell("loop", &[site, counter, b.i32(LoopStep::Steers as u32)]);
            }
        });
    }
}
