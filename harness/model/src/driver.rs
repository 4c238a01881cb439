//! A generated driver as data: which functions it calls, and how it builds their arguments.
//!
//! `ucsan-drivers` plans one and writes its source, and the unit that is built from that carries it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::report::UnsafeBlock;
use crate::source_map::SourceMap;

/// Begins the linker name of each driver function that draws input; its stream's name follows.
pub const INPUT_PREFIX: &str = "ucsan_driver.input.";

/// What a stream of a driver's input stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Begins a call of a sequence, or ends the sequence.
    Step,
    /// One of a few alternatives, or the number of the call that panics.
    Choice,
    /// What is done with a result, a byte for each use.
    Usage,
    Length,
    Float,
    /// An integer, or the contents of a buffer.
    Data,
}

impl Stream {
    /// The stream that the function with this linker name draws from.
    pub fn of(symbol: &str) -> Self {
        match symbol.strip_prefix(INPUT_PREFIX) {
            Some("step") => Self::Step,
            Some("pick" | "bool" | "strict" | "extensions") => Self::Choice,
            Some("usage") => Self::Usage,
            Some("length") => Self::Length,
            Some("f32" | "f64") => Self::Float,
            _ => Self::Data,
        }
    }
}

/// Begins the linker name of each driver function that leads to the call of an entry.
pub const CALL_PREFIX: &str = "ucsan_driver.call.";

/// The function that code calls as it enters one of the [`Driver::unsafe_blocks`].
pub const REACHED: &str = "__ucsan_rust_reached";

/// Begins the name of a function that checks for an invalid value. A noun phrase for that follows.
pub const INVALID_PREFIX: &str = "__ucsan_rust_check.";

/// Where the driver's source appears to be, so that reports take it for part of the toolchain.
pub const DRIVER_FOLDER: &str = "/rustc/ucsan";

/// The exit code of a run that a panic ended, as of a Rust process.
pub const PANIC_CODE: u8 = 101;

/// Whether a source file belongs to the standard library or to the driver.
pub fn is_toolchain_file(file: &str) -> bool {
    file.starts_with("/rustc/") || file.starts_with("/rust/") || file.contains("/lib/rustlib/src/")
}

/// The functions of one crate, and how to build their arguments.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Driver {
    /// The crate's, as paths spell it.
    pub name: String,
    pub functions: Vec<Function>,
    /// A node comes after those that it uses.
    pub nodes: Vec<Make>,
    /// Those of the crate's own files.
    pub unsafe_blocks: Vec<Block>,
    /// The features that are off and would add unsafe code.
    pub unsafe_features: BTreeSet<String>,
}

/// An `unsafe` block, or the body of an `unsafe fn`. Its ends are lines and columns, from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub file: String,
    pub start: (u32, u32),
    pub end: (u32, u32),
}

impl Block {
    pub fn reported(&self, sources: &SourceMap<'_>, reached: bool) -> UnsafeBlock {
        UnsafeBlock {
            file: sources.shown(&self.file),
            line: self.start.0,
            column: self.start.1,
            reached,
        }
    }

    pub fn holds(&self, file: &str, line: u32, column: u32) -> bool {
        (self.start..=self.end).contains(&(line, column)) && self.file == file
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    /// Its path, which is also the linker name of the driver function that calls it.
    pub name: String,
    pub file: String,
    pub line: u32,
    /// Whether another crate can call it, and is meant to.
    pub public: bool,
    pub is_unsafe: bool,
    pub is_generic: bool,
    /// Whether it belongs to a type, and takes no `self`.
    pub is_constructor: bool,
    /// False if it is left out on purpose, and not for want of a way to call it.
    pub is_wanted: bool,
    /// Whether it is no function, but stands for all sequences of calls to the methods of a type.
    pub is_sequence: bool,
    /// The node that calls it, or why it is left out.
    pub call: Result<usize, String>,
}

/// What linking a driver makes of one of its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    Kept,
    /// It reaches no unsafe or foreign code.
    Harmless,
    /// Its code would make the program too large.
    NoRoom,
}

impl Fate {
    /// Why an entry with that fate is left out.
    pub const NO_ROOM: &str =
        "it reaches too much code to be built with the others; name it with --filter";
}

