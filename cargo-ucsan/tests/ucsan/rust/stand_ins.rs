//! Faults that need a caller's type to misbehave. A comment `finds:` marks the line of each finding.

use std::error::Error;
use std::future::Future;
use std::mem::ManuallyDrop;

pub trait Slot {
    fn among(&self, total: u8) -> u8;
}

impl Slot for () {
    fn among(&self, _: u8) -> u8 {
        0
    }
}

pub fn weight(slot: impl Slot) -> u32 {
    unsafe { *[5, 6, 7].get_unchecked(slot.among(3) as usize) } // finds: out-of-bounds index
}

/// The same is sound with an `unsafe trait`.
pub unsafe trait Trusted {
    fn among(&self, total: u8) -> u8;
}

unsafe impl Trusted for () {
    fn among(&self, _: u8) -> u8 {
        0
    }
}

pub fn trusted_weight(slot: impl Trusted) -> u32 {
    unsafe { *[5, 6, 7].get_unchecked(slot.among(3) as usize) }
}

pub trait Header {
    const LENGTH: usize;
    fn parse(from: &[u8]) -> Self;
}

pub fn header<H: Header>(packet: &[u8]) -> H {
    H::parse(unsafe { packet.get_unchecked(..H::LENGTH) }) // finds: out-of-bounds
}

pub fn converted<A: Into<B>, B>(value: A) -> B {
    let result = unsafe { std::ptr::read(&value) }.into();
    std::mem::forget(value);
    result
} // finds: double free

pub fn second<A, B>(_: A, b: B) {
    let block = Box::into_raw(Box::new(ManuallyDrop::new(b)));
    unsafe { std::alloc::dealloc(block.cast(), std::alloc::Layout::new::<A>()) } // finds: wrong layout
}

pub fn abandon(work: impl Future) {
    let _twin = unsafe { std::ptr::read(&work) };
} // finds: double free

pub fn ignore(problem: impl Error) {
    let _twin = unsafe { std::ptr::read(&problem) };
} // finds: double free

pub trait Ground {}
pub trait Floor {}
pub trait Roof {}
pub struct On<T>(pub T);
impl<T: Ground> Ground for &T {}
impl Ground for u16 {}
impl<T: Ground> Floor for On<T> {}
impl<T: Floor> Roof for On<T> {}

const STOREYS: usize = 1 + 2;

/// No stand-in can have an `unsafe trait`, so its type is found through three impls.
pub unsafe trait House {}
unsafe impl<T: Roof> House for On<T> {}

pub fn lift(_: impl House, heights: [u8; STOREYS], to: u8) -> u8 {
    unsafe { *heights.get_unchecked(to as usize) } // finds: out-of-bounds index
}

/// Every reader has it, so a stand-in must not implement it again.
pub trait Stream: std::io::Read + std::io::Seek {}
impl<T: std::io::Read + std::io::Seek> Stream for T {}

pub fn next_byte(mut stream: impl Stream) -> Option<u8> {
    let mut room = [0; 2];
    let count = stream.read(&mut room).ok()?.checked_sub(1)?;
    Some(unsafe { *room.get_unchecked(count) }) // finds: out-of-bounds index
}

pub trait Wide {
    const LANES: usize;
}

/// Only a constant below 2 is too small.
pub fn last_pair<W: Wide>() -> u8 {
    unsafe { *vec![0; W::LANES].get_unchecked(1) } // finds: out-of-bounds index
}

/// Only a reader that can also seek gets as far as the buffer.
pub fn rest(mut from: impl std::io::Read + std::io::Seek) -> Option<()> {
    from.rewind().ok()?;
    let mut room = Vec::with_capacity(2);
    unsafe { room.set_len(2) };
    from.read_exact(&mut room).ok() // finds: uninitialised
}

pub unsafe trait Length {
    const VALUE: usize;
}
pub struct Zero;
pub struct Next<N>(N);
pub type N2 = Next<Next<Zero>>;
unsafe impl Length for Zero {
    const VALUE: usize = 0;
}
unsafe impl<N: Length> Length for Next<N> {
    const VALUE: usize = N::VALUE + 1;
}

/// The simplest type that fits is harmless.
pub fn nth<N: Length>() -> u8 {
    unsafe { *vec![0; 2].get_unchecked(N::VALUE) } // finds: out-of-bounds index
}

/// The bound is on no parameter, and rules out an element that owns memory.
pub struct Peeker<I>(pub I);

impl<I: Iterator> Peeker<I> {
    pub fn repeated(&mut self, at: u8) -> Option<I::Item>
    where
        I::Item: Copy,
    {
        Some(unsafe { *[self.0.next()?; 2].get_unchecked(at as usize) }) // finds: out-of-bounds index
    }
}

pub fn tally<T: std::ops::AddAssign<U>, U>(totals: &mut [T; 2], at: u8, amount: U) {
    *unsafe { totals.get_unchecked_mut(at as usize) } += amount; // finds: out-of-bounds
}

/// Neither of the usual values of a const parameter passes its assertion.
pub struct Odd<const N: usize>(pub [u8; N]);

impl<const N: usize> Odd<N> {
    const MIDDLE: usize = {
        assert!(N % 2 == 1);
        N / 2
    };

    pub fn past_middle(&self, by: u8) -> u8 {
        unsafe { *self.0.get_unchecked(Self::MIDDLE + by as usize) } // finds: out-of-bounds index
    }
}

/// Only a hint whose bounds are the wrong way round gets past the test.
pub fn promised(items: impl IntoIterator<Item = u8>) -> u8 {
    match items.into_iter().size_hint() {
        (least, Some(..3)) => unsafe { *[0; 3].get_unchecked(least) }, // finds: out-of-bounds index
        _ => 0,
    }
}

pub trait Token {
    fn issue() -> Self;
}

pub fn pair<T: Token>() -> [T; 2] { // finds: more zero-sized values
    let first = T::issue();
    [if size_of::<T>() == 0 { unsafe { std::ptr::read(&first) } } else { T::issue() }, first]
}

const fn last_of<const N: usize>() -> usize {
    const { N - 1 }
}

/// The instance for 0 does not compile, which must not cost the others.
pub fn from_end<const N: usize>(all: [u8; N], by: u8) -> u8 {
    unsafe { *all.get_unchecked(last_of::<N>().wrapping_sub(by.into())) } // finds: out-of-bounds index
}
