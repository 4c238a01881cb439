//! Finds the pointer at an offset in a type.

use ucsan_model::{Field, Shape, Type};

use super::containers;

/// The type that a pointer points to.
pub(crate) fn target(pointer: &Type) -> Option<Type> {
    match pointer.shape() {
        Shape::Pointer { to, .. } => Some(to),
        _ => None,
    }
}

/// A pointer within a type, with the innermost struct that it is a field of.
pub(crate) struct PointerField {
    pub ty: Type,
    /// The struct's name and offset, its fields, and the index of this one.
    pub within: Option<(String, u64, Vec<Field>, usize)>,
    /// If it is the pointer of a C++ view, how long that is.
    pub view: Option<containers::Length>,
}

pub(crate) fn pointer_at(ty: &Type, offset: u64, start: u64, depth: u32) -> Option<PointerField> {
    match ty.shape() {
        Shape::Pointer { .. } if offset == start => Some(PointerField {
            ty: ty.clone(),
            within: None,
            view: None,
        }),
        Shape::Array { element, .. } => {
            let size = element.size().filter(|&size| size > 0)?;
            pointer_at(
                &element,
                offset,
                start + (offset - start) / size * size,
                depth.checked_sub(1)?,
            )
        }
        Shape::Record { fields, union, .. } => (0..fields.len()).rev().find_map(|index| {
            let field = &fields[index];
            let inside = offset.checked_sub(start + field.offset)?
                < field.ty.size().filter(|&size| size > 0).unwrap_or(u64::MAX);
            let mut member = pointer_at(
                &field.ty,
                offset,
                start + field.offset,
                depth.checked_sub(1).filter(|_| inside)?,
            )?;
            if !union && matches!(field.ty.shape(), Shape::Pointer { .. }) {
                member.within = Some((ty.resolved().name(), start, fields.clone(), index));
            }
            member.view = member.view.or_else(|| containers::view(ty, offset, start));
            Some(member)
        }),
        _ => None,
    }
}
