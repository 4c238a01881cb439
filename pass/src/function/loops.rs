//! Tells the runtime which input-dependent decisions keep a loop going.

use std::mem::offset_of;

use ucsan_model::SiteKind;
use ucsan_runtime::abi::{LoopStep, c};

use super::Instrumenter;
use super::flow::Flow;
use crate::hooks::thread;
use crate::ir::{Block, Location, Map, Opcode, Set, Value};
use crate::prepare::marks;

struct Loop {
    header: Block,
    blocks: Set<Block>,
    location: Option<Location>,
}

/// The loops whose end can depend on input. The maps hold indices of loops.
#[derive(Default)]
pub struct Loops {
    all: Vec<Loop>,
    /// The site and the `ucsan_loop` of each.
    counters: Vec<(Value, Value)>,
    by_header: Map<Block, usize>,
    /// By the block that leads into them.
    entered: Map<Block, Vec<usize>>,
    /// By the block whose decision concerns them, with whether it can leave the loop itself.
    decided: Map<Block, Vec<(usize, bool)>>,
    /// By a call whose result an exit test depends on.
    fed: Map<Value, Vec<usize>>,
}

/// The loops that a call feeds, and `ucsan_thread.decisions` before it.
pub type Watch = Option<(Vec<usize>, Value)>;

impl Loops {
    pub fn find(function: Value, flow: &Flow) -> Self {
        let forest = function.loops();
        let dominators: Map<_, _> = forest.dominators.into_iter().collect();
        let mut loops = Self::default();
        for members in forest.members.chunk_by(|a, b| a.0 == b.0) {
            let header = members[0].0;
            let blocks: Set<_> = members.iter().map(|member| member.1).collect();
            let leaves = |block: &Block| {
                block.terminator().condition().is_some()
                    && block.successors().iter().any(|to| !blocks.contains(to))
            };
            let exits: Vec<_> = members
                .iter()
                .map(|member| member.1)
                .filter(leaves)
                .collect();
            let (mut deciders, calls) = slice(header, &blocks, &exits, &dominators);
            deciders.retain(|block| {
                block
                    .terminator()
                    .condition()
                    .is_some_and(|condition| flow.may_have_label(condition))
            });
            if deciders.is_empty() && calls.is_empty() {
                continue;
            }
            let index = loops.all.len();
            deciders.into_iter().for_each(|block| {
                loops
                    .decided
                    .entry(block)
                    .or_default()
                    .push((index, leaves(&block)))
            });
            calls
                .into_iter()
                .for_each(|call| loops.fed.entry(call).or_default().push(index));
            for block in header
                .predecessors()
                .filter(|block| !blocks.contains(block))
            {
                loops.entered.entry(block).or_default().push(index);
            }
            loops.by_header.insert(header, index);
            let candidates = exits
                .iter()
                .filter(|&&exit| exit == header)
                .map(|exit| exit.terminator())
                .chain(header.instructions());
            let location = candidates
                .filter_map(Value::location)
                .find(|at| at.line() != 0);
            loops.all.push(Loop {
                header,
                blocks,
                location,
            });
        }
        loops
    }
}

/// The decisions and the calls within a loop that its exit tests depend on, those tests included.
fn slice(
    header: Block,
    blocks: &Set<Block>,
    exits: &[Block],
    dominators: &Map<Block, Block>,
) -> (Vec<Block>, Vec<Value>) {
    let (mut deciders, mut calls) = (Vec::new(), Vec::new());
    let (mut seen, mut merges) = (Set::default(), Set::default());
    let mut open: Vec<_> = exits.iter().map(|exit| exit.terminator()).collect();
    while let Some(value) = open.pop() {
        if !value.is_instruction() || !blocks.contains(&value.block()) || !seen.insert(value) {
            continue;
        }
        open.extend(value.operands());
        if value.condition().is_some() {
            deciders.push(value.block());
        } else if value.is_call() && !value.callee().is_intrinsic() && !marks::is_mark(value) {
            calls.push(value);
        } else if value.is(Opcode::LLVMPHI)
            && value.block() != header
            && merges.insert(value.block())
        {
            let choosers = choosers(value.block(), dominators)
                .into_iter()
                .map(Block::terminator);
            open.extend(choosers.filter(|end| end.condition().is_some()));
        }
    }
    (deciders, calls)
}

/// The blocks that decide by which edge `merge` is reached: those from its dominator to it.
fn choosers(merge: Block, dominators: &Map<Block, Block>) -> Vec<Block> {
    let (mut found, mut seen) = (Vec::new(), Set::from_iter([merge]));
    let mut open: Vec<_> = merge.predecessors().collect();
    while let Some(block) = open.pop() {
        if seen.insert(block) {
            found.push(block);
            if dominators.get(&merge) != Some(&block) {
                open.extend(block.predecessors());
            }
        }
    }
    found
}

impl Instrumenter<'_> {
    /// In the entry block.
    pub(super) fn allocate_loops(&mut self) {
        let b = self.b;
        let ty = b.int(64).array(size_of::<c::ucsan_loop>() as u64 / 8);
        let counter = |each: &Loop| {
            (
                self.catalogue.sites.add(SiteKind::Loop, each.location),
                b.alloca(ty, b.i32(1)),
            )
        };
        self.loops.counters = self.loops.all.iter().map(counter).collect();
    }

    fn counter_field(&self, index: usize, offset: usize) -> Value {
        self.b.offset(self.loops.counters[index].1, offset as u64)
    }

    /// At the end of a block.
    pub(super) fn enter_loops(&self, block: Block) {
        let b = self.b;
        for &index in self.loops.entered.get(&block).into_iter().flatten() {
            b.store(
                b.load(b.int(64), thread!(b, decisions)),
                self.counter_field(index, offset_of!(c::ucsan_loop, decisions)),
            );
            b.store(
                b.i32(0),
                self.counter_field(index, offset_of!(c::ucsan_loop, count)),
            );
        }
    }

    /// At the start of a block.
    pub(super) fn start_iteration(&self, block: Block) {
        if let Some(&index) = self.loops.by_header.get(&block) {
            self.b.store(
                self.b.i32(0),
                self.counter_field(index, offset_of!(c::ucsan_loop, counted)),
            );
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
                b.tell(
                    "loop",
                    &[site, counter, taken(&|to| b.i32(step(to) as u32))],
                );
            }
        });
    }

    /// Before a call.
    pub(super) fn watch_decisions(&mut self, call: Value) -> Watch {
        let b = self.b;
        self.loops
            .fed
            .remove(&call)
            .map(|loops| (loops, b.load(b.int(64), thread!(b, decisions))))
    }

    /// After a call: a concrete result that was decided by input steers as a labelled one does.
    pub(super) fn report_decisions(&mut self, watch: Watch) {
        let (b, Some((loops, before))) = (self.b, watch) else {
            return;
        };
        self.when(
            b.ne(b.load(b.int(64), thread!(b, decisions)), before),
            |this| {
                for (site, counter) in loops.into_iter().map(|index| this.loops.counters[index]) {
                    b.tell("loop", &[site, counter, b.i32(LoopStep::Steers as u32)]);
                }
            },
        );
    }
}
