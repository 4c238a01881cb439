//! The fields that a caller expects a function to have set.

use ucsan_model::{Shape, Type};
use ucsan_runtime::abi::Fields;

use super::{is_record, target};

/// Real types nest far less deeply, and damaged debug information may nest without end.
const DEPTH: u32 = 16;

/// Those of a struct. Any other type has none.
pub(crate) fn fields_of(ty: &Type) -> Fields {
    let mut fields = Fields::default();
    if is_record(ty) {
        collect(ty, 0, DEPTH, &mut fields);
    }
    fields
}

/// Those of the struct behind a pointer or a reference.
pub(crate) fn fields_behind(pointer: &Type) -> Fields {
    target(pointer).map_or(Fields::default(), |to| fields_of(&to))
}

fn collect(ty: &Type, offset: u64, depth: u32, found: &mut Fields) {
    match ty.shape() {
        Shape::Record { fields, union, .. } if !union && depth > 0 => {
            for field in fields.iter().filter(|field| field.bits.is_none()) {
                if field.offset < Fields::REACH - offset {
                    collect(&field.ty, offset + field.offset, depth - 1, found);
                }
            }
        }
        Shape::Integer { .. }
        | Shape::Bool
        | Shape::Float
        | Shape::Enum { .. }
        | Shape::Pointer { .. } => found.insert(offset),
        _ => {}
    }
}
