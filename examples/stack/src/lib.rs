//! This crate has a bug on purpose. docs/tutorial.md finds and fixes it.

use std::mem::MaybeUninit;

/// A stack of up to four items that needs no heap.
pub struct Stack<T> {
    /// The first `len` are initialised.
    items: [MaybeUninit<T>; 4],
    len: usize,
}

impl<T> Stack<T> {
    pub fn new() -> Self {
        let items = [const { MaybeUninit::uninit() }; 4];
        Self { items, len: 0 }
    }

    /// Panics if the stack is full.
    pub fn push(&mut self, item: T) {
        self.items[self.len].write(item);
        self.len += 1;
    }

    pub fn clear(&mut self) {
        let len = self.len;
        for item in &mut self.items[..len] {
            // SAFETY: the item is initialised, and `len` is reset so that it is dropped only once.
            unsafe { item.assume_init_drop() };
        }
        self.len = 0;
    }
}

impl<T> Drop for Stack<T> {
    fn drop(&mut self) {
        self.clear();
    }
}
