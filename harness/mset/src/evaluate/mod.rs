//! Builds and runs cases under one sanitizer.
//!
//! Cases run in parallel, with three shortcuts. `--exact` turns them off, as does a control run that fails
//! with them.
//!
//! - Clang's driver is asked once for its two commands, which then run without it.
//! - Clang's ASan, HWASan and Scudo are linked with lld, unless the configuration picks a linker.
//! - ASan's and HWASan's symbolizer is off, unless their options mention it or suppressions.
//!
//! A result is cached under its source, the configuration, the environment and every file that the control
//! run's processes read or execute, which `ptrace` shows. So a rebuilt compiler, plug-in, runtime, preloaded
//! library or wrapper runs again. Nothing is cached without `ptrace`, after a timeout, or for a source with
//! headers other than the generated cases use. The cache cannot see a file that a tool reads for some cases
//! only, and it keeps one draw of a random sanitizer: use `--no-cache` or `--repeat`.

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
