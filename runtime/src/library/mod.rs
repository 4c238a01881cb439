//! What a call to a library function does, by its name, unless the program has it in scope.
//!
//! The explorer reads these tables when it plans a search. A function with a model in `models/`
//! needs no line here, because its model is found by name. Names are those that
//! [`library_name`](crate::library_name) gives.

mod c;
mod cpp;
mod lists;
pub(crate) mod names;
pub mod paths;

pub use c::{buffer, is_always_modelled, is_output, native, primitive, takes_no_buffer};
pub use cpp::{
    hashes_bytes, is_always_in_scope, is_inserter, is_machinery, returns_hash, stream_use,
    takes_characters,
};
