//! How the functions of a Rust crate are called.
//!
//! A Rust function is never started on invented memory. A generated driver builds each argument from
//! fresh input with ordinary safe code, so every argument is valid and a reproducer can repeat it.
//! A [`Make`] says how. `driver` writes it as code that draws input, and `replay` as the code that
//! one input stands for; the two must draw in the same order.
//!
//! To support another type, compose it from these forms in `build-support/src/rust/values.rs`.

mod driver;
mod replay;

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

pub use replay::{Draw, Replay, Tape};

use crate::{FunctionId, Program, SiteId};

/// Safe stand-ins for what a caller supplies to generic code. The driver and reproducers include it.
pub const DOUBLES: &str = include_str!("doubles.rs");

/// Begins the linker name of each driver function that draws input; its stream's name follows.
pub const INPUT_PREFIX: &str = "ucsan_driver.input.";

/// Begins the linker name of each driver function that leads to the call of an entry.
pub const CALL_PREFIX: &str = "ucsan_driver.call.";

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
    /// The node that calls it, or why it is left out.
    pub call: Result<usize, String>,
}

/// One way to get a value. A number is the index of another node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Make {
    /// Any value of a primitive type.
    Scalar(String),
    /// Any values of a primitive type other than `char`, side by side.
    Buffer { element: String, holder: Holder },
    /// A `String`.
    Text,
    /// An expression. `private` names the type whose private fields it sets.
    Code {
        pieces: Vec<Piece>,
        private: Option<String>,
    },
    /// The input picks one.
    Choice(Vec<usize>),
    /// A `Vec` of up to `most` items.
    List { item: usize, most: u8 },
    /// The value of `start`, after up to `most` of `steps`, which know it as `value`.
    Steps {
        start: usize,
        steps: Vec<usize>,
        most: u8,
    },
    /// The call of an entry. With `may_panic`, the input picks a call of a double that panics.
    Call {
        callee: String,
        arguments: Vec<Argument>,
        may_panic: bool,
        is_unsafe: bool,
    },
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
}

/// How a variable that holds a node's value is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Lending {
    Moved,
    Shared,
    Mutable,
    /// It is a mutable reference itself.
    Reborrowed,
}

impl Make {
    /// The nodes that it uses.
    pub fn parts_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Self::Scalar(_) | Self::Buffer { .. } | Self::Text => Vec::new(),
            Self::Code { pieces, .. } => (pieces.iter_mut())
                .filter_map(|piece| match piece {
                    Piece::Node(node) => Some(node),
                    Piece::Text(_) => None,
                })
                .collect(),
            Self::Choice(options) => options.iter_mut().collect(),
            Self::List { item, .. } => vec![item],
            Self::Steps { start, steps, .. } => [start].into_iter().chain(steps).collect(),
            Self::Call { arguments, .. } => arguments.iter_mut().map(|a| &mut a.node).collect(),
        }
    }

    pub fn parts(&self) -> Vec<usize> {
        self.clone().parts_mut().into_iter().map(|n| *n).collect()
    }
}

fn call(callee: &str, arguments: &[String], is_unsafe: bool) -> String {
    let call = format!("{callee}({})", arguments.join(", "));
    match is_unsafe {
        true => format!("unsafe {{ {call} }}"),
        false => call,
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

impl Program {
    /// Whether a function belongs to Rust's standard library or to a driver.
    pub fn is_rust_library(&self, id: FunctionId) -> bool {
        let unit = self.unit(id.unit()).filter(|unit| unit.driver.is_some());
        let body = self
            .function(id)
            .and_then(|function| function.body.as_ref());
        unit.zip(body).is_some_and(|(unit, body)| {
            body.position
                .is_none_or(|at| is_toolchain_file(unit.string(at.file)))
        })
    }

    /// Whether a site is in Rust's standard library or in a driver.
    pub fn in_rust_library(&self, site: SiteId) -> bool {
        self.unit(site.unit())
            .is_some_and(|unit| unit.driver.is_some())
            && self.locations(site).all(|at| is_toolchain_file(at.file))
    }

    /// The Rust function that an entry calls, if the entry is a driver's.
    pub fn driven(&self, entry: FunctionId) -> Option<(&Driver, &Function)> {
        let driver = self.unit(entry.unit())?.driver.as_ref()?;
        let symbol = &self.function(entry)?.symbol;
        let function = driver.functions.iter().find(|f| f.name == *symbol)?;
        Some((driver, function))
    }

    /// The driver of each private function, with each driver of a public one that reaches it.
    pub fn driver_calls(&self) -> Vec<(FunctionId, FunctionId)> {
        let drivers = self
            .starts()
            .filter_map(|(id, _)| Some((id, self.driven(id)?.1)));
        let (public, private): (Vec<_>, Vec<_>) = drivers.partition(|(_, own)| own.public);
        let mut calls = Vec::new();
        for (caller, _) in public
            .into_iter()
            .filter(|(_, own)| !own.is_unsafe && !private.is_empty())
        {
            let Some(unit) = self.unit(caller.unit()) else {
                continue;
            };
            let (mut seen, mut places, mut left) =
                (HashSet::new(), HashSet::new(), vec![caller.index()]);
            while let Some(index) = left.pop() {
                let body = unit
                    .functions
                    .get(index as usize)
                    .and_then(|own| own.body.as_ref());
                if let Some(body) = body.filter(|_| seen.insert(index)) {
                    places.extend(body.position.map(|at| (unit.string(at.file), at.line)));
                    left.extend(&body.uses_functions);
                }
            }
            let reached = private
                .iter()
                .filter(|(_, own)| places.contains(&(&*own.file, own.line)));
            calls.extend(reached.map(|&(callee, _)| (callee, caller)));
        }
        calls
    }

    /// The Rust functions that have no driver, each with the reason.
    pub fn undriven(&self) -> impl Iterator<Item = (&Function, &str)> {
        let drivers = self.units().iter().filter_map(|unit| unit.driver.as_ref());
        let functions = drivers.flat_map(|driver| &driver.functions);
        functions.filter_map(|function| Some((function, function.call.as_ref().err()?.as_str())))
    }
}
