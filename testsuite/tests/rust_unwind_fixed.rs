// The corrected twin of rust_unwind.rs.
// RUN: --entry replace

pub fn replace<T: Default>(place: &mut T, change: impl FnOnce(T) -> T) {
    *place = change(std::mem::take(place));
}
