//! C expressions over an input, as a tree.

use std::str::FromStr;

use crate::Error;

/// A C expression. Parse one from text, or combine those that a [`SeedSolver`](super::SeedSolver)
/// gives.
#[derive(Clone, Debug)]
pub struct Expression(pub(super) Node);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Node {
    Integer(u128, Integer),
    Real(f64),
    Name(String),
    /// `name()` or `name(N)`, where the name may end in `#N`.
    Call(String, Option<usize>),
    Member(Box<Node>, String),
    Index(Box<Node>, Box<Node>),
    /// One of `- ~ ! * &`.
    Unary(char, Box<Node>),
    Binary(&'static str, Box<Node>, Box<Node>),
    Conditional(Box<[Node; 3]>),
    /// To this type behind so many pointers.
    Cast(Primitive, usize, Box<Node>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Integer {
    pub bits: u32,
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Primitive {
    Void,
    Integer(Integer),
    Float(u32),
}

impl Integer {
    pub const INT: Self = Self::new(32, true);
    pub const LONG: Self = Self::new(64, true);
    pub const ADDRESS: Self = Self::new(64, false);

    pub const fn new(bits: u32, signed: bool) -> Self {
        Self { bits, signed }
    }
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        super::parse::parse(text).map(Self).map_err(Error::Input)
    }
}

impl Expression {
    /// A constant of an integer type, whose low `bits` count.
    pub fn integer(value: u128, bits: u32, signed: bool) -> Self {
        Self(Node::Integer(value, Integer::new(bits, signed)))
    }

    pub fn real(value: f64) -> Self {
        Self(Node::Real(value))
    }

    /// `operator` is spelt as in C.
    pub fn binary(self, operator: &'static str, other: Self) -> Self {
        Self(Node::Binary(operator, self.0.into(), other.0.into()))
    }

    /// C's `!`.
    pub fn negated(self) -> Self {
        Self(Node::Unary('!', self.0.into()))
    }
}
