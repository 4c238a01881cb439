//! Calls the stages in order: build, explore, triage.
//!
//! A [`Request`] is what a user named, and resolves to [`Target`]s. The [`Pipeline`] builds each into
//! a [`Subject`], and examines one entry of that at a time. `run`, `test` and the Rust API do so
//! once, and a [`scan`] does so for every function.

pub mod config;
mod corpus;
mod error;
mod event;
mod library;
mod pipeline;
mod request;
pub mod scan;
mod target;

pub use corpus::{Corpora, Fuzzing};
pub use error::Error;
pub use event::{Event, Stage, Warning};
pub use library::Library;
pub use pipeline::{Depth, Examined, Pipeline, Subject};
pub use request::Request;
pub use target::Target;
