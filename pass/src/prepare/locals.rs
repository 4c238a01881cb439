//! Turns the locals whose address is never used into SSA values. The others become objects.

use super::marks;
use crate::ir::{Builder, Opcode, Value};
use crate::options::Options;

pub fn promote(b: Builder, function: Value, options: &Options, has_scopes: bool) {
    let instructions = function.instructions();
    let locals: Vec<_> = instructions
        .iter()
        .copied()
        .filter(|local| local.is_static_local())
        .collect();
    gather(function);
    let jumps_back = jumps_back(&instructions);
    let promoted: Vec<_> = (locals.into_iter())
        .filter(|local| {
            !jumps_back && local.operand(0).integer() == Some(1) && local.is_promotable()
        })
        .collect();
    let mut starts = Vec::new();
    if let Some(body) = function
        .entry()
        .instructions()
        .into_iter()
        .find(|at| !at.is_static_local())
    {
        for &local in promoted
            .iter()
            .filter(|local| local.users().any(|user| user.is(Opcode::LLVMLoad)))
        {
            let scopes = local.users().filter(|user| {
                user.intrinsic()
                    .is_some_and(|name| name == "lifetime.start")
            });
            for at in scopes.chain([body]).collect::<Vec<_>>() {
                starts.push(forget(b.before(at), local, options));
            }
        }
    }
    function.promote(&promoted);
    starts
        .into_iter()
        .filter(|start| start.is_instruction() && !start.is_used())
        .for_each(Value::erase);
    if !has_scopes {
        function
            .instructions()
            .into_iter()
            .filter(|at| at.is_lifetime_marker())
            .for_each(Value::erase);
    }
}

/// After a `longjmp`, programs expect of every variable what C promises of volatile ones.
pub fn jumps_back(instructions: &[Value]) -> bool {
    instructions
        .iter()
        .any(|at| at.is_call() && at.has_attribute("returns_twice"))
}

/// Moves the fixed locals to the start of the entry block, which stays in one piece.
pub fn gather(function: Value) {
    let entry = function.entry().instructions();
    if let Some(at) = entry.iter().position(|at| !at.is_static_local()) {
        entry[at..]
            .iter()
            .filter(|local| local.is_static_local())
            .for_each(|local| local.move_before(entry[at]));
    }
}

/// Stores an uninitialised value. Promotion would otherwise choose whatever suits it.
fn forget(b: Builder, local: Value, options: &Options) -> Value {
    let ty = local
        .users()
        .find(|user| user.is(Opcode::LLVMLoad))
        .map_or(local.allocated_type(), Value::ty);
    let mut value = ty.zero();
    if options.has_labels() {
        value = b.freeze(value);
        b.annotate(value, marks::UNDEFINED, None);
    }
    b.store(value, local);
    value
}
