//! Programs whose comments say how their exploration must end, and the runner that checks that.

mod annotations;
mod error;
mod expectations;
mod programs;
mod runner;
mod suite;

pub use annotations::{Annotations, Expectation, Mistake, ParseRun, Rules, RunLine};
pub use error::Error;
pub use runner::{Outcome, run};
pub use suite::{Suite, Test};
