// A safe wrapper passes C the wrong length.
// RUN: --entry clear -- tests/rust_ffi_callee.c

// The fault is at this line number of the C file.
unsafe extern "C" {
    fn clear_words(words: *mut u32, count: usize); // FINDING: 152
}

pub fn clear(words: &mut [u32]) {
    if words.len() < 4 {
        unsafe { clear_words(words.as_mut_ptr(), size_of_val(words)) }
    }
}