/// One way to get a value. A number is the index of another node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Make {
    /// Any value of a primitive type.
    Scalar(String),
    /// Any values of a primitive type other than `char`, side by side.
    Buffer {
        element: String,
        holder: Holder,
    },
    /// A `String`.
    Text,
    /// An expression, or the statement of one of `Steps`.
    Code {
        pieces: Vec<Piece>,
        /// The type whose fields it sets.
        sets: Option<Fields>,
        /// The index of the crate's function that it calls.
        function: Option<usize>,
    },
    /// An iterator over the `Vec` of `items`, whose size hint may be wrong. `bound` makes first the
    /// hint's lower bound, then its upper one.
    Items {
        items: usize,
        bound: usize,
    },
    /// The input picks one.
    Choice(Vec<usize>),
    /// A `Vec` of up to `most` items.
    List {
        item: usize,
        most: u8,
    },
    /// The value of `start`, after up to `most` of `steps`, which know it as `value`.
    Steps {
        start: usize,
        steps: Vec<usize>,
        most: u8,
    },
    Call(Call),
    /// Any number of `steps` on a stack of objects of one type. `start` makes a new one.
    Sequence {
        start: usize,
        steps: Vec<usize>,
    },
    /// One call of a `Sequence`.
    Step(Call),
    /// No value, but the source of a type that implements some traits as a caller may.
    StandIn {
        name: String,
        source: String,
    },
    /// No value, but the source of an impl that reads the public fields of one of the crate's types.
    Watcher(String),
}

/// One of the crate's types, whose fields a driver sets.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fields {
    pub ty: String,
    pub file: String,
    pub line: u32,
    /// Whether another crate could not set them.
    pub are_private: bool,
}

/// The call of an entry, or of a step in a sequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    pub callee: String,
    /// The index of the function in the driver.
    pub function: usize,
    pub arguments: Vec<Argument>,
    /// Whether the input picks a call of a double that panics.
    pub may_panic: bool,
    pub is_unsafe: bool,
    pub is_async: bool,
    pub result: Handling,
}

/// What becomes of the result of a call.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Handling {
    /// It is read and dropped.
    Read,
    /// What this pattern binds to `result` is also iterated, cloned, polled or forgotten.
    Used(String),
    /// This expression, with `$` for the result, joins the objects of the sequence.
    Kept(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Holder {
    Vec,
    Slice,
    MutableSlice,
    Array(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    Node(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub node: usize,
    pub lending: Lending,
    /// Whether it is the sequence's top object. `node` then serves only if there is none.
    pub is_object: bool,
}

/// How a variable that holds a node's value is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Lending {
    Moved,
    Shared,
    Mutable,
    /// It is a mutable reference itself.
    Reborrowed,
    /// It is a `Formatter`, which only the standard library can lend.
    Formatter,
}

impl Make {
    /// The nodes that it uses.
    pub fn parts_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Self::Scalar(_) | Self::Buffer { .. } | Self::Text => Vec::new(),
            Self::StandIn { .. } | Self::Watcher(_) => Vec::new(),
            Self::Items { items, bound } => vec![items, bound],
            Self::Code { pieces, .. } => (pieces.iter_mut())
                .filter_map(|piece| match piece {
                    Piece::Node(node) => Some(node),
                    Piece::Text(_) => None,
                })
                .collect(),
            Self::Choice(options) => options.iter_mut().collect(),
            Self::List { item, .. } => vec![item],
            Self::Steps { start, steps, .. } | Self::Sequence { start, steps } => {
                [start].into_iter().chain(steps).collect()
            }
            Self::Call(call) | Self::Step(call) => {
                call.arguments.iter_mut().map(|a| &mut a.node).collect()
            }
        }
    }

    pub fn parts(&self) -> Vec<usize> {
        self.clone().parts_mut().into_iter().map(|n| *n).collect()
    }
}

impl Driver {
    /// A node, and all that it uses.
    pub fn beneath(&self, node: usize) -> BTreeSet<usize> {
        let (mut found, mut left) = (BTreeSet::new(), vec![node]);
        while let Some(node) = left.pop() {
            if found.insert(node) {
                left.extend(self.nodes.get(node).map(Make::parts).unwrap_or_default());
            }
        }
        found
    }
}
