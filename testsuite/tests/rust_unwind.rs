// A panic runs destructors. The function is generic, and its closure may panic.
// RUN: --entry replace

pub fn replace<T: Default>(place: &mut T, change: impl FnOnce(T) -> T) { // FINDING: 151
    unsafe { std::ptr::write(place, change(std::ptr::read(place))) }
}
