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
//!
//! # Design
//!
//! - **One build runs every program.** The *driver* is a thunk for each public function. A model,
//!   `runtime/models/program.c`, decodes a program and calls the thunks, so to both engines a library is an
//!   ordinary harness.
//! - **Contracts are not compiled in.** The encoding says exactly what each argument is, and only the mutator
//!   knows the contracts. So learning one, or testing a fault against one, is just another run. The solver
//!   can change only data and free numbers.
//! - **The search is freer than the grading.** It also makes doubtful calls, in the last quarter of its time,
//!   for the coverage that they give. Before that it keeps to programs whose faults could be shown, since the
//!   shortest program to cover some code is the one that gets mutated.
//! - **Contracts are learnt from concrete calls,** and not from symbolic searches of each function, since
//!   those invent the objects that the answer depends on.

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
