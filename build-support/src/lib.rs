//! From source or bitcode files to an executable that the explorer can start at any function.
//!
//! A [`Recipe`] says what to build. A [`Builder`] compiles each file with clang, instruments it in
//! a child process, adds the library models that it needs, and links all that with the runtime.

mod archive;
mod arguments;
mod builder;
mod cache;
mod capture;
mod checked;
mod clang;
mod database;
mod depfile;
mod driver;
mod error;
mod fast;
mod files;
mod glue;
mod image;
mod isolate;
mod libraries;
mod library;
mod link;
mod planner;
mod process;
mod project;
mod recipe;
mod recorder;
mod remap;
mod rust;
mod source;
mod tools;
mod units;
mod wrapper;

pub use builder::{Builder, Progress};
pub use capture::{Capture, Package, Selection};
pub use checked::CheckedBuild;
pub use clang::{OLD_STYLE, compile_to_bitcode};
pub use driver::{CompilerLine, Stage};
pub use error::{
    CommandError, Error, ExecutableError, InputError, InternalError, LinkError, PassError,
    ToolError,
};
pub use fast::build_fast;
pub use image::{Built, is_executable, load};
pub use library::Parser;
pub use project::{Interest, Origin};
pub use recipe::{Compilation, Recipe, compilations};
pub use rust::SanitizedCrate;
pub use tools::{ToolCheck, check_tools, find_clang};
pub use ucsan_drivers::rust::RustEntries;
pub use ucsan_pass::LLVM_VERSION;
pub use wrapper::{object_note, object_with_note};
