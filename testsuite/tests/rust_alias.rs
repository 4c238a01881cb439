// A `&mut` aliases nothing, so only the length can be wrong.
// RUN: --entry copy

pub fn copy(to: &mut [u32], from: &[u32]) {
    if std::ptr::eq(to.as_ptr(), from.as_ptr()) && !from.is_empty() {
        unsafe { std::hint::unreachable_unchecked() }
    }
    if from.len() <= 4 && !to.is_empty() {
        unsafe { to.as_mut_ptr().copy_from(from.as_ptr(), from.len()) }; // FINDING: 152
    }
}
