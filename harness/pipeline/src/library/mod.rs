//! A C or C++ library as its callers see it: its public API, and the search over programs that call that.

mod grammar;
mod headers;
mod leads;
mod open;
mod project;
mod reach;
mod search;

pub(crate) use headers::{Outline, outlines};
pub use open::Library;
pub(crate) use search::Search;
