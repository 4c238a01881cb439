//! Does with a result what safe code may: it iterates, clones, polls, overwrites or forgets it.
//!
//! `ucsan_drivers::rust::replay` writes the same uses as source, and must agree on their numbers.

use std::future::Future;
use std::marker::PhantomData;

use crate::{input, watch};

const NEXT: u8 = 1;
const NEXT_BACK: u8 = 2;
const NTH: u8 = 3;
const CLONE: u8 = 4;
const FORGET: u8 = 5;
const POLL: u8 = 6;
const OVERWRITE: u8 = 7;
const NEXT_TWO: u8 = 8;

/// The uses of one `T`, a byte for each, up to the first zero. They are drawn before the call, so
/// that the order of draws does not depend on how the call ends.
pub struct Usage<T> {
    uses: u32,
    skip: usize,
    of: PhantomData<T>,
}

impl<T> Usage<T> {
    /// Only the uses that the type allows, so that a reproducer compiles.
    pub fn draw() -> Self {
        let (uses, skip) = (input::usage(), input::skip());
        let allowed = |shift: u32| {
            let own = (uses >> shift) as u8;
            (own == 0)
                | T::is_iterator() & ((own == NEXT) | (own == NTH))
                | T::is_reversible() & (own == NEXT_BACK)
                | T::is_clone() & (own == CLONE)
                | std::mem::needs_drop::<T>() & (own == FORGET)
                | T::is_future() & (own == POLL)
                | T::is_bytes() & (own == OVERWRITE)
                | T::lends_mutably() & (own == NEXT_TWO)
        };
        input::assume(allowed(0) & allowed(8) & allowed(16) & allowed(24));
        let of = PhantomData;
        Self { uses, skip, of }
    }

    pub fn apply(self, value: T) {
        let mut clones = Vec::new();
        let (mut value, mut shift) = (value, 0);
        while shift < 32 {
            let own = (self.uses >> shift) as u8;
            if T::is_iterator() && own == NEXT {
                value.take_next();
            } else if T::is_reversible() && own == NEXT_BACK {
                value.take_last();
            } else if T::is_iterator() && own == NTH {
                value.take_nth(self.skip);
            } else if T::lends_mutably() && own == NEXT_TWO {
                value.take_two();
            } else if T::is_clone() && own == CLONE {
                value.clone_to(&mut clones);
            } else if std::mem::needs_drop::<T>() && own == FORGET {
                return std::mem::forget(value);
            } else if T::is_future() && own == POLL {
                return value.finish();
            } else if T::is_bytes() && own == OVERWRITE {
                return value.overwrite();
            } else {
                break;
            }
            shift += 8;
        }
        drop(value);
        while let Some(clone) = clones.pop() {
            watch::result(clone);
        }
    }
}

/// Declares methods that do nothing unless a type has a trait, and a test of whether it has.
macro_rules! optional {
    ($name:ident: $bound:path, $test:ident $(, fn $method:ident $parameters:tt $body:block)*) => {
        trait $name: Sized {
            fn $test() -> bool;
            $(fn $method $parameters;)*
        }
        impl<T> $name for T {
            default fn $test() -> bool { false }
            $(default fn $method $parameters {})*
        }
        impl<T: $bound> $name for T {
            fn $test() -> bool { true }
            $(fn $method $parameters $body)*
        }
    };
}

optional!(Forward: Iterator, is_iterator,
    fn take_next(&mut self) { watch::result(self.next()) },
    fn take_two(&mut self) { watch::result((self.next(), self.next())) },
    fn take_nth(&mut self, skip: usize) { watch::result(self.nth(skip)) });
optional!(Backward: DoubleEndedIterator, is_reversible,
    fn take_last(&mut self) { watch::result(self.next_back()) });
optional!(Cloned: Clone, is_clone,
    fn clone_to(&self, clones: &mut Vec<Self>) { clones.push(self.clone()) });
optional!(Polled: Future, is_future,
    fn finish(self) { watch::result(crate::block_on(self)) });
optional!(Overwritten: Bytes, is_bytes,
    fn overwrite(self) { self.bytes(|all| all.iter_mut().take(8).for_each(|byte| *byte = 255)) });

/// Whether a type is an iterator over `&mut`, no two of which may overlap.
trait Lender {
    fn lends_mutably() -> bool;
}

impl<T> Lender for T {
    default fn lends_mutably() -> bool {
        false
    }
}

impl<T: Iterator> Lender for T {
    fn lends_mutably() -> bool {
        <T::Item as watch::Exclusive>::is_exclusive()
    }
}

trait Bytes {
    fn bytes(self, change: fn(&mut [u8]));
}

impl Bytes for &mut [u8] {
    fn bytes(self, change: fn(&mut [u8])) {
        change(self)
    }
}
