//! Mistakes that other functions fail on. A comment `finds:` marks the line of each finding.

use std::mem::MaybeUninit;

pub struct Name(Box<u8>);

impl Name {
    pub fn new() -> Self {
        Self(Box::new(0))
    }

    pub fn glance(&self) {
        drop(unsafe { std::ptr::read(&self.0) }); // finds: still in use
    }

    pub fn first(&self) -> u8 {
        *self.0
    }
}

pub struct Flags(MaybeUninit<[u8; 4]>);

impl Flags {
    pub fn new() -> Self { // finds: broken invariant
        Self(MaybeUninit::uninit())
    }

    pub fn a(&self) -> u8 {
        unsafe { self.0.assume_init_ref()[0] }
    }

    pub fn b(&self) -> u8 {
        unsafe { self.0.assume_init_ref()[1] }
    }

    pub fn c(&self) -> u8 {
        unsafe { self.0.assume_init_ref()[2] }
    }

    pub fn d(&self) -> u8 {
        unsafe { self.0.assume_init_ref()[3] }
    }
}

pub struct View(*const u16);

impl View {
    pub fn of(start: *const u16) -> Self { // finds: broken invariant
        Self(start)
    }

    pub fn first(&self) -> u16 {
        unsafe { *self.0 }
    }

    pub fn second(&self) -> u16 {
        unsafe { *self.0.wrapping_add(1) }
    }
}

pub struct Row { // finds: broken invariant
    pub cells: Vec<u16>,
    pub width: u8,
}

impl Row {
    pub fn last(&self) -> Option<u16> {
        Some(unsafe { *self.cells.get_unchecked(usize::from(self.width.checked_sub(1)?)) })
    }

    pub fn used(&self) -> &[u16] {
        unsafe { self.cells.get_unchecked(..usize::from(self.width)) }
    }
}

/// Two mistakes, of which the lesser must not hide the other.
pub fn stale() -> &'static u8 { // finds: use after free
    std::mem::forget(unsafe { std::mem::uninitialized::<[Box<u8>; 1]>() }); // finds: invalid
    let block = Box::new(0);
    unsafe { &*std::ptr::from_ref(&*block) }
}

/// With one element too many it fails itself, and with two it leaves that to its caller.
pub fn spare(count: u8) -> &'static u16 {
    let start = Vec::leak(vec![0u16]).as_ptr();
    match count {
        1 => unsafe { Box::leak(Box::new(*start.wrapping_add(1))) }, // finds: out-of-bounds read
        _ => unsafe { &*start.wrapping_add(usize::from(count & 2)) },
    }
}
