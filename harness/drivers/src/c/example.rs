//! The calls of a public API that the project's own code makes.

use serde::{Deserialize, Serialize};

use super::api::FunctionIndex;

/// Names a variable, a literal or a result in one file.
pub type Thing = u32;

/// What one source file shows.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Callers {
    pub examples: Vec<Example>,
    /// Its strings and arrays of bytes, if it is a test or an example.
    pub literals: Vec<Vec<u8>>,
}

/// The calls of one function and its helpers, in the order of their text. There is at least one.
#[derive(Debug, Serialize, Deserialize)]
pub struct Example {
    pub calls: Vec<SeenCall>,
    /// It is in a test or an example, and not in the library itself.
    pub is_outside: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SeenCall {
    pub function: FunctionIndex,
    /// One for each parameter.
    pub arguments: Vec<Seen>,
    pub result: Thing,
}

/// What the text says of an expression.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Seen {
    pub value: Value,
    /// What it is, or is the address of.
    pub thing: Option<Thing>,
    pub measure: Option<Measure>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Value {
    #[default]
    Unknown,
    /// A null pointer is zero.
    Number(i64),
    /// Without the terminator of a string.
    Bytes(Vec<u8>),
    /// An array of this many bytes that holds nothing yet.
    Room(usize),
}

/// The `sizeof` or `strlen` of something.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Measure {
    pub of: Thing,
    pub is_of_string: bool,
}
