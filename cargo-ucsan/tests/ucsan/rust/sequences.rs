//! Faults that need several calls. A comment `finds:` marks the line of each finding.

use std::cell::Cell;

pub struct Queue {
    slots: Box<[u16]>,
    head: Cell<usize>,
}

impl Queue {
    pub fn shared() -> Box<Self> {
        Box::new(Self { slots: Box::new([7, 8]), head: Cell::new(0) })
    }

    pub fn bump(&self) {
        self.head.set(self.head.get() + 1);
    }

    pub fn peek(&self) -> u16 {
        unsafe { *self.slots.get_unchecked(self.head.get()) } // finds: out-of-bounds index
    }
}

pub struct View(Vec<u8>, u8);

impl View {
    pub fn open() -> Result<(Self, bool), ()> {
        Ok((Self(vec![0; 3], 0), true))
    }

    pub fn moved_to(self, offset: u8) -> Self {
        Self(self.0, offset)
    }

    pub fn byte(&self) -> u8 {
        unsafe { *self.0.get_unchecked(self.1 as usize) } // finds: out-of-bounds index
    }
}

/// Only two objects together go wrong.
pub struct Lens(Box<[u8]>, usize);

impl Lens {
    pub fn new(is_long: bool) -> Self {
        let length = if is_long { 4 } else { 1 };
        Self(vec![0; length].into(), length - 1)
    }

    pub fn align_with(&mut self, other: &Self) {
        self.1 = other.1;
    }

    pub fn focus(&self) -> u8 {
        unsafe { *self.0.get_unchecked(self.1) } // finds: out-of-bounds index
    }
}

/// The constructor is wrong, and every accessor fails.
pub struct Table {
    cells: Vec<u8>,
    rows: u32,
    columns: u32,
}

impl Table {
    pub fn new(rows: u32, columns: u32) -> Self { // finds: broken invariant
        assert!(rows != 0 && columns != 0 && rows.wrapping_mul(columns) < 4);
        Self { cells: vec![0; rows.wrapping_mul(columns) as usize], rows, columns }
    }

    pub fn end_of_row(&self) -> u8 {
        unsafe { *self.cells.get_unchecked(self.columns as usize - 1) }
    }

    pub fn end_of_column(&self) -> u8 {
        unsafe { *self.cells.get_unchecked((self.rows as usize - 1) * self.columns as usize) }
    }
}

/// It counts on its destructor to run.
pub struct Taken<'a>(&'a mut Vec<Box<u8>>);

pub fn take_last(list: &mut Vec<Box<u8>>) -> Option<Taken<'_>> { // finds: after the call
    drop(unsafe { std::ptr::read(list.last()?) });
    Some(Taken(list))
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        std::mem::forget(self.0.pop());
    }
}

/// Its two accessors are copies of each other.
pub struct Row(pub [u8; 2]);

impl Row {
    pub fn tail(&self, from: u8) -> &[u8] {
        unsafe { self.0.get_unchecked(from as usize..) } // finds: out-of-bounds index
    }

    pub fn tail_mut(&mut self, from: u8) -> &mut [u8] {
        unsafe { self.0.get_unchecked_mut(from as usize..) }
    }
}

/// Whoever gets the bytes may make them anything but text.
pub fn raw(text: &mut String) -> &mut [u8] { // finds: not UTF-8
    unsafe { text.as_bytes_mut() }
}

/// No literal can make one, but anyone can move its cursor.
pub struct Scanner {
    pub at: usize,
    text: [u8; 2],
}

impl Scanner {
    pub fn new() -> Self {
        Self { at: 0, text: *b"ab" }
    }

    pub fn current(&self) -> u8 {
        unsafe { *self.text.get_unchecked(self.at) } // finds: out-of-bounds index
    }
}

/// A new one cannot even be dropped, so its methods are not to blame.
pub struct Shelf<T>(Vec<T>);

impl<T: Clone> Shelf<T> {
    pub fn new() -> Self { // finds: uninitialised
        let mut slots = Vec::with_capacity(2);
        unsafe { slots.set_len(2) };
        Self(slots)
    }

    pub fn left(&self) -> T {
        unsafe { self.0.get_unchecked(0) }.clone()
    }

    pub fn right(&self) -> T {
        unsafe { self.0.get_unchecked(1) }.clone()
    }
}

/// Only its destructor has unsafe code, and that fails only after many calls.
#[derive(Default)]
pub struct Tally(usize);

impl Tally {
    pub fn add(&mut self) {
        self.0 += 1;
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        std::hint::black_box(unsafe { *[0u8; 5].get_unchecked(self.0) }); // finds: out-of-bounds index
    }
}
