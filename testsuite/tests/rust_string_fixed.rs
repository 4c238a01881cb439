// The corrected twin of rust_string.rs.
// RUN: --entry mark --budget 3s

pub fn mark(text: &mut String, byte: u8) {
    if text.is_empty() && byte.is_ascii() {
        unsafe { text.as_mut_vec().push(byte) };
    }
}
