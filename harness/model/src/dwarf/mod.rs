//! Source-level types, read on demand from the executable's debug information.

mod executable;
mod index;
mod lookup;
mod reader;
mod spelling;
mod types;

pub use executable::{DebugInfoCause, DebugInfoError};
pub(crate) use executable::{Elf, Executable};
pub(crate) use reader::DebugInfo;
pub use types::{Field, Parameter, Shape, Signature, Type};
