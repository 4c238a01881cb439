//! Programs of calls to a public API, which are the inputs of a library's search.
//!
//! | A parameter | Gets |
//! |---|---|
//! | a handle, or an object of C++ | the result or output of an earlier call, a constructor's object, or an exported table. A `void *` is a handle among functions that start like the one that makes it |
//! | a struct that the caller owns | zeros, and then its initialiser. Fields that point to a stream's input and output are set between calls. With no initialiser, a field may be pointed at another such struct |
//! | a struct of options or callbacks | a value for each field; or its defaults, if a function gives those, and then changes to single numbers |
//! | a buffer or string | a heap block of exactly its size. One of unknown size gets 4,096 bytes to spare |
//! | a callback | a function that reads what it is lent, and returns 0, 1 or -1. One that returns a pointer, such as an allocator, is null |
//! | a callback that is named for reading | a function that gives the program's data, as `read` or `fread` does, or with the count in an output |
//! | a `FILE *`, a descriptor or a path | a file in memory with the program's data. A path is sometimes a plain name instead |
//! | an enum, or a typedef named like `bool` | one of its values, or several if they are `flags` |
//! | a pointer to a pointer | room for an output; an array of strings such as `argv`; or a cursor in a string. No existing object is passed by its address |
//!
//! A macro that only passes its parameters and some constants to a function, as `inflateInit` does, is called
//! too.
//!
//! After a program that changes the library's globals, as by setting a limit, the fast tier starts from a
//! fresh process.
//!
//! The runtime follows pointers to see who owns each object. A call is left out if an object that it needs is
//! null, dead, an end marker, or the output of a call that failed, or if it would free or give away an object
//! that another holds.

mod code;
mod draft;
mod fit;
mod follow;
mod make;
mod mutate;
#[cfg(test)]
mod tests;

use super::api::{Api, ClassIndex, FunctionIndex, Parameter, Shape};
use super::contracts::Role;
pub use code::Answer;
pub use make::{Maker, Values};
pub use mutate::{Edit, Mutation};

/// Names an object or a lent string that a call has made.
pub type Id = u8;

/// As many as the runtime has room for.
const MOST_OBJECTS: Id = 64;
const MOST_CALLS: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub function: FunctionIndex,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    pub result: Option<Id>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// It is passed by address if the parameter is a pointer. A float has the bits of a `double`.
    Number(i64),
    Null,
    Bytes(Bytes),
    Strings(Vec<Vec<u8>>),
    /// What an earlier call has made.
    Object(Id),
    /// A struct of the caller's that this call is the first to get, or a pointer that it sets.
    New {
        id: Id,
        is_zeroed: bool,
    },
    /// One argument for each field of the class.
    Record(Vec<Argument>),
    /// A function that returns this number, which is -1, 0 or 1.
    Callback(i8),
    /// The parameter's contract says all: it is the end of a buffer, or room for a pointer.
    Implied,
}

/// A block of memory: data, and then zeros.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bytes {
    pub data: Vec<u8>,
    pub padding: usize,
}

impl Bytes {
    /// Room for output of unknown size.
    pub fn room() -> Self {
        Self {
            data: Vec::new(),
            padding: fit::AMPLE,
        }
    }
}

/// Something that a call makes for later ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Made {
    pub id: Id,
    /// A lent string has none.
    pub class: Option<ClassIndex>,
    pub is_const: bool,
    pub maker: FunctionIndex,
    /// The parameter through which it comes, unless it is the result.
    pub through: Option<usize>,
}

/// An argument with its parameter, either of which may belong to a record.
#[derive(Clone, Copy)]
pub struct Leaf<'a> {
    pub place: Place,
    pub parameter: &'a Parameter,
    pub argument: &'a Argument,
}

/// Where an argument is in its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub call: usize,
    pub argument: usize,
    pub field: Option<usize>,
}

impl Bytes {
    pub fn size(&self) -> usize {
        self.data.len() + self.padding
    }
}

