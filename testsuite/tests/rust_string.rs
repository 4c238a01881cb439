// A `String` must still be UTF-8 when the caller gets it back.
// RUN: --entry mark --budget 3s

pub fn mark(text: &mut String, byte: u8) { // FINDING: 166
    if text.is_empty() {
        unsafe { text.as_mut_vec().push(byte) };
    }
}
