//! The types of expressions, and the fields that they have.

use ucsan_model::{Field, Shape, Type};

use super::error::{ConstraintError, Result};
use super::expression::{Integer, Primitive};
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
pub(super) struct Lvalue {
    pub object: usize,
    pub offset: i64,
    pub bits: Option<(u32, u32)>,
    pub kind: Kind,
}

impl Kind {
    pub const BYTE: Self = Self::integer(8, false);

    pub const fn integer(bits: u32, signed: bool) -> Self {
        Self::Primitive(Primitive::Integer(Integer::new(bits, signed)))
    }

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

    pub fn is_array(&self) -> bool {
        matches!(self.shape(), Some(Shape::Array { .. }))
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

impl Lvalue {
    pub fn new(object: usize, offset: i64, kind: Kind) -> Self {
        Self {
            object,
            offset,
            bits: None,
            kind,
        }
    }

    /// The same bytes, read as another type.
    pub fn retyped(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn shifted(mut self, bytes: i128) -> Result<Self> {
        let offset = bytes.saturating_add(self.offset.into());
        if offset.unsigned_abs() > OFFSET_LIMIT as u128 {
            return Err(ConstraintError::FarOffset(offset).into());
        }
        self.offset = offset as i64;
        Ok(self)
    }
}

/// The named fields of a record, with those of its bases and anonymous members after its own.
pub(super) fn fields_of(ty: &Type, depth: u32) -> Vec<Field> {
    let (Shape::Record { fields, .. }, 1..) = (ty.shape(), depth) else {
        return Vec::new();
    };
    let is_merged = |field: &Field| field.base || field.name.is_empty();
    let (merged, mut named): (Vec<_>, Vec<_>) = fields.into_iter().partition(is_merged);
    for outer in merged {
        for mut field in fields_of(&outer.ty, depth - 1) {
            field.offset = field.offset.saturating_add(outer.offset);
            named.push(field);
        }
    }
    named
}

/// What follows a value of this type to reach each number in it, as in `.origin.x` or `.slots[0]`.
pub(super) fn paths_in(ty: &Type, depth: u32) -> Vec<String> {
    let below = |step: String, ty: &Type| -> Vec<String> {
        let paths = paths_in(ty, depth - 1);
        paths.iter().map(|rest| format!("{step}{rest}")).collect()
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
