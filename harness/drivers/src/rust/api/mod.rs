//! What a crate defines, with macros expanded and names resolved.

mod items;
mod spelling;
mod ty;

pub use items::Api;
pub(super) use items::{
    DEPTH_LIMIT, Definition, Function, Generic, Impl, Owner, Path, Span, Variant,
};
pub(super) use spelling::identifier;
pub(super) use ty::{Bindings, Bound, Id, Kind, Ty};
