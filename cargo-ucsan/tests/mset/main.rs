//! `cargo mset`, run as a user runs it.

mod cache;
mod faults;
mod flags_of_mset;
mod formats;
mod sandbox;
mod verdicts;
