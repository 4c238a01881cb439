//! Finds where an object must be of a class with virtual functions: at a virtual call, and at a
//! `static_cast` to a derived class.
//!
//! Neither names the class in the IR. So the build has clang add the tests of its control-flow
//! integrity. Each becomes a mark, and the rest of it is removed, which leaves the code as it was.
//!
//! ```text
//!        br (%p != null), %check, %next
//! check: %table = load %p                                 =>   call @ucsan.class(%p, hash of "1K", 1)
//!        br @llvm.type.test(%table, "_ZTS1K"), %next, %bad
//! ```

use ucsan_runtime::abi::hash_name;

use super::marks;
use crate::ir::{Builder, Linkage, Opcode, Set, Value};
use crate::options::Options;

/// On each instruction that clang has added for a test.
pub(super) const ADDED: &str = "nosanitize";
/// What clang defines in each unit for the sake of those tests.
const HELPERS: [&str; 2] = ["__cfi_check", "__cfi_check_fail"];

pub fn resolve(b: Builder, options: &Options) {
    let helpers = HELPERS.map(|name| b.find_function(name));
    if helpers.contains(&None) {
        return;
    }
    for helper in helpers.into_iter().flatten() {
        // No function with such a name is listed or instrumented.
        helper.set_name("ucsan.unused");
        helper.set_linkage(Linkage::LLVMInternalLinkage);
    }
    let Some(intrinsic) = b.find_function("llvm.type.test") else {
        return;
    };
    let mut changed = Set::default();
    for test in Vec::from_iter(intrinsic.users()) {
        let function = test.block().function();
        changed.insert(function);
        if helpers.contains(&Some(function)) || !replace(b, test, options) {
            test.replace(b.int(1).ones());
        }
    }
    for function in changed {
        join_blocks(b, function);
    }
}

/// Undoes the splitting of blocks, once the tests have become jumps.
pub(super) fn join_blocks(b: Builder, function: Value) {
    function.remove_unreachable_blocks();
    let is_added_jump =
        |at: &Value| at.is_branch() && at.condition().is_none() && b.is_annotated(*at, ADDED);
    Vec::from_iter(function.instructions().filter(is_added_jump))
        .into_iter()
        .for_each(Value::absorb_target);
}

/// Says whether the test had the form above.
fn replace(b: Builder, test: Value, options: &Options) -> bool {
    let (table, block) = (test.operand(0), test.block());
    if !table.is(Opcode::LLVMLoad) || block.terminator().condition() != Some(test) {
        return false;
    }
    let object = table.operand(0);
    // A virtual call loads the table in any case.
    let is_cast = b.is_annotated(table, ADDED);
    if options.explores() {
        let spelling = test.operand(1).spelling();
        let name = spelling.split('"').nth(1);
        let name = name.and_then(|name| name.strip_prefix("_ZTS"));
        let hash = name.map_or(0, |name| hash_name(name.bytes()));
        b.before(test).call_named(
            marks::CLASS,
            b.void(),
            &[object, b.i64(hash), b.i32(is_cast.into())],
        );
    }
    let tests_for_null = |branch: &Value| {
        is_cast
            && b.is_annotated(*branch, ADDED)
            && branch
                .condition()
                .is_some_and(|test| test.is(Opcode::LLVMICmp) && test.operand(0) == object)
    };
    let before = block.predecessors().next().map(|block| block.terminator());
    for branch in before
        .filter(tests_for_null)
        .into_iter()
        .chain([block.terminator()])
    {
        let (condition, from) = (branch.operand(0), branch.block());
        b.before(branch).jump(branch.successors()[0]);
        branch.erase();
        condition.erase();
        b.annotate(from.terminator(), ADDED);
    }
    if is_cast {
        // The code that was to report a failure still names it.
        table.replace(table.ty().zero());
    }
    true
}
