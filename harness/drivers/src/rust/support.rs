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

/// Prints a value if its type allows that, and so reads all of it.
struct Shown<'a, T>(&'a T);
trait Printable {
    fn show(&self);
}
impl<T: std::fmt::Debug> Printable for Shown<'_, T> {
    fn show(&self) {
        println!("{:?}", self.0);
    }
}
trait Opaque {
    fn show(&self) {}
}
impl<T> Opaque for &Shown<'_, T> {}
