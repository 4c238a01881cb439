//! What is known about an instrumented program without running it.
//!
//! The pass describes each translation unit as a [`Unit`]; linking gathers them in a [`Program`].

mod program;
mod unit;

pub use program::{Function, FunctionId, GlobalId, Program, SiteId};
pub use unit::{
    Argument, Body, Global, Language, Location, Passing, Position, SYMBOL_SUFFIX, Site, SiteKind,
    Unit,
};
