//! Builds and runs cases under one sanitizer.

mod batch;
mod bench;
mod cache;
mod control;
mod driver;
mod evaluator;
mod out_folder;
mod process;
mod recipe;
mod settings;
mod shell;
mod tools;
mod trace;
mod watchdog;

pub use evaluator::Evaluator;
pub use settings::{Binaries, Settings, Side};
