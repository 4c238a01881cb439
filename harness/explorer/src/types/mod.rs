//! What debug information says of the types of inputs: their pointers, and the C++ library's classes.

mod classes;
mod containers;
mod members;
mod pointers;

pub use classes::{has_invariants, is_optional};
pub(crate) use classes::{holds_invariants, role_of};
pub use containers::Container;
pub(crate) use containers::Length;
pub(crate) use members::members;
pub(crate) use pointers::{PointerField, pointer_at, target};
