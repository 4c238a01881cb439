// Stand-ins for what a caller supplies to generic code. They are safe Rust, so unsafe code has to
// cope with all that they do: any of their methods may panic, and their hints may be wrong.

use std::cell::{Cell, RefCell};

thread_local! {
    static CALLS: Cell<u32> = const { Cell::new(0) };
    static FATAL_CALL: Cell<u32> = const { Cell::new(0) };
}

/// From now on, this call of any double panics. None does for 0.
pub fn panic_at(call: u8) {
    CALLS.set(0);
    FATAL_CALL.set(call.into());
}

pub fn tick() {
    CALLS.set(CALLS.get() + 1);
    if CALLS.get() == FATAL_CALL.get() {
        give_up()
    }
}

fn give_up() -> ! {
    std::panic::resume_unwind(Box::new(()))
}

pub fn leak<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}

/// An element that owns memory, so that it must be dropped at most once.
#[derive(Debug)]
pub struct Owner(pub Box<u8>);

pub fn owner(value: u8) -> Owner {
    Owner(Box::new(value))
}

impl Drop for Owner {
    fn drop(&mut self) {
        tick();
    }
}

impl Clone for Owner {
    fn clone(&self) -> Self {
        tick();
        owner(*self.0)
    }
}

impl Default for Owner {
    fn default() -> Self {
        tick();
        owner(0)
    }
}

impl PartialEq for Owner {
    fn eq(&self, other: &Self) -> bool {
        tick();
        *self.0 == *other.0
    }
}

impl Eq for Owner {}

impl PartialOrd for Owner {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Owner {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        tick();
        u8::cmp(&self.0, &other.0)
    }
}

impl std::hash::Hash for Owner {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        tick();
        state.write_u8(*self.0);
    }
}

/// An iterator whose length need not be the one that it claims.
#[derive(Clone, Debug)]
pub struct Items<T> {
    items: std::vec::IntoIter<T>,
    claimed: usize,
}

pub fn items_claiming<T>(items: Vec<T>, claimed: u8) -> Items<T> {
    let (items, claimed) = (items.into_iter(), claimed.into());
    Items { items, claimed }
}

impl<T> Iterator for Items<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        tick();
        self.items.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.claimed, Some(self.claimed))
    }
}

impl<T> DoubleEndedIterator for Items<T> {
    fn next_back(&mut self) -> Option<T> {
        tick();
        self.items.next_back()
    }
}

impl<T> ExactSizeIterator for Items<T> {}

/// The body of a closure that gives these results in turn, and then panics.
pub fn replies<T>(results: Vec<T>) -> impl Fn() -> T {
    let results = RefCell::new(results.into_iter());
    move || {
        tick();
        results.borrow_mut().next().unwrap_or_else(|| give_up())
    }
}

/// A reader that looks at the buffer which it is to fill.
#[derive(Clone, Debug)]
pub struct Reader(pub &'static [u8]);

impl std::io::Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        tick();
        if buffer.last() == Some(&0) {
            std::hint::black_box(());
        }
        self.0.read(buffer)
    }
}
