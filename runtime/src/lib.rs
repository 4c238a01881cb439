//! The runtime that is linked into the program under test, as bytes, and the ABI that it speaks.

pub mod abi;
