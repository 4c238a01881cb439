//! What a crate defines, with macros expanded and names resolved.

mod items;
mod spelling;
mod ty;

pub use items::Api;
pub(super) use items::{
    DEPTH_LIMIT, Definition, Function, Generic, Impl, Method, Owner, Path, Span, Trait, Variant,
};
pub(super) use spelling::{identifier, names_in};
pub(super) use ty::{Bindings, Bound, Id, Kind, Ty, digest};
