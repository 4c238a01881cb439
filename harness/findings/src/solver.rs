//! Edits a seed by constraints, without running the program.

use std::ops;
use std::path::Path;
use std::str::FromStr;

use crate::error::{Error, of_seed};
use crate::seed::{BoundSeed, Seed};

/// Finds the input nearest to a seed's that satisfies some constraints.
pub struct SeedSolver<'a>(ucsan_seeds::SeedSolver<'a>);

/// A C expression. Parse one from text, or combine those that a [`SeedSolver`] gives with operators
/// and with methods such as [`equals`](Self::equals).
#[derive(Clone, Debug)]
pub struct Expression(ucsan_seeds::Expression);

impl<'a> SeedSolver<'a> {
    pub fn new(seed: &'a BoundSeed<'a>) -> Self {
        Self(ucsan_seeds::SeedSolver::new(&seed.bound))
    }

    /// A parameter of the entry.
    pub fn param(&self, name: &str) -> Result<Expression, Error> {
        wrap(self.0.param(name))
    }

    /// A field of an object, by its number in [`describe`](Self::describe) and a path such as `origin.x`.
    pub fn field(&self, object: usize, path: &str) -> Result<Expression, Error> {
        wrap(self.0.field(object, path))
    }

    /// The result of the `n`-th call, from 0, that did not really run.
    pub fn external_return(&self, n: usize) -> Result<Expression, Error> {
        wrap(self.0.external_return(n))
    }

    /// Adds a constraint. One that names something unknown is refused, with the valid names.
    pub fn add(&mut self, constraint: Expression) -> Result<(), Error> {
        self.0.add(constraint.0).map_err(of_seed)
    }

    /// Also requires the seed's own path, so that any answer fails as the seed does.
    pub fn keep_path(&mut self) -> Result<(), Error> {
        self.0.keep_path().map_err(of_seed)
    }

    /// Drops all constraints, and the path.
    pub fn reset(&mut self) {
        self.0.reset();
    }

    /// The edited seed; none if it is proved that no input will do.
    pub fn solve(&self) -> Result<Option<Seed>, Error> {
        Ok(self.0.solve().map_err(of_seed)?.map(Seed))
    }

    /// Solves, and writes the seed if there is one.
    pub fn save(&self, path: &Path) -> Result<Option<Seed>, Error> {
        Ok(self.0.save(path).map_err(of_seed)?.map(Seed))
    }

    /// The seed's entry, types and objects, as `cargo ucsan seed report` prints them.
    pub fn describe(&self) -> String {
        self.0.describe()
    }

    /// The paths that [`field`](Self::field) accepts for an object. Of an array, that is its first element.
    pub fn available_fields(&self, object: usize) -> Vec<String> {
        self.0.available_fields(object)
    }
}

fn wrap(made: Result<ucsan_seeds::Expression, ucsan_seeds::Error>) -> Result<Expression, Error> {
    made.map(Expression).map_err(of_seed)
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        wrap(text.parse())
    }
}

macro_rules! from_integers {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Expression {
            fn from(value: $ty) -> Self {
                Self(ucsan_seeds::Expression::integer(value as u128, <$ty>::BITS, <$ty>::MIN != 0))
            }
        }
    )*};
}
from_integers!(i8, u8, i16, u16, i32, u32, i64, u64, usize);

impl From<f64> for Expression {
    fn from(value: f64) -> Self {
        Self(ucsan_seeds::Expression::real(value))
    }
}

macro_rules! methods {
    ($($method:ident $spelling:literal),*) => {
        impl Expression {$(
            #[doc = concat!("`self ", $spelling, " other`, as C means it.")]
            pub fn $method(self, other: impl Into<Self>) -> Self {
                Self(self.0.binary($spelling, other.into().0))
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
                Self(self.0.binary($spelling, other.into().0))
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
        Self(self.0.negated())
    }
}
