//! Triage for programs of public calls, whose findings rise only by evidence.
//!
//! | File | Job |
//! |---|---|
//! | `bench` | runs one program in the exploring build |
//! | `learn`, `gauge` | corrects the guessed contracts by what plain calls do |
//! | `shrink` | makes the program of a fault as short and as plain as it can be |
//! | `usage`, `judge`, `controls` | list what that program still assumes: by its calls, and by experiments on its arguments |
//! | `examine` | takes each fault through those steps, to a finding with a reproducer |
//! | `stock` | builds and runs reproducers under a stock sanitizer |

mod bench;
mod controls;
mod examine;
mod gauge;
mod judge;
mod learn;
mod shrink;
mod stock;
mod usage;

pub use bench::{Bench, Library, program_of};
pub use controls::Controls;
pub use examine::{Examination, Suspect};
pub use learn::learn;
pub use stock::build_arguments;
pub(crate) use stock::command;
pub use usage::is_plain;
