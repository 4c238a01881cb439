//! Plans a call of each function of a crate, and writes the driver that makes those calls.
//!
//! `entries` chooses the functions. Their type arguments come from `generics` and `instances`, and
//! their values from `values`, `conversions` and `own`. Every idea becomes a node of one `graph`,
//! from which `draft` writes source code. rustc then strikes out the nodes that do not compile.

mod conversions;
mod draft;
mod entries;
mod generics;
mod graph;
mod instances;
mod own;
mod values;

pub use draft::{CheckCodes, DRIVER_ROOT, Draft, Plan};
pub use entries::RustEntries;
pub use instances::Instances;
