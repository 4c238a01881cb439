//! C expressions over an input, as a tree.

use std::ops;
use std::str::FromStr;

use crate::Error;

/// A C expression. Parse one from text, or combine those that a [`SeedSolver`](super::SeedSolver)
/// gives with operators and with methods such as [`equals`](Self::equals).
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

macro_rules! from_integers {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Expression {
            fn from(value: $ty) -> Self {
                Self(Node::Integer(value as u128, Integer::new(<$ty>::BITS, <$ty>::MIN != 0)))
            }
        }
    )*};
}
from_integers!(i8, u8, i16, u16, i32, u32, i64, u64, usize);

impl From<f64> for Expression {
    fn from(value: f64) -> Self {
        Self(Node::Real(value))
    }
}

macro_rules! methods {
    ($($method:ident $spelling:literal),*) => {
        impl Expression {$(
            #[doc = concat!("`self ", $spelling, " other`, as C means it.")]
            pub fn $method(self, other: impl Into<Self>) -> Self {
                Self(Node::Binary($spelling, self.0.into(), other.into().0.into()))
            }
        )*}
    };
}
methods!(equals "==", differs "!=", less "<", at_most "<=", greater ">", at_least ">=", and "&&", or "||");

macro_rules! operators {
    ($($name:ident $method:ident $spelling:literal),*) => {$(
        impl<T: Into<Expression>> ops::$name<T> for Expression {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self(Node::Binary($spelling, self.0.into(), other.into().0.into()))
            }
        }
    )*};
}
operators!(
    Add add "+", Sub sub "-", Mul mul "*", Div div "/", Rem rem "%",
    BitAnd bitand "&", BitOr bitor "|", BitXor bitxor "^", Shl shl "<<", Shr shr ">>"
);

impl ops::Not for Expression {
    type Output = Self;

    /// C's `!`.
    fn not(self) -> Self {
        Self(Node::Unary('!', self.0.into()))
    }
}
