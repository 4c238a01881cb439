//! Finds the loops whose end can depend on input, and the decisions and calls that it depends on.

use super::flow::Flow;
use crate::ir::{Block, Location, Map, Numbered, Opcode, Set, Value};
use crate::prepare::marks;

pub struct Loop {
    pub header: Block,
    pub blocks: Numbered<Block>,
    pub location: Option<Location>,
}

/// The loops whose end can depend on input. The maps hold indices of loops.
#[derive(Default)]
pub struct Loops {
    pub all: Vec<Loop>,
    /// The site and the `ucsan_loop` of each.
    pub counters: Vec<(Value, Value)>,
    pub by_header: Map<Block, usize>,
    /// By the block that leads into them.
    pub entered: Map<Block, Vec<usize>>,
    /// By the block whose decision concerns them, with whether it can leave the loop itself.
    pub decided: Map<Block, Vec<(usize, bool)>>,
    /// By a call whose result an exit test depends on.
    pub fed: Map<Value, Vec<usize>>,
}

impl Loops {
    pub fn find(function: Value, flow: &Flow) -> Self {
        let forest = function.loops();
        let dominators: Map<_, _> = forest.dominators.into_iter().collect();
        let mut loops = Self::default();
        for members in forest.members.chunk_by(|a, b| a.0 == b.0) {
            let header = members[0].0;
            let blocks: Numbered<_> = members.iter().map(|member| member.1).collect();
            let leaves = |block: &Block| {
                block.terminator().condition().is_some()
                    && block.successors().iter().any(|to| !blocks.contains(to))
            };
            let exits: Vec<_> = blocks.iter().copied().filter(leaves).collect();
            let (mut deciders, calls) = slice(header, &blocks, &exits, &dominators);
            deciders.retain(|block| {
                let condition = block.terminator().condition();
                condition.is_some_and(|condition| flow.may_have_label(condition))
            });
            if deciders.is_empty() && calls.is_empty() {
                continue;
            }
            let index = loops.all.len();
            for block in deciders {
                let concerned = loops.decided.entry(block).or_default();
                concerned.push((index, leaves(&block)));
            }
            for call in calls {
                loops.fed.entry(call).or_default().push(index);
            }
            for block in header.predecessors().filter(|at| !blocks.contains(at)) {
                loops.entered.entry(block).or_default().push(index);
            }
            loops.by_header.insert(header, index);
            let test = exits.contains(&header).then(|| header.terminator());
            let mut candidates = test.into_iter().chain(header.instructions());
            let location = candidates.find_map(Value::source_location);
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
    blocks: &Numbered<Block>,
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
