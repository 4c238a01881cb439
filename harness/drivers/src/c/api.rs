//! What the public headers of a library offer to call.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use super::callback::{Callback, Feed};
use super::contracts::{Contract, Effect, Failure, Role, Source};
use super::program::Bytes;

/// An index in [`Api::functions`].
pub type FunctionIndex = usize;
/// An index in [`Api::classes`].
pub type ClassIndex = usize;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Api {
    pub cpp: bool,
    /// The files that a caller includes, in order.
    pub headers: Vec<PathBuf>,
    /// Whether the one file is a source file, for want of a header.
    pub is_source: bool,
    /// The macros of the build that make those files define the library, and not only declare it.
    pub undefined: Vec<String>,
    /// The headers that do not parse, each with the first error.
    pub unparsed: Vec<(PathBuf, String)>,
    pub functions: Vec<Function>,
    pub classes: Vec<Class>,
    pub callbacks: Vec<Callback>,
    /// The values of the headers' macros and enumerators, which are likely arguments.
    pub constants: Vec<i64>,
    /// The flags by which a caller vouches for its data and turns a check off, each with its name.
    pub waivers: Vec<(String, i64)>,
    /// The public functions that no program can call, each with the reason.
    pub skipped: Vec<(String, String)>,
}

/// Anything that a program can do in one statement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    /// With its namespace and class.
    pub name: String,
    /// The linker name of what it calls. It is empty if the headers hold all the code.
    pub symbol: String,
    pub kind: Kind,
    /// The first of a method's is the object.
    pub parameters: Vec<Parameter>,
    pub result: Type,
    /// It really returns a `std::unique_ptr`, from which callers take the `result`.
    pub releases: bool,
    pub is_deprecated: bool,
    /// Whether it can reach a function that takes a path or a command.
    pub touches_files: bool,
    /// Whether it works on the library's globals, and on no object or data.
    pub is_global: bool,
    /// The results after which its outputs must not be used, and how that is known.
    pub failure: Option<(Failure, Source)>,
    /// One of these has to be called first, if there are any.
    pub after: Option<(Vec<FunctionIndex>, Source)>,
    /// None of these may be called with the same first object.
    pub not_with: Option<(Vec<FunctionIndex>, Source)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// Also a static method, or a macro that calls a function.
    Plain,
    /// With its name in the class.
    Method(String),
    Constructor,
    Destructor,
    /// Reads the pointer in this field of a struct that the library made.
    Field(String),
    /// Sets the fields that its other parameters name, such as the input and output of a stream.
    Cursors,
    /// Sets the one field that its second parameter names: an option, or a link to a new struct.
    Setter,
    /// Takes the address of an exported variable, or its value if that is a pointer.
    Variable {
        is_pointer: bool,
    },
}

