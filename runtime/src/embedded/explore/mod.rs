//! The part of the runtime that invents input and traces what the program does with it.
//!
//! The build with the checkers alone compiles this too, so that shared code can name it, but
//! exports none of its hooks and so keeps none of it.

mod access;
mod alignment;
mod arguments;
mod assertions;
mod buffers;
mod bulk;
mod calls;
mod classes;
mod containers;
pub mod control;
mod conversions;
mod detail;
mod ends;
mod errno;
pub mod expr;
mod gaps;
mod handlers;
mod harness;
mod heap;
mod inputs;
mod jumps;
mod leaks;
mod libfuzzer;
mod locate;
mod mappings;
mod nodes;
mod outcome;
mod parts;
mod place;
mod pointees;
pub mod pointers;
mod primitives;
mod quick;
mod result;
pub mod run;
mod rust;
mod setup;
mod shared;
pub mod stack;
mod statics;
mod streams;
mod strings;
mod stubs;
mod tables;
pub mod trace;
pub mod variadic;
