//! Calls the functions of a Rust crate.
//!
//! A Rust function is never started on invented memory. A generated driver builds each argument from
//! fresh input with ordinary safe code, so every argument is valid and a reproducer can repeat it.
//! A [`Make`](ucsan_model::driver::Make) says how. `source` writes it as code that draws input, and
//! `replay` as the code that one input stands for; the two must draw in the same order.

mod replay;
mod source;

pub use replay::{Draw, Replay, Tape, replay};
pub use source::{DOUBLES, driver_code};
