//! Descriptions of the values that an expression of at most [`NARROW`] bits can take.

mod interval;
mod number;
mod range;
mod set;

pub(crate) use interval::Interval;
pub(crate) use number::{NARROW, ones, sign_bit, to_signed};
pub(crate) use range::Range;
pub(crate) use set::Set;
