//! Searches from every function of some programs, and then calls each library through its public API.
//!
//! A [`Survey`] builds the programs and lists their entries. A [`Scan`] runs those, or one
//! [`Partition`] of them, and gives a [`Part`]. Each entry's result depends on no other's, and is
//! kept on disk until the code that it reaches changes.

mod allowance;
mod answer;
mod callers;
mod conclusion;
mod crates;
mod examiner;
mod graph;
mod index;
mod layout;
mod libraries;
mod listing;
pub(crate) mod merge_error;
mod part;
mod partition;
mod pool;
mod schedule;
mod store;
mod survey;

pub use conclusion::Conclusion;
pub use libraries::LibraryOptions;
pub use listing::{Listed, Listing};
pub use merge_error::MergeError;
pub use part::Part;
pub use partition::Partition;
pub use schedule::Scan;
pub use survey::Survey;
