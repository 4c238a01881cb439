//! Marks the end of each destructor, after which the object's bytes count as uninitialised.

use super::{is_optimised, marks};
use crate::ir::{Builder, Opcode, Value};

/// How the names end of the destructors that do not also release the object.
const ENDINGS: [&str; 2] = ["D1Ev", "D2Ev"];

pub fn mark(b: Builder, function: Value) {
    let name = function.name();
    if !name.starts_with("_ZN")
        || !ENDINGS.iter().any(|ending| name.ends_with(ending))
        || function.is_declaration()
    {
        return;
    }
    // A method may have such a name too.
    let is_destructor = function
        .scope()
        .is_some_and(|scope| scope.facts().name.read().starts_with('~'));
    // The one byte of an empty class may be that of another member.
    let size = function.parameter_extent(0).filter(|&size| size > 1);
    if let Some(size) = size
        && is_destructor
        && !is_optimised(function)
    {
        for end in function.instructions().filter(|at| at.is(Opcode::LLVMRet)) {
            let arguments = [function.parameters()[0], b.i64(size)];
            b.before(end)
                .call_named(marks::DESTROYED, b.void(), &arguments);
        }
    }
}
