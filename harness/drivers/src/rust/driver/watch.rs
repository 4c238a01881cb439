//! Reads what a function hands to its caller, as safe code is free to.

use std::ops::Deref;

extern "C" {
    fn __ucsan_rust_check(condition: bool, code: u8);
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

fn expose<T: ?Sized>(value: &T, is_text: bool) {
    unsafe { __ucsan_rust_expose(value as *const T as *const u8, size_of_val(value), is_text) }
}

fn valid(condition: bool) {
    unsafe { __ucsan_rust_check(condition, crate::INVALID_VALUE) }
}

trait Watch {
    fn watch(&self);
}

impl<T: ?Sized> Watch for T {
    default fn watch(&self) {
        self.follow();
    }
}

/// References, boxes, `Vec`, `String` and the crate's own containers.
trait Follow {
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
        valid(unsafe { *(flag as *const bool as *const u8) } < 2)
    };
    [] char, |character| {
        let code = unsafe { *(character as *const char as *const u32) };
        valid((code < 0xd800) | (code >= 0xe000) & (code <= 0x10_ffff))
    };
    [] crate::Owner, |owner| expose(&*owner.0, false);
    [T] Option<T>, |option| if let Some(value) = option { value.watch() };
    [T, E] Result<T, E>, |result| if let Ok(value) = result { value.watch() };
    [T, const N: usize] [T; N], |array| (array as &[T]).watch();
    [A, B] (A, B), |all| (all.0.watch(), all.1.watch());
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
