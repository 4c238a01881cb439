//! Writes a stand-alone program that repeats a run, and tries it under a stock sanitizer.

mod call;
mod command;
mod confirm;
mod containers;
mod input;
mod native;
mod parts;
mod reproducer;
mod rust;
mod sanitizer;
mod streams;
mod stubs;
mod syntax;

pub(crate) use command::{is_kept_flag, joined, libraries};
pub(crate) use confirm::{Reported, Unconfirmed, confirm, confirmation, observe, run_clang};
pub(crate) use parts::Run;
pub use reproducer::Reproducer;
pub use rust::confirm_rust;
pub(crate) use sanitizer::Sanitizer;
pub(crate) use syntax::comment;
