//! An 8-bit counter for each way out of each decision of the source.
//!
//! They are added before any optimisation, which would merge the cases of a `switch` and the parts
//! of a condition, and so hide them from the fuzzer.

use ucsan_runtime::abi::fast::COUNTER_SECTION;

use crate::ir::{Block, Builder, Numbered, Opcode, Value};
use crate::prepare::marks::CLEANUP;

/// How the name of each unit's array begins.
pub const NAME: &str = "__ucsan_counters";
/// The runtime scans this many at once.
const CHUNK: u64 = 64;

pub struct Counters {
    b: Builder,
    /// Stands in for the array until its length is known.
    array: Value,
    used: u64,
}

impl Counters {
    pub fn new(b: Builder) -> Self {
        let array = b.declare_variable(NAME, b.int(8));
        Self { b, array, used: 0 }
    }

    /// Counts the decisions of a function whose locals are still in memory.
    pub fn add_to(&mut self, function: Value) {
        let used_before = self.used;
        for instruction in function.instructions() {
            if self.is_decision(instruction) {
                self.count_edges(instruction);
            } else if instruction.is(Opcode::LLVMSelect) {
                self.count_outcomes(instruction.operand(0), instruction);
            } else if instruction.is(Opcode::LLVMPHI) {
                // The last operand of `&&` or `||` has no branch of its own where its value is used.
                let incoming = instruction.incoming().into_iter();
                for (value, from) in incoming.filter(|(value, _)| !value.is(Opcode::LLVMPHI)) {
                    self.count_outcomes(value, from.terminator());
                }
            }
        }
        // The choice of a function from a table is a decision too.
        let is_called = |user: Value| user.is_call() && user.callee() == function;
        if self.used == used_before && !function.users().all(is_called) {
            self.b.before(function.entry().terminator());
            self.increment();
        }
    }

    pub fn finish(self, unit_id: u64) {
        let zeros = self.b.int(8).array(self.used.next_multiple_of(CHUNK));
        let name = format!("{NAME}.{unit_id:x}");
        let array = self.b.add_to_section(COUNTER_SECTION, &name, zeros.zero());
        self.array.replace_uses(array.aligned(CHUNK as u32));
        self.array.erase_variable();
    }

    fn is_decision(&self, terminator: Value) -> bool {
        let condition = terminator.condition();
        condition.is_some_and(|condition| !condition.is_constant())
            && !self.b.is_annotated(terminator, CLEANUP)
    }

    fn count_edges(&mut self, decision: Value) {
        let b = self.b;
        let mut targets_with_phis = Numbered::default();
        for (index, target) in (0..).zip(decision.successors()) {
            if target.first().is(Opcode::LLVMPHI) {
                targets_with_phis.insert(target);
            } else if !self.is_implied(target) {
                b.before(decision).at_end(decision.block());
                let edge = b.next_block();
                b.at_end(edge);
                self.increment();
                b.jump(target);
                decision.set_successor(index, edge);
            }
        }
        for target in targets_with_phis {
            b.before(decision)
                .on_edge(decision, target, || self.increment());
        }
    }

    /// Whether the one edge into a block always leads on to a decision, whose counters then count it.
    fn is_implied(&self, block: Block) -> bool {
        let may_not_return = |at: &Value| at.is_call() && at.intrinsic().is_none();
        block.predecessors().nth(1).is_none()
            && self.is_decision(block.terminator())
            && !block.instructions().iter().any(may_not_return)
    }

    /// Counts both values of a condition without branching on it.
    fn count_outcomes(&mut self, condition: Value, before: Value) {
        let b = self.b;
        if condition.ty() == b.int(1) && !condition.is_constant() && condition != before {
            b.before(before);
            self.add(b.bits(condition, 8));
            self.add(b.bits(b.not(condition), 8));
        }
    }

    fn increment(&mut self) {
        self.add(self.b.int(8).constant(1u8));
    }

    fn add(&mut self, amount: Value) {
        let b = self.b;
        let counter = b.offset(self.array, self.used);
        b.store(b.add(b.load(b.int(8), counter), amount), counter);
        self.used += 1;
    }
}
