//! The data that the stages pass to each other. It needs neither LLVM nor Z3.
//!
//! The pass describes each translation unit as a [`Unit`], and linking gathers those in a
//! [`Program`]. The explorer runs that on one [`Input`] after another. Triage turns the runs
//! that fail into [`Finding`]s, and a [`Report`] holds those with how each search went.

mod call_graph;
mod caller;
mod demangle;
pub mod driver;
mod dwarf;
mod fast_program;
pub mod files;
mod finding;
mod harness;
mod ids;
mod input;
mod json;
mod names;
pub mod naming;
mod place;
mod program;
mod report;
mod search;
mod source_files;
mod source_map;
pub mod stored;
mod targets;
mod unit;
pub mod words;

pub use call_graph::{CallGraph, Symbol};
pub use caller::{CALLER_FOLDER, Caller, PROGRAM_ENTRY};
pub use demangle::{bare_name, demangle};
pub use dwarf::{DebugInfoCause, DebugInfoError, Field, Parameter, Shape, Signature, Type};
pub use fast_program::FastProgram;
pub use finding::{
    Assumption, AssumptionKind, Binding, Cause, Confidence, Confirmation, Finding, Object,
    ObjectField, Sighting,
};
pub use harness::{HARNESS, HARNESS_INITIALISER};
pub use ids::{FunctionId, GlobalId, SiteId};
pub use input::{ERRNO_AFTER, ERRNO_AT_ENTRY, Extent, Input, InputObject, Origin, VARIADIC};
pub use json::plain_json;
pub use names::{EntryError, names_match, names_path};
pub use place::{Phrase, Place, Remark, is_system_file};
pub use program::Program;
pub use report::{
    Branch, Clause, Coverage, Entry, LibrarySearch, Report, Skipped, UnsafeBlock, Verdict,
};
pub use search::{CoveragePoint, Finder, SearchRecord, SetAside, in_seconds};
pub use source_files::{Lines, SourceFiles};
pub use source_map::{SourceMap, tidy};
pub use unit::{
    Argument, Body, Function, Global, Language, Location, Passing, Position, SYMBOL_SUFFIX, Site,
    SiteKind, Unit,
};
