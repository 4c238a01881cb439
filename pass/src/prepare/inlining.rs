//! With the checkers alone and optimisation: inlines, and breaks up locals, before instrumenting.
//!
//! Shadows make a function look too large to inline, and a local that is an object stays in memory.
//! The passes used here neither add accesses nor change what a pointer is derived from.

use super::fields::stays_within;
use super::locals;
use crate::backend::Backend;
use crate::error::Error;
use crate::ir::{Builder, Module, Opcode, Set, Value};

/// A function that keeps a local in memory, or a divisor unknown.
const OPAQUE: &str = "ucsan.opaque";

pub fn run(backend: &Backend<'_>, b: Builder) -> Result<(), Error> {
    let is_defined = |function: &Value| !function.is_declaration();
    let definitions = || b.functions().into_iter().filter(is_defined);
    let split = || {
        let uses: Vec<_> = definitions()
            .flat_map(|function| keep_in_memory(b, function))
            .collect();
        let done = backend.run("function(sroa<preserve-cfg>)");
        uses.into_iter().for_each(Value::erase);
        done
    };
    split()?;
    definitions().for_each(keep_frames_apart);
    // A division by a constant zero would be folded away.
    definitions()
        .flat_map(Value::instructions)
        .for_each(|instruction| hide_divisor(b, instruction));
    backend.run("always-inline,cgscc(inline,function(early-cse,simplifycfg))")?;
    // The first round frees the locals whose address was kept in another.
    split()?;
    split()?;
    // A load that repeats an earlier one then needs neither a check nor a shadow.
    backend.run("function(early-cse<memssa>,simplifycfg)")?;
    for hidden in b.functions_named(OPAQUE) {
        for call in hidden.users().collect::<Vec<_>>() {
            call.replace(call.operand(0));
        }
    }
    for function in definitions() {
        function.remove_unreachable_blocks();
        locals::gather(function);
    }
    Ok(())
}

/// A `longjmp` ends the locals of the frames below its target, so callees must have frames.
fn keep_frames_apart(function: Value) {
    if locals::jumps_back(function) {
        let calls = function
            .instructions()
            .filter(|at| at.is_call() && !at.has_attribute("alwaysinline"));
        calls.for_each(|call| call.add_attribute("noinline"));
    }
}

fn hide_divisor(b: Builder, division: Value) {
    use Opcode::*;
    if matches!(
        division.opcode(),
        Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem)
    ) && division.ty().has_label()
        && division
            .operand(1)
            .integer()
            .is_none_or(|divisor| matches!(divisor, 0 | -1))
    {
        let ty = division.ty();
        let name = format!("{OPAQUE}.i{}", ty.bits());
        let hidden = b
            .before(division)
            .call_named(&name, ty, &[division.operand(1)]);
        hidden.callee().add_attribute("nounwind");
        division.set_operand(1, hidden);
    }
}

/// Gives an opaque use to each local that an access may misuse, and returns those uses.
fn keep_in_memory(b: Builder, function: Value) -> Vec<Value> {
    let jumps_back = locals::jumps_back(function);
    let objects = function
        .instructions()
        .filter(|&local| local.is_static_local() && (jumps_back || !is_safe(b.module, local)));
    let end = function.entry().terminator();
    objects
        .map(|local| b.before(end).call_named(OPAQUE, b.void(), &[local]))
        .collect()
}

/// Whether every access to a local is valid, whatever the input.
pub fn is_safe(module: Module, local: Value) -> bool {
    module
        .local_size(local)
        .is_some_and(|size| stays_within(module, local, 0, size))
        && !is_used_out_of_scope(local)
}

/// Whether some access can follow the end of a local's lifetime, with no new start between.
pub fn is_used_out_of_scope(local: Value) -> bool {
    let (mut accesses, mut open) = (Set::default(), vec![local]);
    let (mut starts, mut ends) = (Set::default(), Vec::new());
    while let Some(pointer) = open.pop() {
        for user in pointer.users() {
            match user.intrinsic().as_deref() {
                Some("lifetime.start") => _ = starts.insert(user),
                Some("lifetime.end") => ends.push(user),
                _ if user.is(Opcode::LLVMGetElementPtr) => open.push(user),
                _ => _ = accesses.insert(user),
            }
        }
    }
    let concerned: Set<_> = accesses
        .iter()
        .chain(&starts)
        .map(|at| at.block())
        .collect();
    let (mut seen, mut open) = (Set::default(), ends);
    while let Some(from) = open.pop() {
        let first = concerned.contains(&from.block()).then_some(from);
        let mut rest = std::iter::successors(first, |at| at.next());
        match rest.find(|at| accesses.contains(at) || starts.contains(at)) {
            Some(found) if accesses.contains(&found) => return true,
            Some(_) => {}
            None => {
                let next = from.block().successors().into_iter();
                open.extend(next.filter(|&to| seen.insert(to)).map(|to| to.first()));
            }
        }
    }
    false
}
