//! What is known about an instrumented program without running it.
//!
//! The pass describes each translation unit as a [`Unit`]; linking gathers them in a [`Program`].

mod dwarf;
mod names;
mod program;
pub mod rust;
mod targets;
mod unit;

pub use dwarf::{Field, Parameter, Shape, Signature, Type};
pub use names::{EntryError, bare_name, demangle, names_match, names_path};
pub use program::{Function, FunctionId, GlobalId, Program, SiteId};
pub use unit::{
    Argument, Body, Global, Language, Location, Passing, Position, SYMBOL_SUFFIX, Site, SiteKind,
    Unit,
};
