//! The seed file. Its format is stable.
//!
//! | Field | Holds |
//! |---|---|
//! | `schema` | 1, or 2 if it has a `program` |
//! | `program` | the `text` of a reproducer, which is built with the flags of the source that it is `like`, and with its headers in `folders` |
//! | `judgement` | the `entry`, `calls` and `assumptions` of that program's finding |
//! | `finding` | the `id`, `kind`, `code`, `function`, `file` and `line` that it was saved for |
//! | `entry` | the linker `symbol`, and the `unit`, which is its source file |
//! | `recipe` | `sources`, `clang_args`, and the `folder` where clang runs |
//! | `options` | the scope, contracts, checkers and limits of the search |
//! | `code`, `sources` | digests of the functions, and of the files on the path |
//! | `objects` | the input |
//! | `conditions`, `terms` | the path. Each condition is a one-bit `term`. A term has an `op`, a `width`, and earlier terms as `operands`; an `Input` term starts at the byte `first`. `conditions` is null once an edit has left the path |
//!
//! An object has hexadecimal `bytes` from the offset `start`, which may be negative; the ranges that the run
//! `read`; and the offsets of its `pointers`. Other bytes are zero, or in a global are its initialiser's.
//!
//! | `origin` | The object is | Named by |
//! |---|---|---|
//! | `parameter` | an argument | `index`, from 0 and counting `this` |
//! | `global` | a variable | `global` |
//! | `result` | the result of a call that did not run | `call`, and which `occurrence` of it, from 0 |
//! | `output` | what such a call wrote | the same, and the `argument` |
//! | `pointee` | what a pointer leads to | its `parent`'s index and the pointer's `offset` there. It lies at `address`; any pointer near that shares it. Its `extent` is `lazy`, `fixed`, `counted` by an integer, or a `string` |
//!
//! A `call` is the `ordinal`-th call to `callee` in `caller`, so it survives edits that add no such call
//! before it.

mod bound;
mod names;
mod objects;
mod relocate;
mod seed;

pub use bound::BoundSeed;
pub(crate) use objects::OFFSET_LIMIT;
pub use objects::ObjectError;
pub use seed::{Expected, Judgement, Seed};
