//! What a function asks of its callers. Every program keeps these contracts.
//!
//! They start as guesses from types and names. Triage corrects them by what calls really do, the
//! project's own calls count for more, and `ucsan.toml` overrules all.

mod callers;
mod fields;
mod inputs;
mod objects;
mod print;
mod sizes;
mod stated;

use serde::{Deserialize, Serialize};
use ucsan_model::naming;

use super::api::{Api, FunctionIndex, Shape, Type};
pub use callers::{learn_from_callers, usual_predecessor};
pub(super) use fields::add_field_accesses;
pub use objects::choose_initialisers;
pub use print::{by_function, to_toml};
pub(super) use sizes::is_length;
pub use sizes::set_size;
pub use stated::{Promises, StatedError};

/// How a contract is known. A later one overrules an earlier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Source {
    /// From where a parameter stands among the others.
    #[default]
    Position,
    Name,
    /// From what calls of the function did.
    Behaviour,
    /// From how the project's own code, tests and examples call it.
    Callers,
    Type,
    Attribute,
    /// From `ucsan.toml`.
    Stated,
}

/// What a function asks of one parameter, or of one field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contract {
    pub role: Role,
    pub source: Source,
    /// Whether it may be null. Where that is not known, programs do not pass null.
    pub nullable: Option<(bool, Source)>,
    /// How it is known that a string is the path of a file.
    pub names_file: Option<Source>,
    /// If there are any, the object has to come from one of these.
    pub initialisers: Vec<FunctionIndex>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// Any value of its type.
    Number,
    /// A number from the first to the second.
    Within(i64, i64),
    /// A factor of some buffer's size. It may be passed by address.
    Length,
    /// A second length of one buffer, equal to the parameter with this index.
    SameAs(usize),
    /// The end of the buffer with this index.
    End(usize),
    Buffer(Size),
    /// It ends at its first zero byte.
    String,
    /// An array of strings that ends with null, and the index of their number if that is passed.
    Strings(Option<usize>),
    /// Room for one number or pointer.
    Output,
    /// An object that an earlier call made.
    Object(Effect),
    /// A zeroed struct of the caller's, which this call makes usable.
    Initialises,
    /// A struct that the caller fills in for this call.
    Record,
    Callback,
    /// Data that the library reads through a `FILE *`, a descriptor or a callback.
    Stream,
    /// Zero or null, for want of anything better.
    #[default]
    Nothing,
}

/// The number of elements of a buffer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Size {
    /// The product of `times` and the parameters with these indices, and `extra` more.
    Product {
        factors: Vec<usize>,
        times: u64,
        extra: u64,
    },
    /// Another parameter points to its end.
    Ranged,
    /// It gets ample room, and a fault in it counts as the caller's.
    Unknown,
}

/// What a call does to the ownership of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    Uses,
    /// The object cannot be used afterwards.
    Frees,
    /// Another argument holds it afterwards.
    Keeps,
}

/// The results by which a call says that it has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Failure {
    Never,
    Negative,
    Nonzero,
    NotPositive,
}

impl Contract {
    /// Takes a role, unless the one that it has is better known.
    pub fn adopt(&mut self, role: Role, source: Source) {
        if source >= self.source {
            (self.role, self.source) = (role, source);
        }
    }

    /// Whether null is meant to be passed, and has not merely been survived.
    pub fn is_optional(&self) -> bool {
        matches!(self.nullable, Some((true, source)) if source > Source::Behaviour)
    }

    pub fn may_be_null(&self) -> bool {
        self.nullable.is_some_and(|(nullable, _)| nullable)
    }
}

impl Failure {
    /// What the names of an enum's values say of a result of that type.
    fn named_by(result: &Type) -> Option<Self> {
        let Shape::Choice(all) = &result.shape else {
            return None;
        };
        let is_error = |name: &str| {
            let name = name.rsplit("::").next().unwrap_or_default();
            naming::has_word(name, &["error", "err", "fail", "failed", "failure"])
                && !naming::has_word(name, &["no", "none", "ok", "success"])
        };
        let (zero, _) = all.iter().find(|(_, value)| *value == 0)?;
        let positive: Vec<_> = all.iter().filter(|(_, value)| *value > 0).collect();
        let errors = positive.iter().filter(|(name, _)| is_error(name)).count();
        match (is_error(zero), errors * 2 > positive.len()) {
            (true, false) => Some(Self::NotPositive),
            (false, true) => Some(Self::Nonzero),
            _ => None,
        }
    }
}

impl Size {
    pub fn counted_by(length: usize) -> Self {
        Self::Product {
            factors: vec![length],
            times: 1,
            extra: 0,
        }
    }

    pub fn fixed(count: u64) -> Self {
        Self::Product {
            factors: Vec::new(),
            times: count,
            extra: 0,
        }
    }
}

/// Gives every parameter and field the role that its type and name suggest.
pub fn guess(api: &mut Api) {
    for function in &mut api.functions {
        sizes::guess(&mut function.parameters, sizes::Among::Parameters);
        function.failure = Failure::named_by(&function.result).map(|own| (own, Source::Type));
    }
    for class in &mut api.classes {
        sizes::guess(&mut class.fields, sizes::Among::Fields);
    }
    inputs::guess(api);
    objects::guess(api);
}
