//! Searches from every function of some programs, and then calls each library through its public API.
//!
//! A [`Survey`] builds the programs and lists their entries. A [`Scan`] runs those, or one
//! [`Partition`] of them, and gives a [`Part`]. Each entry's result depends on no other's, and is
//! kept on disk until the code that it reaches changes.
//!
//! # Time
//!
//! With no `--time`, the programs of a C or C++ library get 40 ms for each of its decisions, from 2 s to 10
//! minutes. The searches from single functions get an eighth as much, or 10 s if that is more; `--budget`
//! lifts that limit. With `--time` they get an eighth of it, or up to half if much Rust is scanned too, and
//! the programs get the rest. Shrinking and confirming what was found comes on top.
//!
//! Functions run smallest first, the public ones before the others if time is limited, one on each core and
//! each in a process of its own. Everything that a function calls really runs. The time that small functions
//! leave goes to those that still cover new branches: each new branch gives a search half a budget more, up
//! to five budgets in all. Budgets are wall-clock time.
//!
//! Under a limit, each function instead gets a share of the time that is left, as `turns` says, or `--budget` if
//! that is less, and at least 50 ms. One whose turn never comes is `bounded`.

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
mod turns;

pub use conclusion::Conclusion;
pub use libraries::LibraryOptions;
pub use listing::{Listed, Listing};
pub use merge_error::MergeError;
pub use part::Part;
pub use partition::Partition;
pub use schedule::Scan;
pub use survey::Survey;
