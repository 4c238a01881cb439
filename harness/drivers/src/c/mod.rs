//! The public API of a C or C++ library, and programs that call it.
//!
//! | Module | Job |
//! |---|---|
//! | `interface` | finds the public headers, and which functions they mention |
//! | `read`, `api`, `callback` | parses those headers, for all that can be called |
//! | `example` | the calls that the project's own code makes |
//! | `contracts` | what each function asks of its callers |
//! | `program` | programs of calls that keep the contracts: making, mutating and encoding them |
//! | `source` | the driver that runs any program, and one program as plain calls |

pub mod api;
mod callback;
pub mod contracts;
pub mod example;
mod interface;
pub mod program;
mod read;
pub mod source;
mod tokens;

pub use api::Api;
pub use interface::{Interface, headers_in};
pub use read::{Headers, ReadError, read, read_callers};
