//! What kind of value a type has, and the pointer at an offset in it.

use ucsan_model::{Field, Shape, Type};

use super::containers;

/// The type that a pointer points to.
pub(crate) fn target(pointer: &Type) -> Option<Type> {
    match pointer.shape() {
        Shape::Pointer { to, .. } => Some(to),
        _ => None,
    }
}

pub(crate) fn is_integer(ty: &Type) -> bool {
    matches!(ty.shape(), Shape::Integer { .. })
}

pub(crate) fn is_record(ty: &Type) -> bool {
    matches!(ty.shape(), Shape::Record { .. })
}

/// Whether a pointer to it leads to raw bytes.
pub(crate) fn is_byte(ty: &Type) -> bool {
    match ty.shape() {
        Shape::Integer { character, .. } => character,
        shape => matches!(shape, Shape::Void),
    }
}

/// A struct, and the index of one of its fields.
pub(crate) struct Within {
    pub name: String,
    /// Where the struct begins in the outermost type.
    pub start: u64,
    pub fields: Vec<Field>,
    pub index: usize,
}

/// A pointer within a type, with the innermost struct that it is a field of.
pub(crate) struct PointerField {
    pub ty: Type,
    pub within: Option<Within>,
    /// If it is the pointer of a C++ view, how long that is.
    pub view: Option<containers::Length>,
    /// If it leads to the nodes of a C++ container, the type of their elements.
    pub elements: Option<Type>,
}

pub(crate) fn pointer_at(ty: &Type, offset: u64, start: u64, depth: u32) -> Option<PointerField> {
    if let Some(variant) = containers::Variant::of(ty) {
        let alternative = &variant.alternatives[variant.with_pointers?];
        return pointer_at(alternative, offset, start, depth.checked_sub(1)?);
    }
    match ty.shape() {
        Shape::Pointer { .. } if offset == start => Some(PointerField {
            ty: ty.clone(),
            within: None,
            view: None,
            elements: None,
        }),
        Shape::Array { element, .. } => {
            let size = element.size().filter(|&size| size > 0)?;
            let start = start + (offset - start) / size * size;
            pointer_at(&element, offset, start, depth.checked_sub(1)?)
        }
        Shape::Record { fields, union, .. } => (0..fields.len()).rev().find_map(|index| {
            let field = &fields[index];
            let at = start + field.offset;
            let size = field.ty.size().filter(|&size| size > 0);
            if offset.checked_sub(at)? >= size.unwrap_or(u64::MAX) {
                return None;
            }
            let mut member = pointer_at(&field.ty, offset, at, depth.checked_sub(1)?)?;
            if !union && target(&field.ty).is_some() {
                member.within = Some(Within {
                    name: ty.resolved().name(),
                    start,
                    fields: fields.clone(),
                    index,
                });
            }
            member.view = member.view.or_else(|| containers::view(ty, offset, start));
            member.elements = member.elements.or_else(|| containers::node_element(ty));
            Some(member)
        }),
        _ => None,
    }
}
