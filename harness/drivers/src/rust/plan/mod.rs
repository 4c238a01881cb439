//! Plans a call of each function of a crate, and writes the driver that makes those calls.
//!
//! `entries` chooses the functions, `calls` calls one, `sequences` all methods of a type, and
//! `examples` runs the crate's own tests. Type arguments come from `generics` and `instances`, or are `stand_ins`, which implement the crate's
//! traits and the `standard` ones with `answers`. Values come from `values`, `conversions` and `own`.
//! `watchers` read results. Every idea becomes a node of one `graph`, from a `selection` of which
//! `draft` writes source code. rustc then strikes out the nodes that do not compile.

mod answers;
mod calls;
mod conversions;
mod draft;
mod entries;
mod examples;
mod generics;
mod graph;
mod harmless;
mod instances;
mod own;
mod selection;
mod sequences;
mod stand_ins;
mod standard;
mod values;
mod watchers;

pub use draft::{CheckCodes, DRIVER_ROOT, Draft, Plan};
pub use entries::RustEntries;
pub use harmless::Harmless;
pub use instances::Instances;
