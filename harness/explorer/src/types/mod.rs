//! What debug information says of the types of inputs: their pointers, and the C++ library's classes.

mod classes;
mod containers;
mod fields;
mod members;
mod pointers;

pub use classes::{has_invariants, is_optional, optional_value};
pub(crate) use classes::{holds_invariants, role_of};
pub(crate) use containers::Length;
pub use containers::{Container, Variant, node_element};
pub(crate) use fields::{fields_behind, fields_of};
pub(crate) use members::members;
pub(crate) use pointers::{PointerField, is_byte, is_integer, is_record, pointer_at, target};
