//! Faults that show only in what a crate hands to its caller. A comment `finds:` marks the line of each finding.

use std::cell::UnsafeCell;

fn blank(length: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(length);
    unsafe { bytes.set_len(length) };
    bytes
}

pub fn lend(fill: impl FnOnce(&mut [u8])) {
    fill(&mut blank(2)) // finds: uninitialised value in what the caller's code is given
}

pub trait Sink {
    fn put(&mut self, text: &str);
}

pub fn label(sink: &mut impl Sink, code: u8) {
    sink.put(unsafe { std::str::from_utf8_unchecked(&[code]) }) // finds: not UTF-8
}

pub enum Picture {
    None,
    Grey { pixels: Vec<u8> },
}

pub fn picture(wide: bool) -> Picture { // finds: uninitialised value after the call
    if wide { Picture::Grey { pixels: blank(2) } } else { Picture::None }
}

/// Only its constructor has unsafe code.
pub struct Page(Vec<u8>);

impl Page {
    pub fn new() -> Self {
        Self(blank(2))
    }

    pub fn bytes(&self) -> &[u8] { // finds: uninitialised value after the call
        &self.0
    }
}

/// A number has no padding.
pub fn bytes_of<T: Copy>(value: &T) -> &[u8] { // finds: uninitialised value after the call
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) }
}

pub fn peek(at: *const u32) -> u32 {
    if at.is_null() { 0 } else { unsafe { *at } } // finds: use after free
}

pub fn shared(cell: &UnsafeCell<u8>) -> &mut u8 { // finds: pair of `&mut`
    unsafe { &mut *cell.get() }
}

/// Each call lends another place.
pub fn fresh(_: &u8) -> &mut u8 {
    unsafe { &mut *Box::into_raw(Box::new(0)) }
}

pub fn forever(value: &mut u8) -> impl Iterator<Item = &mut u8> { // finds: pair of `&mut`
    let place = unsafe { std::ptr::NonNull::new_unchecked(value) };
    std::iter::repeat_with(move || unsafe { &mut *place.as_ptr() })
}

pub fn widen<const N: usize, const M: usize>(from: Box<[u8; N]>, to: &mut [u8; M]) {
    unsafe { from.as_ptr().copy_to(to.as_mut_ptr(), M) } // finds: read of 3 bytes
}

/// No two equal numbers pass its assertion.
pub struct Bits<const BITS: usize, const BYTES: usize>(pub [u8; BYTES]);
pub type Bits24 = Bits<24, 3>;

impl<const BITS: usize, const BYTES: usize> Bits<BITS, BYTES> {
    pub fn byte(&self, bit: u8) -> u8 {
        const { assert!(BITS == 8 * BYTES) };
        unsafe { *self.0.get_unchecked(usize::from(bit) / 8) } // finds: out-of-bounds index
    }
}

/// One associated type is bound in terms of another, as in serde's `Serializer`.
pub trait Writer {
    type Done;
    type List: Items<Done = Self::Done>;
    fn text(self, text: &str) -> Self::Done;
}

pub trait Items {
    type Done;
    fn end(self) -> Self::Done;
}

impl Items for () {
    type Done = bool;
    fn end(self) -> bool {
        true
    }
}

pub fn write<W: Writer>(to: W, code: u8) -> W::Done {
    to.text(unsafe { std::str::from_utf8_unchecked(&[code]) }) // finds: not UTF-8
}

pub struct Link {
    pub next: Option<&'static Link>,
}

/// Reading its fields must come to an end.
pub fn circle() -> &'static Link {
    static LINK: Link = Link { next: Some(&LINK) };
    unsafe { &*std::ptr::from_ref(&LINK) }
}
