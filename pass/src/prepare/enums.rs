//! Finds where a C++ enum with no fixed type is loaded, since it holds only as many bits as its names need.
//!
//! The IR does not say which loads those are. So the build has clang add its own test. Each becomes a
//! mark, and the rest of it is removed, which leaves the code as it was.
//!
//! ```text
//! br (%value <= 3), %next, %trap   =>   call @ucsan.enum(%value, 3)
//! ```

use super::classes::{ADDED, join_blocks};
use super::marks;
use crate::ir::{Builder, Opcode, Set, Value};
use crate::options::Options;

/// Clang's number for the test that a loaded value is valid.
const INVALID_VALUE: i64 = 10;

pub fn resolve(b: Builder, options: &Options) {
    let Some(trap) = b.find_function("llvm.ubsantrap") else {
        return;
    };
    let traps = trap
        .users()
        .filter(|call| call.is_call() && call.operand(0).integer() == Some(INVALID_VALUE));
    let before = traps.flat_map(|call| call.block().predecessors());
    let mut changed = Set::default();
    for branch in Vec::from_iter(before.map(|block| block.terminator())) {
        let Some(test) = branch.condition().filter(|&test| is_added(b, test)) else {
            continue;
        };
        let block = branch.block();
        changed.insert(block.function());
        // An enum with negative names has two comparisons, and gets no mark.
        if options.explores() && test.is(Opcode::LLVMICmp) && test.operand(0).ty() == b.int(32) {
            let arguments = [test.operand(0), test.operand(1)];
            b.before(test).call_named(marks::ENUM, b.void(), &arguments);
        }
        b.before(branch).jump(branch.successors()[0]);
        branch.erase();
        b.annotate(block.terminator(), ADDED);
        let parts = Vec::from_iter(test.operands().filter(|&part| is_added(b, part)));
        test.erase();
        parts.into_iter().for_each(Value::erase);
    }
    for function in changed {
        join_blocks(b, function);
    }
}

fn is_added(b: Builder, value: Value) -> bool {
    (value.is(Opcode::LLVMICmp) || value.is(Opcode::LLVMAnd))
        && value.ty() == b.int(1)
        && b.is_annotated(value, ADDED)
}
