//! Undoes the detours that clang makes for lifetime markers.
//!
//! A `break` from a scope with variables stores a number, jumps to a block that ends their
//! lifetimes, and goes on by a `switch` on that number. That hides which branch leaves a loop.
//!
//! ```text
//! store 2, %slot; br %cleanup                  lifetime.end(%x)
//! cleanup: lifetime.end(%x)              =>    br %after_loop
//!          switch (load %slot) [2: %after_loop, ...]
//! ```

use super::marks;
use crate::ir::{Block, Builder, Opcode, Value, Variable};

/// No scopes are nested deeper; this only ends a walk round a cycle.
const MAX_STEPS: usize = 256;

pub fn thread(b: Builder, function: Value) {
    let entry = function.entry().instructions();
    for slot in entry.into_iter().filter(|&local| is_slot(function, local)) {
        for user in slot.users().collect::<Vec<_>>() {
            if user.is(Opcode::LLVMLoad) {
                user.users()
                    .for_each(|switch| b.annotate(switch, marks::CLEANUP));
            } else if let Some((markers, jump, target)) = route(slot, user) {
                markers
                    .into_iter()
                    .for_each(|marker| b.before(jump).duplicate(marker));
                jump.set_successor(0, target);
            }
        }
    }
}

fn is_slot(function: Value, local: Value) -> bool {
    let is_held = |variable: &Variable| variable.value == local;
    let fits = |user: Value| match user.opcode() {
        Some(Opcode::LLVMStore) => user.operand(0).integer().is_some(),
        Some(Opcode::LLVMLoad) => user.users().all(|switch| switch.is(Opcode::LLVMSwitch)),
        _ => false,
    };
    local.is(Opcode::LLVMAlloca)
        && local.users().all(fits)
        && local.users().any(|user| user.is(Opcode::LLVMLoad))
        && !function.source_variables().iter().any(is_held)
}

/// The markers that are passed after `store`, the jump that follows it, and where that should go.
fn route(slot: Value, store: Value) -> Option<(Vec<Value>, Value, Block)> {
    let is_passive =
        |at: Value| at.is_lifetime_marker() || at.is(Opcode::LLVMLoad) && at.operand(0) == slot;
    let (mut markers, mut found) = (Vec::new(), None);
    let mut at = store.next()?;
    let jump = store.block().terminator();
    if !jump.is_branch() || jump.condition().is_some() {
        return None;
    }
    for _ in 0..MAX_STEPS {
        while is_passive(at) {
            markers.extend((at.is_call() && at.block() != store.block()).then_some(at));
            at = at.next()?;
        }
        let next = match at.condition() {
            None if at.is_branch() => at.successors()[0],
            Some(number)
                if number.is(Opcode::LLVMLoad)
                    && number.operand(0) == slot
                    && number.block() == at.block() =>
            {
                let cases = at.cases();
                let case = cases.iter().find(|case| case.0 == store.operand(0));
                let target = case.map_or(at.successors()[0], |case| case.1);
                if !target.first().is(Opcode::LLVMPHI) {
                    found = Some((markers.clone(), jump, target));
                }
                target
            }
            _ => break,
        };
        at = next.first();
    }
    found
}
