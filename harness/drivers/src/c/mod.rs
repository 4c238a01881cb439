//! The public API of a C or C++ library. Its functions are started directly, with no driver.

mod interface;
pub mod tokens;

pub use interface::Interface;
