//! Reads what a function hands to its caller, as safe code is free to.

use std::ops::Deref;

extern "C" {
    fn __ucsan_rust_check(condition: bool, code: u8);
    #[link_name = "__ucsan_rust_check.`bool`"]
    fn check_bool(condition: bool, code: u8);
    #[link_name = "__ucsan_rust_check.`char`"]
    fn check_char(condition: bool, code: u8);
    #[link_name = "__ucsan_rust_check.pair of `&mut` to one place"]
    fn check_apart(condition: bool, code: u8);
    /// The bytes must be in bounds and initialised, and UTF-8 if they are text.
    fn __ucsan_rust_expose(start: *const u8, length: usize, is_text: bool);
}

/// How many elements of a slice are looked into, unless they are numbers.
const ELEMENTS: usize = 8;

/// Examines its value before it drops it.
pub struct Watched<T>(pub T);

impl<T> Drop for Watched<T> {
    fn drop(&mut self) {
        self.0.watch();
    }
}

pub fn result<T>(value: T) {
    value.watch();
}

pub fn look<T>(value: &T) {
    value.watch();
}

/// Public fields may lead round in a circle, so only a few are followed, one within another.
pub fn field<T>(value: &T) {
    thread_local! {
        static DEPTH: std::cell::Cell<u8> = const { std::cell::Cell::new(0) };
    }
    let depth = DEPTH.get();
    if depth < 4 {
        DEPTH.set(depth + 1);
        value.watch();
        DEPTH.set(depth);
    }
}

/// What stand-ins read their arguments with. A reproducer has its own, in safe code.
pub struct Shown<'a, T>(pub &'a T);

impl<T> Shown<'_, T> {
    pub fn show(&self) {
        self.0.watch();
    }
}

fn expose<T: ?Sized>(value: &T, is_text: bool) {
    unsafe { __ucsan_rust_expose(value as *const T as *const u8, size_of_val(value), is_text) }
}

/// The driver adds an impl for each of the crate's types that has public fields.
pub trait Watch {
    fn watch(&self);
}

impl<T: ?Sized> Watch for T {
    default fn watch(&self) {
        self.follow();
    }
}

/// References, boxes, `Vec`, `String` and the crate's own containers.
pub trait Follow {
    fn follow(&self);
}

impl<T: ?Sized> Follow for T {
    default fn follow(&self) {}
}

impl<T: Deref + ?Sized> Follow for T {
    fn follow(&self) {
        let target = &**self;
        let misplaced = target as *const T::Target as *const u8 as usize & (align_of_val(target) - 1);
        unsafe { __ucsan_rust_check(misplaced == 0, crate::MISALIGNED) };
        target.watch();
    }
}

/// The addresses that a value has to itself, if it is a `&mut` or holds one.
pub trait Exclusive {
    fn is_exclusive() -> bool;
    fn exclusive(&self) -> Option<(usize, usize)>;
}

impl<T> Exclusive for T {
    default fn is_exclusive() -> bool {
        false
    }

    default fn exclusive(&self) -> Option<(usize, usize)> {
        None
    }
}

macro_rules! exclusive {
    ($([$($generics:tt)*] $ty:ty, $is:expr, |$value:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Exclusive for $ty {
            fn is_exclusive() -> bool {
                $is
            }

            fn exclusive(&self) -> Option<(usize, usize)> {
                let $value = self;
                $body
            }
        }
    )*};
}

exclusive! {
    [T: ?Sized] &mut T, true, |own| Some((&**own as *const T as *const u8 as usize, size_of_val::<T>(own)));
    [T] Option<T>, T::is_exclusive(), |option| option.as_ref()?.exclusive();
    [T, E] Result<T, E>, T::is_exclusive(), |result| result.as_ref().ok()?.exclusive();
    [K, V] (K, V), V::is_exclusive(), |entry| entry.1.exclusive();
}

fn apart<A, B>(a: &A, b: &B) {
    if let (Some((a, a_size)), Some((b, b_size))) = (a.exclusive(), b.exclusive()) {
        let are_apart = (a_size == 0) | (b_size == 0) | (a + a_size <= b) | (b + b_size <= a);
        // SAFETY: the runtime only reads the two numbers.
        unsafe { check_apart(are_apart, crate::INVALID_VALUE) }
    }
}

macro_rules! watch {
    ($([$($generics:tt)*] $ty:ty, |$value:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Watch for $ty {
            fn watch(&self) {
                let $value = self;
                $body;
            }
        }
    )*};
}

macro_rules! numbers {
    ($($ty:ty)*) => {
        watch!($([] $ty, |n| expose(n, false); [] [$ty], |all| expose(all, false);)*);
    };
}

numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

watch! {
    [] str, |text| expose(text, true);
    [] bool, |flag| {
        expose(flag, false);
        unsafe { check_bool(*(flag as *const bool as *const u8) < 2, crate::INVALID_VALUE) }
    };
    [] char, |character| {
        let code = unsafe { *(character as *const char as *const u32) };
        let is_valid = (code < 0xd800) | (code >= 0xe000) & (code <= 0x10_ffff);
        unsafe { check_char(is_valid, crate::INVALID_VALUE) }
    };
    [P] crate::Owner<P>, |owner| expose(&*owner.0, false);
    [T] Option<T>, |option| if let Some(value) = option { value.watch() };
    [T, E] Result<T, E>, |result| if let Ok(value) = result { value.watch() };
    [T, const N: usize] [T; N], |array| {
        (array as &[T]).watch();
        for first in 0..N.min(ELEMENTS) {
            (0..first).for_each(|second| apart(&array[first], &array[second]));
        }
    };
    [A, B] (A, B), |all| (all.0.watch(), all.1.watch(), apart(&all.0, &all.1));
    [A, B, C] (A, B, C), |all| (all.0.watch(), all.1.watch(), all.2.watch());
}

impl<T> Watch for [T] {
    default fn watch(&self) {
        let mut index = 0;
        while index < ELEMENTS && index < self.len() {
            self[index].watch();
            index += 1;
        }
    }
}
