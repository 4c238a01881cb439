// Stand-ins for what a caller supplies to generic code. They are safe Rust, so unsafe code has to
// cope with all that they do: any of their methods may panic, and their hints may be wrong.
//
// A reproducer gets only the items that it names, so a blank line must set each apart.

thread_local! {
    /// How many calls the stand-ins have had, and which of those panics.
    static CALLS: std::cell::Cell<(u32, u32)> = const { std::cell::Cell::new((0, 0)) };
}

/// From now on, this call of any stand-in panics. None does for 0.
pub fn panic_at(call: u8) {
    CALLS.set((0, call.into()));
}

pub fn tick() {
    let (done, fatal) = CALLS.get();
    CALLS.set((done + 1, fatal));
    if done + 1 == fatal {
        give_up()
    }
}

pub fn give_up() -> ! {
    std::panic::resume_unwind(Box::new(()))
}

/// Goes on after a panic.
pub fn attempt(call: impl FnOnce()) {
    _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(call));
}

pub fn leak<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}

/// A pointer to memory that has been freed.
pub fn dangling() -> *mut u8 {
    let mut block = Box::new([0u128; 16]);
    block.as_mut_ptr().cast()
}

/// An element that owns memory, so that it must be dropped at most once. `P` varies its layout.
#[derive(Debug)]
pub struct Owner<P = ()>(pub Box<u8>, P);

pub fn owner(value: u8) -> Owner {
    Owner(Box::new(value), ())
}

pub fn padded<P: Default>(value: u8) -> Owner<P> {
    Owner(Box::new(value), P::default())
}

#[derive(Debug, Default)]
#[repr(align(32))]
pub struct Aligned(bool);

impl<P> Drop for Owner<P> {
    fn drop(&mut self) {
        tick();
    }
}

impl<P: Default> Clone for Owner<P> {
    fn clone(&self) -> Self {
        tick();
        padded(*self.0)
    }
}

impl<P: Default> Default for Owner<P> {
    fn default() -> Self {
        tick();
        padded(0)
    }
}

impl<P> PartialEq for Owner<P> {
    fn eq(&self, other: &Self) -> bool {
        tick();
        *self.0 == *other.0
    }
}

impl<P> Eq for Owner<P> {}

impl<P> PartialOrd for Owner<P> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<P> Ord for Owner<P> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        tick();
        u8::cmp(&self.0, &other.0)
    }
}

impl<P> std::hash::Hash for Owner<P> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        tick();
        state.write_u8(*self.0);
    }
}

impl<P> std::fmt::Display for Owner<P> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        tick();
        out.write_str(["even", "odd"][usize::from(*self.0 & 1)])
    }
}

impl<P: std::fmt::Debug> std::error::Error for Owner<P> {}

use crate::system::one_too_many;

thread_local! {
    /// How many values of `Empty` have been made and not dropped.
    static EMPTIES: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// An element that takes no room. It is counted, since no memory shows if it is dropped twice.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Empty(());

pub fn empty() -> Empty {
    EMPTIES.set(EMPTIES.get() + 1);
    Empty(())
}

impl Clone for Empty {
    fn clone(&self) -> Self {
        empty()
    }
}

impl Default for Empty {
    fn default() -> Self {
        empty()
    }
}

impl Drop for Empty {
    fn drop(&mut self) {
        match EMPTIES.get().checked_sub(1) {
            Some(left) => EMPTIES.set(left),
            None => one_too_many(),
        }
        tick();
    }
}

/// An iterator whose length need not be the one that it claims.
#[derive(Clone, Debug)]
pub struct Items<T> {
    items: std::vec::IntoIter<T>,
    claimed: usize,
    most: Option<usize>,
}

/// 255 stands for the greatest length.
pub fn items_claiming<T>(items: Vec<T>, claimed: u8) -> Items<T> {
    let claimed = if claimed == 255 { usize::MAX } else { claimed.into() };
    Items { items: items.into_iter(), claimed, most: Some(claimed) }
}
impl<T> Items<T> {
    /// Sets the upper bound of its hint to one less than this. 0 leaves it, and 255 takes it away.
    pub fn at_most(mut self, most: u8) -> Self {
        if most != 0 {
            self.most = (most != 255).then_some(usize::from(most) - 1);
        }
        self
    }
}

impl<T> Iterator for Items<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        tick();
        self.items.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.claimed, self.most)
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
    let results = std::sync::Mutex::new(results.into_iter());
    move || {
        tick();
        let next = results.lock().ok().and_then(|mut all| all.next());
        next.unwrap_or_else(|| give_up())
    }
}

/// A reader that looks at the buffer which it is to fill.
#[derive(Clone, Debug)]
pub struct Reader(pub std::io::Cursor<Vec<u8>>);

impl std::io::Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        tick();
        look_at(buffer);
        self.0.read(buffer)
    }
}

impl std::io::BufRead for Reader {
    fn fill_buf(&mut self) -> std::io::Result<&[u8]> {
        self.0.fill_buf()
    }
    fn consume(&mut self, count: usize) {
        self.0.consume(count)
    }
}

impl std::io::Seek for Reader {
    fn seek(&mut self, to: std::io::SeekFrom) -> std::io::Result<u64> {
        self.0.seek(to)
    }
}

pub fn look_at(buffer: &[u8]) {
    if buffer.last() == Some(&0) {
        std::hint::black_box(());
    }
}

/// What a function writes to a `Formatter`.
pub fn formatted(write: impl FnOnce(&mut std::fmt::Formatter<'_>)) -> String {
    struct Once<F>(std::cell::Cell<Option<F>>);
    impl<F: FnOnce(&mut std::fmt::Formatter<'_>)> std::fmt::Display for Once<F> {
        fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            self.0.take().into_iter().for_each(|write| write(out));
            Ok(())
        }
    }
    Once(Some(write).into()).to_string()
}

/// Polls a future a few times, and cancels it if it is not ready by then.
pub fn block_on<F: std::future::Future>(future: F) -> Option<F::Output> {
    let mut future = std::pin::pin!(future);
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    for _ in 0..4 {
        if let std::task::Poll::Ready(output) = future.as_mut().poll(&mut context) {
            return Some(output);
        }
    }
    None
}

/// A number from one of the crate's own tests, which the search may change.
pub trait Varied {
    fn by(self, change: i64) -> Self;
}
macro_rules! varied {
    ($($ty:ty)*) => {$(
        impl Varied for $ty {
            fn by(self, change: i64) -> Self {
                self.wrapping_add(change as Self)
            }
        }
    )*};
}
varied!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// The bytes with some bits flipped, and without the last `cut`.
pub fn varied_bytes(bytes: &[u8], flips: &[u8], cut: u8) -> &'static [u8] {
    let kept = &bytes[..bytes.len().saturating_sub(cut.into())];
    Box::leak(kept.iter().zip(flips).map(|(byte, flip)| byte ^ flip).collect())
}

pub fn varied_text(text: &str, flips: &[u8], cut: u8) -> &'static str {
    let flips = Vec::from_iter(flips.iter().map(|flip| flip & 0x7f));
    std::str::from_utf8(varied_bytes(text.as_bytes(), &flips, cut)).unwrap()
}
