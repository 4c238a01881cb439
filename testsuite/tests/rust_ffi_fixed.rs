// The corrected twin of rust_ffi.rs.
// RUN: --entry clear -- tests/rust_ffi_callee.c

unsafe extern "C" {
    fn clear_words(words: *mut u32, count: usize);
}

pub fn clear(words: &mut [u32]) {
    if words.len() < 4 {
        unsafe { clear_words(words.as_mut_ptr(), words.len()) }
    }
}
