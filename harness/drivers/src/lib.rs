//! Decides what to call: from a library's public API to programs that call it.
//!
//! Each language has a folder, which reads that language's API and writes its source code.

pub mod c;
pub mod rust;
