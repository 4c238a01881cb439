//! Finds where the source selects the first field of a global.
//!
//! Clang folds `g.first` into `&g`. So the build has it annotate every field, which leaves a call at
//! each selection. These calls become marks where the field is such an array, and all are removed.

use ucsan_runtime::abi::layout::OPEN_FIELD;

use super::fields;
use crate::ir::{Builder, Kind, Opcode, Step, Value};
use crate::options::{FIELD_ANNOTATION, Options, Purpose};

pub fn resolve(b: Builder, options: &Options) {
    let wanted = b.bytes(format!("{FIELD_ANNOTATION}\0").as_bytes());
    let is_wanted = |text: &Value| text.initialiser() == Some(wanted);
    let Some(text) = b.variables().into_iter().find(is_wanted) else {
        return;
    };
    let is_annotation = |user: &Value| user.calls_intrinsic("ptr.annotation");
    let calls: Vec<_> = text.users().filter(is_annotation).collect();
    // Before any is removed, as then the next would seem to select from the global too.
    let fields: Vec<_> = calls.iter().map(|&call| selected(b, call)).collect();
    let mut narrowed = Vec::new();
    for (call, field) in calls.into_iter().zip(fields) {
        let mut pointer = call.operand(0);
        // The build that logs comparisons has no checks, and so nothing there would remove a mark.
        if options.field_bounds
            && !matches!(options.purpose, Purpose::Compare(_))
            && let Some(size) = field
        {
            pointer = fields::confine(b.before(call), pointer, size, 0);
            narrowed.push((pointer, size));
        }
        call.replace(pointer);
    }
    for (mark, size) in narrowed {
        fields::drop_if_safe(b.module, mark, size);
    }
}

/// The size of the array that an annotation selects at the start of a struct in a global.
fn selected(b: Builder, annotation: Value) -> Option<u64> {
    let pointer = annotation.operand(0);
    let (global, offset) = b.base_and_offset(pointer);
    let shows_field = pointer.is(Opcode::LLVMGetElementPtr)
        && matches!(b.steps(pointer).last(), Some(Step::Field { .. }));
    if !pointer.is_constant() || !global.is_variable() || shows_field {
        return None;
    }
    if !global.is_declaration() {
        // The type of a definition follows its initialiser, and may not be the source's.
        let line = annotation.operand(3).integer()? as u32;
        let (size, is_last) = global.array_field_at(u64::try_from(offset).ok()?, line)?;
        return Some(if is_last { OPEN_FIELD } else { size });
    }
    let mut ty = global.value_type();
    while ty.kind() == Kind::Array {
        ty = ty.member(0);
    }
    let is_start =
        ty.kind() == Kind::Struct && ty.count() > 0 && (offset as u64).is_multiple_of(b.size(ty));
    is_start.then(|| fields::size_of_first(b.module, ty))?
}
