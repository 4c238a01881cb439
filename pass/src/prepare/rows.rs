//! Confines a pointer to one row of a matrix, where the source means that row alone.
//!
//! That is so for `m[i][j]`, and for a row that is given to a string function. A pointer that is
//! taken from a row may walk the whole matrix, and so may `m[0][k]`.

use super::fields::{confine, drop_if_safe, origin};
use super::{marks, original_name};
use crate::ir::{Builder, Kind, Opcode, Type, Value};

const STRING_FUNCTIONS: &[&str] = &[
    "strcpy", "stpcpy", "strcat", "strncat", "strlen", "sprintf", "snprintf", "fgets", "gets",
];

pub fn mark(b: Builder, function: Value) {
    for element in function.instructions() {
        if !element.is(Opcode::LLVMGetElementPtr)
            || element.operand_count() != 3
            || !element.ty().is_pointer()
        {
            continue;
        }
        let (row, ty) = (element.operand(0), element.indexed_type());
        if ty.kind() != Kind::Array || ty.count() < 2 || !element.operand(1).is_zero() {
            continue;
        }
        let Some(number) = number_of_row(row, ty) else {
            continue;
        };
        // A pointer has only one range, so a row at any index would undo that of the field around it.
        let matrix = origin(row);
        let is_in_field = matrix.is_call() && marks::is_mark(matrix);
        if is_in_field && !number.is_constant() {
            continue;
        }
        let is_indexed = !number.is_zero()
            && !always_fits(element.operand(2), ty.count())
            && element.users().all(|user| user.accesses(element));
        let is_string = element.users().all(is_string_function);
        if is_indexed || is_string {
            let marked = confine(b.before(element), row, b.size(ty), 0);
            element.set_operand(0, marked);
            drop_if_safe(b.module, marked, b.size(ty));
        }
    }
}

/// The index by which a pointer selects a row of this type.
fn number_of_row(row: Value, ty: Type) -> Option<Value> {
    if !row.is(Opcode::LLVMGetElementPtr) {
        return None;
    }
    let matrix = row.indexed_type();
    match row.operand_count() {
        // With an index of zero, this is also how an array field is selected.
        2 if matrix == ty && !row.operand(1).is_zero() => Some(row.operand(1)),
        3 if matrix.kind() == Kind::Array && matrix.member(0) == ty => Some(row.operand(2)),
        _ => None,
    }
}

/// Whether an index is too narrow to reach `count`, as a byte is for a row of 256.
fn always_fits(index: Value, count: u64) -> bool {
    index.is(Opcode::LLVMZExt) && index.operand(0).ty().bits() <= count.ilog2()
}

fn is_string_function(user: Value) -> bool {
    user.is_call()
        && user.callee().is_function()
        && STRING_FUNCTIONS.contains(&original_name(user.callee()).as_str())
}
