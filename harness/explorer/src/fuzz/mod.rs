//! The fast tier: it mutates flat inputs, and runs them in an optimised build.
//!
//! A *feature* is an edge of the source with a range of counts for how often a run took it. The
//! first input to have a feature *owns* it, and is kept for that, until a shorter or much quicker
//! mutant has all that it owns.
//!
//! | File | Job |
//! |---|---|
//! | `engine`, `owners` | what the workers share: the dictionary, who owns each feature, and the faults seen |
//! | `fuzzer` | one worker's loop: choose inputs, mutate them, run a batch, take in the results |
//! | `state` | LibAFL's state, and the weights by which its scheduler chooses |
//! | `form`, `mutators`, `breeder` | what an input's bytes mean, and how they are changed |
//! | `grammar` | inputs whose structure the caller knows, such as programs of API calls |
//! | `comparisons`, `dictionary` | the words and numbers that mutators write |
//! | `limits` | how long an input may be, and how long it may run |
//! | `runner` | the shared memory, and the server that makes the runs |

mod breeder;
mod comparisons;
mod dictionary;
mod engine;
mod form;
mod fuzzer;
mod grammar;
mod limits;
mod mutators;
mod owners;
mod runner;
mod state;

pub(crate) use engine::Engine;
pub(crate) use fuzzer::Fuzzer;
pub use grammar::{Edit, FastFault, Grammar};
pub(crate) use owners::NewEdges;