/// A parameter, or a field that a caller sets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub contract: Contract,
    /// Of a field, its offset and size in bytes.
    pub place: (u32, u8),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Type {
    /// Valid outside all namespaces, with no reference and no outer `const`.
    pub spelling: String,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Void,
    Integer(Integer),
    /// An enum or a `bool`, with the name of each value.
    Choice(Vec<(String, i64)>),
    Float,
    /// A pointer or a reference to plain values.
    Data(Data),
    /// A struct, a class, or a handle of the library's.
    Object {
        class: ClassIndex,
        is_const: bool,
        passing: Passing,
    },
    /// A pointer to where the callee leaves a pointer, which may lead to an object.
    PointerToPointer {
        /// The spelling of that pointer.
        pointee: String,
        class: Option<ClassIndex>,
        /// Whether it could also be an array of strings.
        to_text: bool,
    },
    /// An index in [`Api::callbacks`].
    Callback(usize),
    /// A pointer to a function of a type that no callback of ours has. Only null can be passed for it.
    Function,
    /// A `FILE *`.
    Stream,
    /// A `std::string` or a `std::string_view`.
    Text,
    /// Any other pointer. Only null can be passed for it.
    Pointer,
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Integer {
    pub bytes: u8,
    pub is_signed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Data {
    pub element: Element,
    /// The spelling of an element, without `const`.
    pub pointee: String,
    pub is_const: bool,
    pub is_reference: bool,
    /// The length that it is declared with, as in `key[16]`.
    pub length: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Element {
    Char,
    Void,
    Integer(Integer),
    /// A float, an enum or a `bool` of this size.
    Other(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Passing {
    Pointer,
    Reference,
    Value,
}

/// A type of object.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Class {
    /// The spelling of the type. For a handle that is a typedef of a pointer, it is that of the pointer.
    pub name: String,
    pub is_pointer: bool,
    /// It is none if the headers do not define the type.
    pub size: Option<u32>,
    /// Whether zeroed memory is a value of it, as it is of any struct of C.
    pub is_plain: bool,
    /// Whether callers provide the memory for it, since the library makes none.
    pub is_callers: bool,
    /// The base class that starts at the same address.
    pub base: Option<ClassIndex>,
    pub fields: Vec<Parameter>,
}

impl Api {
    /// Whether an object of one class can be passed as one of another.
    pub fn converts(&self, from: ClassIndex, to: ClassIndex) -> bool {
        std::iter::successors(Some(from), |&class| self.classes[class].base).any(|own| own == to)
    }

    /// Whether a result of zero means failure. A library says failure in one way, so the functions of
    /// which that is known tell it of the others.
    pub fn fails_by_zero(&self) -> bool {
        let known = self.functions.iter().filter_map(|own| own.failure);
        let votes = known.map(|(failure, _)| {
            if failure == Failure::NotPositive {
                1
            } else {
                -1
            }
        });
        votes.sum::<i32>() > 0
    }

    /// Whether an underscore marks a function as the library's own, among others that have none.
    pub fn is_reserved(&self, function: &Function) -> bool {
        let is_marked = |own: &Function| own.short_name().starts_with('_');
        let marked = || self.functions.iter().filter(|own| is_marked(own));
        is_marked(function) && marked().count() * 2 < self.functions.len()
    }

    /// Whether callers point a struct of this class at another, which calls then fill in.
    pub fn is_linked(&self, class: ClassIndex) -> bool {
        self.functions.iter().any(|own| match &own.parameters[..] {
            [this, field] if own.kind == Kind::Setter => {
                this.ty.class() == Some(class) && field.ty.class().is_some()
            }
            _ => false,
        })
    }

    /// Takes functions out, and lists those that a user would look for under [`Self::skipped`].
    /// It must come before contracts name any function.
    pub fn skip(&mut self, mut reason: impl FnMut(FunctionIndex, &Function) -> Option<String>) {
        for (index, function) in std::mem::take(&mut self.functions).into_iter().enumerate() {
            match reason(index, &function) {
                None => self.functions.push(function),
                Some(reason) if function.is_declared() => {
                    self.skipped.push((function.name, reason));
                }
                Some(_) => {}
            }
        }
    }
}

impl Function {
    /// Whether it takes one object, and frees that.
    pub fn is_destructor(&self) -> bool {
        matches!(&self.parameters[..], [only] if only.contract.role == Role::Object(Effect::Frees))
    }

    pub(super) fn new(name: String, kind: Kind, parameters: Vec<Parameter>, result: Type) -> Self {
        Self {
            name,
            symbol: String::new(),
            kind,
            parameters,
            result,
            releases: false,
            is_deprecated: false,
            touches_files: false,
            is_global: false,
            failure: None,
            after: None,
            not_with: None,
        }
    }

    /// Whether it is a function of the library, and no mere access to a field or a variable.
    pub fn is_declared(&self) -> bool {
        !matches!(
            self.kind,
            Kind::Field(_) | Kind::Cursors | Kind::Setter | Kind::Variable { .. }
        )
    }

    /// The functions of which one has to be called first, unless none has to.
    pub fn predecessors(&self) -> Option<&[FunctionIndex]> {
        let (earlier, _) = self.after.as_ref()?;
        (!earlier.is_empty()).then_some(earlier)
    }

    /// Its name without namespace and class.
    pub fn short_name(&self) -> &str {
        self.name.rsplit("::").next().unwrap_or_default()
    }

    /// Whether its result is a string that the library lends.
    pub fn lends_text(&self) -> bool {
        let is_text = |data: &Data| data.element == Element::Char && !data.is_reference;
        matches!(&self.result.shape, Shape::Data(data) if is_text(data))
    }
}

impl Parameter {
    pub(super) fn new(name: String, ty: Type) -> Self {
        Self {
            name,
            ty,
            contract: Contract::default(),
            place: (0, 0),
        }
    }

    /// Whether it is taken for a string, and could as well be room for one that the call writes.
    pub fn may_be_room(&self) -> bool {
        let contract = &self.contract;
        contract.role == Role::String
            && contract.source == Source::Position
            && contract.names_file.is_none()
            && self.ty.data().is_some_and(|data| !data.is_const)
    }

    /// Whether these bytes are the contents of a file that is passed by its path. With a terminator
    /// they are the path itself.
    pub fn is_file(&self, bytes: &Bytes) -> bool {
        self.contract.names_file.is_some() && bytes.padding == 0
    }
}

impl Type {
    pub(super) fn void() -> Self {
        Self {
            spelling: "void".into(),
            shape: Shape::Void,
        }
    }

    /// The class of an object, however that is passed.
    pub fn class(&self) -> Option<ClassIndex> {
        match self.shape {
            Shape::Object { class, .. } => Some(class),
            _ => None,
        }
    }

    pub fn data(&self) -> Option<&Data> {
        match &self.shape {
            Shape::Data(data) => Some(data),
            _ => None,
        }
    }

    pub fn is_const_data(&self) -> bool {
        self.data().is_some_and(|data| data.is_const)
    }

    pub fn integer(&self) -> Option<Integer> {
        match self.shape {
            Shape::Integer(integer) => Some(integer),
            _ => None,
        }
    }

    /// Whether a callee may change the object that it gets.
    pub fn is_mutable_object(&self) -> bool {
        matches!(self.shape, Shape::Object { is_const: false, passing, .. } if passing != Passing::Value)
    }

    pub fn can_be_null(&self) -> bool {
        match &self.shape {
            Shape::Data(data) => !data.is_reference,
            Shape::Object { passing, .. } => *passing == Passing::Pointer,
            Shape::PointerToPointer { .. }
            | Shape::Callback(_)
            | Shape::Stream
            | Shape::Function
            | Shape::Pointer => true,
            _ => false,
        }
    }
}

impl Integer {
    /// The value that a number has once it is converted to this type.
    pub fn wrap(self, number: i64) -> i64 {
        let spare = 64 - 8 * u32::from(self.bytes.clamp(1, 8));
        if self.is_signed {
            number << spare >> spare
        } else {
            ((number as u64) << spare >> spare) as i64
        }
    }

    /// Its largest value, or that of an `i64`.
    pub fn largest(self) -> i64 {
        let bits = 8 * u32::from(self.bytes.clamp(1, 8)) - u32::from(self.is_signed);
        i64::MAX >> 63u32.saturating_sub(bits)
    }
}

impl Element {
    pub fn size(self) -> u64 {
        match self {
            Self::Char | Self::Void => 1,
            Self::Integer(Integer { bytes, .. }) | Self::Other(bytes) => bytes.into(),
        }
    }
}
