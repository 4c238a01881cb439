//! Reads a crate's [`Api`](super::Api) from the JSON that rustdoc writes.

mod document;
mod paths;
mod read;
mod signature;
mod traits;
mod types;

pub use document::RustdocError;