impl Call {
    pub fn made<'a>(&'a self, api: &'a Api) -> impl Iterator<Item = Made> + 'a {
        let function = &api.functions[self.function];
        let made = move |id, shape: &Shape, through| {
            let (class, is_const) = match *shape {
                Shape::Object {
                    class, is_const, ..
                } => (Some(class), is_const && Option::is_none(&through)),
                Shape::PointerToPointer {
                    class, ref pointee, ..
                } => (class, pointee.starts_with("const ")),
                _ => (None, true),
            };
            Made {
                id,
                class,
                is_const,
                maker: self.function,
                through,
            }
        };
        let pairs = function.parameters.iter().zip(&self.arguments).enumerate();
        let outputs = pairs.filter_map(move |(index, (parameter, argument))| match *argument {
            Argument::New { id, .. } => Some(made(id, &parameter.ty.shape, Some(index))),
            _ => None,
        });
        outputs.chain(self.result.map(|id| made(id, &function.result.shape, None)))
    }

    /// The index of each argument that an earlier call has made, and its id.
    pub fn taken(&self) -> impl Iterator<Item = (usize, Id)> {
        let arguments = self.arguments.iter().enumerate();
        arguments.filter_map(|(index, argument)| match *argument {
            Argument::Object(id) => Some((index, id)),
            _ => None,
        })
    }
}

impl Program {
    /// The same calls with room in place of each string that may be meant for output, if it has one.
    pub fn with_room(&self, api: &Api) -> Option<Self> {
        let mut program = self.clone();
        for call in &mut program.calls {
            let parameters = &api.functions[call.function].parameters;
            for (argument, parameter) in call.arguments.iter_mut().zip(parameters) {
                if matches!(argument, Argument::Bytes(_)) && parameter.may_be_room() {
                    *argument = Argument::Bytes(Bytes::room());
                }
            }
        }
        (program != *self).then_some(program)
    }

    /// Every argument but the records, in whose place their fields come.
    pub fn leaves<'a>(&'a self, api: &'a Api) -> Vec<Leaf<'a>> {
        let mut leaves = Vec::new();
        for (call, own) in self.calls.iter().enumerate() {
            let parameters = &api.functions[own.function].parameters;
            for (index, (parameter, argument)) in parameters.iter().zip(&own.arguments).enumerate()
            {
                let leaf = |field, parameter, argument| Leaf {
                    place: Place {
                        call,
                        argument: index,
                        field,
                    },
                    parameter,
                    argument,
                };
                match (argument, parameter.ty.class()) {
                    (Argument::Record(values), Some(class)) => {
                        let fields = api.classes[class].fields.iter().zip(values).enumerate();
                        leaves.extend(
                            fields.map(|(at, (field, value))| leaf(Some(at), field, value)),
                        );
                    }
                    _ => leaves.push(leaf(None, parameter, argument)),
                }
            }
        }
        leaves
    }

    pub fn at(&mut self, place: Place) -> &mut Argument {
        match (
            &mut self.calls[place.call].arguments[place.argument],
            place.field,
        ) {
            (Argument::Record(fields), Some(field)) => &mut fields[field],
            (argument, _) => argument,
        }
    }

    /// The function of each call.
    pub fn functions(&self) -> Vec<FunctionIndex> {
        self.calls.iter().map(|call| call.function).collect()
    }

    /// A copy with one argument replaced.
    pub fn with(&self, place: Place, argument: Argument) -> Self {
        let mut copy = self.clone();
        *copy.at(place) = argument;
        copy
    }

    /// The index of the call that makes an object, and what it makes.
    pub fn origin(&self, api: &Api, id: Id) -> Option<(usize, Made)> {
        let mut calls = self.calls.iter().enumerate();
        calls.find_map(|(index, call)| Some((index, call.made(api).find(|made| made.id == id)?)))
    }
}

impl Leaf<'_> {
    /// The data, if the caller chooses it and it is no mere room for output.
    pub fn contents(&self) -> Option<&Bytes> {
        match self.argument {
            Argument::Bytes(bytes) if !bytes.data.is_empty() => Some(bytes),
            _ => None,
        }
    }

    /// The value, if it is a number that nothing else determines.
    pub fn free_number(&self) -> Option<i64> {
        match (self.argument, &self.parameter.contract.role) {
            (&Argument::Number(number), Role::Number | Role::Within(..)) => Some(number),
            _ => None,
        }
    }
}
