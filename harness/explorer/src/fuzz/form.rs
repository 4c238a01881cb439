//! What the bytes of an input mean. The rest of the fast tier only stores and compares them.

use std::ops::RangeInclusive;

use ucsan_model::{Body, Passing};

use super::mutators::{self, Mix};
use crate::flat::{Argument, Flat, LONGEST_INPUT};

/// A kind of input that has a flat encoding.
pub(super) trait Form {
    /// What the entry is called with. Any bytes must stand for some arguments.
    fn arguments<'a>(&self, bytes: &'a [u8]) -> Vec<Argument<'a>>;

    /// An input is padded with zeros to the least length before it is mutated, and never grows past
    /// the greatest.
    fn lengths(&self) -> RangeInclusive<usize>;

    fn mutations(&self) -> Mix;
}

/// The bytes and scalars of one call.
pub(super) struct Call<'a> {
    flat: &'a Flat,
    /// The size of a result that the caller has to find room for, whose address comes first.
    result: Option<usize>,
}

impl<'a> Call<'a> {
    pub fn new(flat: &'a Flat, entry: &Body) -> Self {
        let result = match entry.arguments.first().map(|first| first.passing) {
            Some(Passing::Result { size }) => Some(size as usize),
            _ => None,
        };
        Self { flat, result }
    }
}

impl Form for Call<'_> {
    fn arguments<'a>(&self, bytes: &'a [u8]) -> Vec<Argument<'a>> {
        let mut arguments = self.flat.split(bytes);
        if let Some(size) = self.result {
            for argument in &mut arguments {
                if let Argument::End { of } = argument {
                    *of += 1;
                }
            }
            arguments.insert(0, Argument::Block(vec![0; size].into()));
        }
        arguments
    }

    fn lengths(&self) -> RangeInclusive<usize> {
        let fixed = self.flat.fixed_size().min(LONGEST_INPUT);
        if self.flat.takes_bytes() {
            fixed..=LONGEST_INPUT
        } else {
            fixed..=fixed
        }
    }

    fn mutations(&self) -> Mix {
        mutators::havoc()
    }
}
