//! Mutable statics and fixed-address tables, for a runtime that one thread enters at a time.

use core::cell::Cell;
use core::marker::PhantomData;
use core::sync::atomic::{AtomicUsize, Ordering};

use crate::abi::layout;
use crate::{EXPLORING, sys};

pub struct Static<T>(Cell<T>);

// SAFETY: explored code has one thread, and with the checkers alone every hook that writes a
// static holds the `Lock`.
unsafe impl<T> Sync for Static<T> {}

impl<T: Copy> Static<T> {
    pub const fn new(value: T) -> Self {
        Self(Cell::new(value))
    }

    #[inline]
    pub fn get(&self) -> T {
        self.0.get()
    }

    #[inline]
    pub fn set(&self, value: T) {
        self.0.set(value);
    }

    #[inline]
    pub fn replace(&self, value: T) -> T {
        self.0.replace(value)
    }
}

impl Static<u32> {
    /// Adds one, and returns what it was.
    #[inline]
    pub fn increment(&self) -> u32 {
        self.replace(self.get() + 1)
    }
}

/// Defines a function for each listed field of the struct in the cell `$whole`, which gives that
/// field as a cell, or as a slice of cells. Hooks re-enter the runtime and instrumented code writes
/// these structs too, so no `&mut` to one could be unique.
macro_rules! field_cells {
    (
        $whole:expr,
        values { $($value:ident: $type:ty),* $(,)? }
        arrays { $($array:ident: $item:ty),* $(,)? }
    ) => {
        $(#[inline]
        pub fn $value() -> &'static Cell<$type> {
            let whole: &'static Cell<_> = $whole;
            // SAFETY: a field of a struct in a cell may be shared and changed as the struct may.
            unsafe {
                let field: *mut $type = &raw mut (*whole.as_ptr()).$value;
                &*(field as *const Cell<$type>)
            }
        })*
        $(#[inline]
        pub fn $array() -> &'static [Cell<$item>] {
            let whole: &'static Cell<_> = $whole;
            // SAFETY: as above, and a cell has the layout of its content.
            unsafe {
                let field: *mut [$item] = &raw mut (*whole.as_ptr()).$array;
                &*(field as *const [Cell<$item>])
            }
        })*
    };
}
pub(crate) use field_cells;

/// The runtime's tables. Each has 32 GiB of address space that starts out as zeros.
#[derive(Clone, Copy)]
pub enum Area {
    Bounds,
    Objects,
    Details,
    Fields,
    DeadBlocks,
    DeadLocals,
    Masks,
    MaskIndex,
    Globals,
    TouchedGlobals,
    Snapshots,
    Pointers,
    Functions,
    FunctionIndex,
    Frames,
    Occurrences,
    InputIndex,
    Pointees,
    Links,
    FreeLists,
    Blocks,
    Tables,
    Scratch,
    Repeats,
    KeptFields,
}

impl Area {
    pub const fn address(self) -> u64 {
        layout::BOUNDS + self as u64 * ((1 << 35) + layout::SKEW)
    }
}

/// An array in an [`Area`]. All-zero bytes must be a valid `T`, of at most 256 bytes.
pub struct Table<T>(u64, PhantomData<fn() -> T>);

impl<T> Table<T> {
    const LENGTH: u32 = 1 << 27;

    pub const fn new(area: Area) -> Self {
        Self(area.address(), PhantomData)
    }

    /// The table that lies `distance` bytes into an area, behind a smaller one.
    pub const fn within(area: Area, distance: u64) -> Self {
        assert!(distance + Self::LENGTH as u64 * size_of::<T>() as u64 <= 1 << 35);
        Self(area.address() + distance, PhantomData)
    }

    #[inline]
    pub fn at(&self, index: u32) -> &'static T {
        // SAFETY: the area is mapped for the life of the process and holds `LENGTH` valid entries,
        // which change only through cells.
        unsafe { &*(self.0 as *const T).add((index % Self::LENGTH) as usize) }
    }
}

/// Keeps other threads out of the runtime. It costs one test while there are none.
pub struct Lock(bool);

/// The thread that holds the lock, or 0.
static HOLDER: AtomicUsize = AtomicUsize::new(0);

impl Lock {
    #[inline]
    pub fn take() -> Self {
        Self(!EXPLORING && sys::has_threads() && Self::wait())
    }

    /// Out of line, so that a hook in a program without threads has few registers to save.
    ///
    /// False if this thread holds the lock already. A signal handler has then interrupted a hook,
    /// and goes ahead as it would in a program with one thread.
    #[cold]
    #[inline(never)]
    fn wait() -> bool {
        let this = crate::thread::identity();
        loop {
            match HOLDER.compare_exchange(0, this, Ordering::Acquire, Ordering::Relaxed) {
                Ok(_) => return true,
                Err(holder) if holder == this => return false,
                Err(_) => _ = sys::sched_yield(),
            }
        }
    }

    /// Frees the lock without its guard, as after a `fork` or before a report.
    #[inline]
    pub fn release() {
        HOLDER.store(0, Ordering::Release);
    }
}

impl Drop for Lock {
    #[inline]
    fn drop(&mut self) {
        if self.0 {
            Self::release();
        }
    }
}
