//! An input in the program's own terms: a name and a type for each object, and for each part of it.

mod formula;
mod graph;
mod leaves;
mod objects;
mod path;
mod value;

pub use formula::{byte_of, comparands, reader, reads_in};
pub use leaves::{Form, Leaf, Selection, TypedObject, pointee};
pub use objects::{Parts, Target, View};
pub use path::Path;
pub use value::{hex, scalar};
