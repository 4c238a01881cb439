//! The public API of a C or C++ library, and programs that call it.
//!
//! | Module | Job |
//! |---|---|
//! | `interface` | finds the public headers, and which functions they mention |
//! | `read`, `api` | parses those headers, for all that can be called |
//! | `contracts` | what each function asks of its callers |
//! | `program` | programs of calls that keep the contracts: making, mutating and encoding them |
//! | `source` | the driver that runs any program, and one program as plain calls |

pub mod api;
pub mod contracts;
mod interface;
pub mod program;
mod read;
pub mod source;
mod tokens;

pub use api::Api;
pub use interface::{Interface, headers_in};
pub use read::{Headers, ReadError, read};
