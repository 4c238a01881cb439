//! The types of expressions, and the fields that they have.

use ucsan_model::{Field, Shape, Type};

use super::expression::{Integer, Primitive};
use super::lower::Outcome;
use crate::file::OFFSET_LIMIT;

/// A declared type, or one that a cast names.
#[derive(Clone)]
pub(super) enum Kind {
    Declared(Type),
    Primitive(Primitive),
    Pointer(Box<Kind>),
}

/// A part of an input object.
#[derive(Clone)]
pub(super) struct Place {
    pub object: usize,
    pub offset: i64,
    pub bits: Option<(u32, u32)>,
    pub kind: Kind,
}

impl Kind {
    pub const BYTE: Self = Self::Primitive(Primitive::Integer(Integer::new(8, false)));

    pub fn size(&self) -> u64 {
        match self {
            Self::Declared(ty) => ty.size().unwrap_or(1),
            Self::Primitive(Primitive::Void) => 1,
            Self::Primitive(Primitive::Integer(Integer { bits, .. }) | Primitive::Float(bits)) => {
                u64::from(bits / 8)
            }
            Self::Pointer(_) => 8,
        }
    }

    pub fn shape(&self) -> Option<Shape> {
        match self {
            Self::Declared(ty) => Some(ty.shape()),
            _ => None,
        }
    }

    pub fn pointee(&self) -> Option<Self> {
        match (self, self.shape()) {
            (Self::Pointer(to), _) => Some((**to).clone()),
            (_, Some(Shape::Pointer { to, .. })) if matches!(to.shape(), Shape::Void) => {
                Some(Self::BYTE)
            }
            (_, Some(Shape::Pointer { to, .. })) => Some(Self::Declared(to)),
            _ => None,
        }
    }
}

impl Place {
    pub fn shifted(self, bytes: i128) -> Outcome<Self> {
        let offset = bytes.saturating_add(self.offset.into());
        match offset.unsigned_abs() <= OFFSET_LIMIT as u128 {
            true => Ok(Self {
                offset: offset as i64,
                ..self
            }),
            false => Err(format!(
                "the offset {offset} is beyond the limit of {OFFSET_LIMIT}"
            )),
        }
    }
}

/// The named fields of a record, with those of its bases and anonymous members after its own.
pub(super) fn fields_of(ty: &Type, depth: u32) -> Vec<Field> {
    let (Shape::Record { fields, .. }, 1..) = (ty.shape(), depth) else {
        return Vec::new();
    };
    let (merged, mut named): (Vec<_>, Vec<_>) = fields
        .into_iter()
        .partition(|field| field.base || field.name.is_empty());
    for outer in merged {
        named.extend(
            fields_of(&outer.ty, depth - 1)
                .into_iter()
                .map(|mut field| {
                    field.offset = field.offset.saturating_add(outer.offset);
                    field
                }),
        );
    }
    named
}

/// What follows a value of this type to reach each number in it, as in `.origin.x` or `.slots[0]`.
pub(super) fn paths_in(ty: &Type, depth: u32) -> Vec<String> {
    let below = |step: String, ty: &Type| -> Vec<String> {
        paths_in(ty, depth - 1)
            .iter()
            .map(|rest| format!("{step}{rest}"))
            .collect()
    };
    match ty.shape() {
        _ if depth == 0 => Vec::new(),
        Shape::Array { element, .. } => below("[0]".into(), &element),
        Shape::Record { .. } => (fields_of(ty, depth).iter())
            .flat_map(|field| below(format!(".{}", field.name), &field.ty))
            .collect(),
        _ => vec![String::new()],
    }
}
