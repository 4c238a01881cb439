//! C expressions over an input, as a tree.

/// A C expression. Parse one from text, or combine those that a [`SeedSolver`](crate::SeedSolver)
/// gives.
#[derive(Clone, Debug)]
pub struct Expression(pub(super) Syntax);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Syntax {
    Integer(u128, Integer),
    Real(f64),
    Name(String),
    /// `name()` or `name(N)`, where the name may end in `#N`.
    Call(String, Option<usize>),
    Member(Box<Syntax>, String),
    Index(Box<Syntax>, Box<Syntax>),
    /// One of `- ~ ! * &`.
    Unary(char, Box<Syntax>),
    Binary(&'static str, Box<Syntax>, Box<Syntax>),
    Conditional(Box<[Syntax; 3]>),
    /// To this type behind so many pointers.
    Cast(Primitive, usize, Box<Syntax>),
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

impl Expression {
    /// A constant of an integer type, whose low `bits` count.
    pub fn integer(value: u128, bits: u32, signed: bool) -> Self {
        Self(Syntax::Integer(value, Integer::new(bits, signed)))
    }

    pub fn real(value: f64) -> Self {
        Self(Syntax::Real(value))
    }

    /// `operator` is spelt as in C.
    pub fn binary(self, operator: &'static str, other: Self) -> Self {
        Self(Syntax::Binary(operator, self.0.into(), other.0.into()))
    }

    /// C's `!`.
    pub fn negated(self) -> Self {
        Self(Syntax::Unary('!', self.0.into()))
    }
}
