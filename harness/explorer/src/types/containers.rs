//! The containers, views and variants of the C++ library that are made valid.
//!
//! A `std::string` of any character type, `std::vector`, `std::span` or `std::string_view` that the entry's
//! parameters hold or lead to is valid, also in a `std::optional`. Its length and its elements are input, and
//! it has bounds. With libstdc++ so is a `list`, `map`, `set`, `multimap`, `multiset` or `variant`.
//!
//! - A vector has no spare capacity. One whose elements hold strings or vectors has at most 8.
//! - A string that is not `const` has room for 30 characters or more, so a short overrun through a pointer is
//!   not found.
//! - Two such objects are the same or separate, or one is a member of the other.
//! - A list has at most 3 elements. So has a map or set whose keys are integers in rising order; any other
//!   has at most 1. A path with that many is `bounded`.
//! - An `unordered_map`, `deque`, `function`, stream or other class is input byte by byte, and so may be
//!   invalid. So are a list, map or set whose elements hold another, a variant that holds one of those or a
//!   variant or has pointers in two alternatives, the counts of a `shared_ptr`, what a stub returns, and a
//!   global that no file defines. A finding that rests on such an object is graded low.
//! - A global that holds such a class, or that a constructor touches, keeps its value. A use of it makes the
//!   verdict `bounded`, unless it is `const`.

use ucsan_model::{Shape, Type};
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
        use MemberKind::{FlaggedString, List, String, Tree, Vector};
        let has_nodes = || node_element(ty).is_some();
        let (kind, pointer, length, capacity) = match (class, libcxx, ty.size()?) {
            ("basic_string", false, 32) if is_text => (Some(String), 0, At(8), 16),
            ("basic_string", true, 24) if is_text => (Some(FlaggedString), 16, At(8), 0),
            ("vector", _, 24) if !arguments.starts_with("bool,") => (Some(Vector), 0, At(8), 16),
            ("list", false, 24) if has_nodes() => (Some(List), 0, At(16), 8),
            (_, false, 48) if has_nodes() => (Some(Tree), 16, At(40), 24),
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

/// The name of the template, if this is one of libstdc++'s.
fn gnu_template(ty: &Type) -> Option<String> {
    let name = ty.resolved().name();
    let (class, _) = standard_name(&name)?.split_once('<')?;
    (!name.starts_with("std::__1::")).then(|| class.to_owned())
}

/// Whether a value of this type, or one that lies within it, passes a test.
fn holds(ty: &Type, test: &dyn Fn(&Type) -> bool, depth: u32) -> bool {
    let inner = |ty: &Type| depth == 0 || holds(ty, test, depth - 1);
    test(ty)
        || match ty.shape() {
            Shape::Array { element, .. } => inner(&element),
            Shape::Record { fields, .. } => fields.iter().any(|field| inner(&field.ty)),
            _ => false,
        }
}

/// Whether it holds one of these templates.
fn holds_any(ty: &Type, templates: &[&str]) -> bool {
    let is_one = |ty: &Type| gnu_template(ty).is_some_and(|name| templates.contains(&&*name));
    holds(ty, &is_one, 32)
}

/// Each points into itself, so it cannot be moved by copying its bytes.
const WITH_NODES: [&str; 5] = ["list", "map", "multimap", "set", "multiset"];

/// The `_Rb_tree` of a map or a set.
fn tree(ty: &Type) -> Option<Type> {
    match ty.shape() {
        Shape::Record { fields, .. } => Some(fields.into_iter().next()?.ty),
        _ => None,
    }
}

/// The type of the elements, if this is a list, a map or a set that is made valid.
pub fn node_element(ty: &Type) -> Option<Type> {
    let element = match &*gnu_template(ty).filter(|name| WITH_NODES.contains(&&**name))? {
        "list" => ty.template_arguments().into_iter().next()?,
        _ => tree(ty)?.template_arguments().into_iter().nth(1)?,
    };
    (element.size()? > 0 && !holds_any(&element, &WITH_NODES)).then_some(element)
}

/// The size of the keys and whether they have a sign, if this is a map or set of rising integers.
pub(super) fn integer_key(ty: &Type) -> Option<(u8, bool)> {
    let [key, _, _, order, ..] = &tree(ty)?.template_arguments()[..] else {
        return None;
    };
    let (Shape::Integer { signed, .. } | Shape::Enum { signed, .. }) = key.shape() else {
        return None;
    };
    let size = key.size().filter(|&size| size <= 8)?;
    (gnu_template(order)? == "less").then_some((size as u8, signed))
}

/// A `std::variant` of libstdc++'s.
pub struct Variant {
    pub alternatives: Vec<Type>,
    /// The offset of the byte that chooses among them.
    pub index: u64,
    /// The one that holds pointers, if any does.
    pub(super) with_pointers: Option<usize>,
}

impl Variant {
    /// An input pointer is named by its offset and has one type, so only one alternative may hold any.
    pub fn of(ty: &Type) -> Option<Self> {
        gnu_template(ty).filter(|name| name == "variant")?;
        let alternatives = ty.template_arguments();
        let is_pointer = |ty: &Type| matches!(ty.shape(), Shape::Pointer { .. });
        let mut with_pointers =
            (0..alternatives.len()).filter(|&at| holds(&alternatives[at], &is_pointer, 32));
        let first = with_pointers.next();
        let is_plain = |ty: &Type| !holds_any(ty, &WITH_NODES) && !holds_any(ty, &["variant"]);
        if with_pointers.next().is_some()
            || !(1..u8::MAX.into()).contains(&alternatives.len())
            || !alternatives.iter().all(is_plain)
        {
            return None;
        }
        Some(Self {
            index: offset_of(ty, "_M_index", 16)?,
            with_pointers: first,
            alternatives,
        })
    }
}

/// The offset of a field of a class or of one of its bases.
fn offset_of(ty: &Type, name: &str, depth: u32) -> Option<u64> {
    let Shape::Record { fields, .. } = ty.shape() else {
        return None;
    };
    fields.iter().find_map(|field| {
        if field.base {
            Some(field.offset + offset_of(&field.ty, name, depth.checked_sub(1)?)?)
        } else {
            (field.name == name).then_some(field.offset)
        }
    })
}
