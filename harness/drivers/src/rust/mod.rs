//! Calls the functions of a Rust crate.
//!
//! `rustdoc` reads the crate's `api`, and `plan` decides how to call each function in it, and
//! how to run its `examples`. The files
//! in `driver/` are no modules of this crate: they are compiled into each generated driver, as
//! `doubles.rs` is. Reproducers take what they need from that and from `support.rs`.
//!
//! A Rust function is never started on invented memory. A generated driver builds each argument from
//! fresh input with ordinary safe code, so every argument is valid and a reproducer can repeat it.
//! A [`Make`](ucsan_model::driver::Make) says how. `source` writes it as code that draws input, and
//! `replay` as the code that one input stands for; the two must draw in the same order.
//!
//! rustdoc's JSON lists the functions and types of the crate, and of the dependencies that its signatures
//! name. `cfg(doc)` is kept off. rustc then strikes out the calls that do not compile. rustdoc, the driver
//! and reproducers run with `RUSTC_BOOTSTRAP` set; the code that is searched is compiled without it. Private
//! items are reached through a temporary copy in which they are `pub`.
//!
//! The driver is linked with what it reaches of the dependencies' bitcode and of the standard library's, and
//! instrumented and cached as one unit. Allocation and panics are modelled, and printing does nothing.

mod api;
mod call;
mod examples;
mod plan;
mod replay;
mod rustdoc;
mod source;
mod test;
mod text;
mod unsafe_code;

pub use api::Api;
pub use call::{Call, Drawn, is_after_call, is_watching, limits};
pub use examples::Examples;
pub use plan::{CheckCodes, DRIVER_ROOT, Draft, Harmless, Instances, Plan, RustEntries};
pub use rustdoc::RustdocError;
pub use test::{SANITIZER_FLAGS, Test};
pub use text::{copy_as_public, copy_without_doc, has_panic_handler, unsafe_lines};
pub use unsafe_code::UnsafeCode;
