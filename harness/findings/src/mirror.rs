//! Converts between the types of this API and the model's, field by field.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::PathBuf;

use ucsan_model::{Confidence, Coverage, Remark, Verdict};

/// A type that holds the same data as the model's `M`.
pub(crate) trait Mirror<M>: Sized {
    fn of(inner: &M) -> Self;
    fn inner(&self) -> M;

    /// Changes it through the model's form of it.
    fn update(&mut self, change: impl FnOnce(&mut M)) {
        let mut inner = self.inner();
        change(&mut inner);
        *self = Self::of(&inner);
    }
}

/// The two types are one, or `Into` leads from each to the other.
macro_rules! convertible {
    ($($outer:ty = $inner:ty),*) => {$(
        impl Mirror<$inner> for $outer {
            fn of(inner: &$inner) -> Self { inner.clone().into() }
            fn inner(&self) -> $inner { self.clone().into() }
        }
    )*};
}
convertible! {
    bool = bool, [bool; 2] = [bool; 2], u8 = u8, u32 = u32, u64 = u64, usize = usize, f64 = f64,
    String = String, String = Remark, PathBuf = PathBuf,
    Confidence = Confidence, Coverage = Coverage, Verdict = Verdict
}

/// A field of the model's that this API does not offer. It is kept for saving and rendering, and
/// takes no part in comparisons, since it may differ from run to run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Carried<T>(T);

impl<T> PartialEq for Carried<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Carried<T> {}

impl<T> PartialOrd for Carried<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Carried<T> {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl<T: Clone> Mirror<T> for Carried<T> {
    fn of(inner: &T) -> Self {
        Self(inner.clone())
    }
    fn inner(&self) -> T {
        self.0.clone()
    }
}

/// Each is a collection, what an item of it becomes, and the type with the model's items.
macro_rules! collections {
    ($(<$($key:ident)?> $outer:ty = $inner:ty, |$all:ident, $convert:ident| $body:expr;)*) => {$(
        impl<$($key: Clone + Ord,)? M, T: Mirror<M>> Mirror<$inner> for $outer {
            fn of($all: &$inner) -> Self { let $convert = T::of; $body }
            fn inner(&self) -> $inner { let ($all, $convert) = (self, T::inner); $body }
        }
    )*};
}
collections! {
    <> Option<T> = Option<M>, |all, convert| all.as_ref().map(convert);
    <> Vec<T> = Vec<M>, |all, convert| all.iter().map(convert).collect();
    <K> BTreeMap<K, T> = BTreeMap<K, M>, |all, convert| {
        all.iter().map(|(key, value)| (key.clone(), convert(value))).collect()
    };
}

/// Declares a struct with the fields of one of the model's, which is serialised as that one is.
macro_rules! mirror {
    ($($(#[$meta:meta])* $name:ident = $inner:ident { $($vis:vis $field:ident: $ty:ty),* $(,)? })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name { $($vis $field: $ty),* }

        impl Mirror<ucsan_model::$inner> for $name {
            fn of(inner: &ucsan_model::$inner) -> Self { Self { $($field: Mirror::of(&inner.$field)),* } }
            fn inner(&self) -> ucsan_model::$inner { ucsan_model::$inner { $($field: self.$field.inner()),* } }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&self.inner(), to)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                serde::Deserialize::deserialize(from).map(|inner| Self::of(&inner))
            }
        }
    )*};
}
pub(crate) use mirror;
