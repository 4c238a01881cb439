//! Gives C's compound literals the lifetime markers that clang leaves out.
//!
//! A literal is a local with neither a name nor markers, and lives until its block ends. The debug
//! information says which instructions lie in that block.

use crate::ir::{Builder, Opcode, Scope, Set, Value};

pub fn mark_scopes(b: Builder, function: Value) {
    // A temporary of C++ has markers already, or else may be bound to a reference.
    if function.name().starts_with("_Z") || function.personality().is_some() {
        return;
    }
    let named: Set<_> = function
        .source_variables()
        .iter()
        .map(|variable| variable.value)
        .collect();
    let instructions: Vec<_> = function.instructions().collect();
    let is_candidate = |local: &&Value| {
        local.is_static_local() && !named.contains(*local) && is_passed_on(**local)
    };
    for &local in instructions.iter().filter(is_candidate) {
        let users: Set<_> = local.users().collect();
        let Some(&first) = instructions.iter().find(|at| users.contains(*at)) else {
            continue;
        };
        let Some(block) = scope_of(first).filter(|&scope| Some(scope) != function.scope()) else {
            continue;
        };
        let is_inside = |user: &Value| {
            !user.is_lifetime_marker() && scope_of(*user).is_none_or(|scope| block.encloses(scope))
        };
        if first.is(Opcode::LLVMPHI) || !users.iter().all(is_inside) {
            continue;
        }
        for exit in exits(first, block) {
            b.before(exit)
                .call_named("llvm.lifetime.end.p0", b.void(), &[local]);
        }
        b.before(first)
            .call_named("llvm.lifetime.start.p0", b.void(), &[local]);
    }
}

fn scope_of(instruction: Value) -> Option<Scope> {
    let location = instruction.source_location()?;
    location.inlined_at().is_none().then(|| location.scope())
}

/// Whether a pointer is put to any use but an access.
fn is_passed_on(pointer: Value) -> bool {
    pointer.users().any(|user| match user.opcode() {
        Some(Opcode::LLVMGetElementPtr) => is_passed_on(user),
        _ => !user.accesses(pointer) && user.intrinsic().is_none(),
    })
}

/// On each path from an instruction, the first that lies outside a block. Jumps do not count, since
/// clang places some of them in the block around the one that they belong to.
fn exits(start: Value, block: Scope) -> Vec<Value> {
    let is_outside = |at: &Value| {
        at.next().is_some()
            && !at.is(Opcode::LLVMPHI)
            && scope_of(*at).is_some_and(|scope| !block.encloses(scope))
    };
    let (mut found, mut seen, mut open) = (Vec::new(), Set::default(), vec![start]);
    while let Some(from) = open.pop() {
        match std::iter::successors(Some(from), |at| at.next()).find(is_outside) {
            Some(exit) => found.push(exit),
            None => {
                let next = from.block().successors().into_iter();
                open.extend(next.filter(|&to| seen.insert(to)).map(|to| to.first()));
            }
        }
    }
    found
}
