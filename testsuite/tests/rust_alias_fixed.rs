// The corrected twin of rust_alias.rs.
// RUN: --entry copy

pub fn copy(to: &mut [u32], from: &[u32]) {
    if std::ptr::eq(to.as_ptr(), from.as_ptr()) && !from.is_empty() {
        unsafe { std::hint::unreachable_unchecked() }
    }
    if from.len() <= 4 && from.len() <= to.len() {
        unsafe { to.as_mut_ptr().copy_from(from.as_ptr(), from.len()) };
    }
}
