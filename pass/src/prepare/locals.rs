//! Turns the locals whose address is never used into SSA values. The others become objects.

use super::marks;
use crate::ir::{Builder, Opcode, Type, Value};
use crate::options::Options;

pub fn promote(b: Builder, function: Value, options: &Options, has_scopes: bool) {
    let jumps_back = jumps_back(function);
    let mut promoted: Vec<_> = function.instructions().collect();
    promoted.retain(|local| local.is_static_local());
    let body = gather(function);
    promoted.retain(|local| {
        !jumps_back && local.operand(0).integer() == Some(1) && local.is_promotable()
    });
    let mut starts = Vec::new();
    for &local in &promoted {
        let Some(load) = local.users().find(|user| user.is(Opcode::LLVMLoad)) else {
            continue;
        };
        let scopes = local
            .users()
            .filter(|user| user.calls_intrinsic("lifetime.start"));
        for at in scopes.chain(body).collect::<Vec<_>>() {
            starts.push(forget(b.before(at), local, load.ty(), options));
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
            .filter(|at| at.is_lifetime_marker())
            .for_each(Value::erase);
    }
}

/// Clang has each of several `return` statements store its value in one local, and puts the `ret` on
/// the closing brace. A report of the result should name the statement.
pub fn mark_returns(b: Builder, function: Value) {
    let results = function.instructions().filter(|at| at.is(Opcode::LLVMRet));
    for result in results.flat_map(Value::operands) {
        if !result.is(Opcode::LLVMLoad) || !result.operand(0).is_static_local() {
            continue;
        }
        let local = result.operand(0);
        if function
            .source_variables()
            .iter()
            .any(|variable| variable.value == local)
        {
            continue;
        }
        // A struct is set field by field, or by its constructor.
        let sets = |user: &Value| {
            user.is(Opcode::LLVMStore) || result.ty().is_composite() && !user.is(Opcode::LLVMLoad)
        };
        for store in Vec::from_iter(local.users().filter(sets)) {
            b.before(store).call_named(marks::RETURN, b.void(), &[]);
        }
    }
}

/// After a `longjmp`, programs expect of every variable what C promises of volatile ones.
pub fn jumps_back(function: Value) -> bool {
    function
        .instructions()
        .any(|at| at.is_call() && at.has_attribute("returns_twice"))
}

/// Moves the fixed locals to the start of the entry block, which stays in one piece. Returns the
/// instruction after them.
pub fn gather(function: Value) -> Option<Value> {
    let mut entry = function.entry().instructions().into_iter();
    let body = entry.find(|at| !at.is_static_local())?;
    for local in entry.filter(|local| local.is_static_local()) {
        local.move_before(body);
    }
    Some(body)
}

/// Stores an uninitialised value. Promotion would otherwise choose whatever suits it.
fn forget(b: Builder, local: Value, ty: Type, options: &Options) -> Value {
    let mut value = ty.zero();
    if options.has_labels() {
        value = b.freeze(value);
        b.annotate(value, marks::UNDEFINED);
    }
    b.store(value, local);
    value
}
