// What a reproducer has in place of the driver's modules.

thread_local! {
    static ANSWERS: std::cell::Cell<&'static [u64]> = const { std::cell::Cell::new(&[]) };
}

/// Sets the numbers of which the stand-ins make their results. Zeros follow.
fn answers(all: &'static [u64]) {
    ANSWERS.set(all);
}

fn answer() -> u64 {
    let (first, rest) = ANSWERS.get().split_first().unwrap_or((&0, &[]));
    ANSWERS.set(rest);
    *first
}

thread_local! {
    static IS_MISCOUNTED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

fn one_too_many() {
    IS_MISCOUNTED.set(true);
}

/// Fails the test once all else has been dropped.
struct Count;
impl Drop for Count {
    fn drop(&mut self) {
        let is_right = !IS_MISCOUNTED.get() || std::thread::panicking();
        assert!(is_right, "more values of `Empty` were dropped than made");
    }
}

/// Reads all of a value if its type allows that. Hashing is the better way, since numbers are
/// printed by code that the sanitizer has not compiled.
struct Shown<'a, T>(&'a T);
trait Hashable {
    fn show(&self);
}
impl<T: std::hash::Hash> Hashable for &Shown<'_, T> {
    fn show(&self) {
        let calls = CALLS.take();
        self.0.hash(&mut std::hash::DefaultHasher::new());
        CALLS.set(calls);
    }
}
trait Printable {
    fn show(&self);
}
impl<T: std::fmt::Debug> Printable for &&Shown<'_, T> {
    fn show(&self) {
        println!("{:?}", self.0);
    }
}
trait Opaque {
    fn show(&self) {}
}
impl<T> Opaque for Shown<'_, T> {}
