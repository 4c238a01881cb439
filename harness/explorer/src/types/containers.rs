//! The strings, vectors and views of the C++ library.

use ucsan_model::Type;
use ucsan_runtime::abi::MemberKind;

/// A name without the namespaces of the library, if it has them.
pub(super) fn standard_name(name: &str) -> Option<&str> {
    let name = name.strip_prefix("std::")?;
    let name = name.trim_start_matches("__1::");
    Some(name.trim_start_matches("__cxx11::"))
}

/// A class of the C++ library that points to its elements, with the offsets of its fields.
#[derive(Clone, Copy, Debug)]
pub struct Container {
    /// There is no kind for a view, which is valid with any length.
    pub kind: Option<MemberKind>,
    pub pointer: u64,
    pub(super) length: Length,
    pub capacity: u64,
}

impl Container {
    /// Only so many elements of an array have their containers made valid.
    pub const MAX_ARRAY: u64 = 16;

    /// The size tells the usual form of a class from one with a stateful allocator or another ABI.
    pub fn of(ty: &Type) -> Option<Self> {
        let name = ty.resolved().name();
        let libcxx = name.starts_with("std::__1::");
        let (class, arguments) = standard_name(&name)?.split_once('<')?;
        let character = arguments.split(',').next().unwrap_or("");
        let is_text = character.contains("char") && !character.contains("::");
        use Length::{At, Fixed};
        use MemberKind::{FlaggedString, String, Vector};
        let (kind, pointer, length, capacity) = match (class, libcxx, ty.size()?) {
            ("basic_string", false, 32) if is_text => (Some(String), 0, At(8), 16),
            ("basic_string", true, 24) if is_text => (Some(FlaggedString), 16, At(8), 0),
            ("vector", _, 24) if !arguments.starts_with("bool,") => (Some(Vector), 0, At(8), 16),
            ("basic_string_view", false, 16) => (None, 8, At(0), 0),
            ("basic_string_view" | "span" | "initializer_list", _, 16) => (None, 0, At(8), 0),
            ("span", _, 8) => {
                let (_, extent) = arguments.rsplit_once(", ")?;
                let extent = extent.trim_end_matches(|c: char| !c.is_ascii_digit());
                (None, 0, Fixed(extent.parse().ok()?), 0)
            }
            _ => return None,
        };
        Some(Self {
            kind,
            pointer,
            length,
            capacity,
        })
    }

    /// The offset at which an input holds the number of elements, unless the type fixes that.
    pub fn count(&self) -> Option<u64> {
        match self.length {
            Length::At(offset) => Some(offset),
            Length::Fixed(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Length {
    /// The offset of a 64-bit count.
    At(u64),
    Fixed(u64),
}

/// The extent of the elements, if this is a view whose pointer is at `offset`. It starts at `start`.
pub(super) fn view(ty: &Type, offset: u64, start: u64) -> Option<Length> {
    let view = Container::of(ty)
        .filter(|found| found.kind.is_none() && start + found.pointer == offset)?;
    Some(match view.length {
        Length::At(length) => Length::At(start + length),
        fixed => fixed,
    })
}
