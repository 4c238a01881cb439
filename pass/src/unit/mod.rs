//! What the pass tells others about a module: the [`Unit`](ucsan_model::Unit), and the runtime's tables.

mod arguments;
mod catalogue;
mod hash;
mod sites;
mod tables;
mod thunks;

pub use catalogue::Catalogue;
pub use thunks::Thunks;
