//! The rules that give the object behind a pointer its extent.

use ucsan_model::Type;
use ucsan_runtime::abi::{Origin, Source};

use crate::executor::pointee_of;
use crate::types::target;

/// A scalar in an input object.
#[derive(Clone)]
pub(super) struct Spot {
    pub object: Source,
    pub offset: i32,
    pub ty: Type,
}

/// The extent of the object behind a pointer.
#[derive(Clone)]
pub(super) enum Rule {
    Lazy,
    Fixed(u64),
    /// The elements of a C++ container or view, whose count is at this offset in the same parent.
    Elements(i32),
    Counted {
        length: Spot,
        guessed: bool,
    },
    String {
        guessed: bool,
    },
    /// Up to where this other pointer points.
    Until(Spot),
}

pub(crate) fn parameter(index: usize) -> Source {
    Source::new(Origin::Parameter, index as u64, 0)
}

impl Spot {
    pub fn new(object: Source, offset: i32, ty: Type) -> Self {
        Self { object, offset, ty }
    }

    pub fn parameter(index: usize, ty: &Type) -> Self {
        Self::new(parameter(index), 0, ty.clone())
    }

    /// The object behind it, if it is a pointer.
    pub fn pointee(&self) -> Source {
        pointee_of(self.object, self.offset)
    }

    /// The value that it points to, if it is a pointer.
    pub fn follow(&self) -> Option<Self> {
        Some(Self::new(self.pointee(), 0, target(&self.ty)?))
    }
}
