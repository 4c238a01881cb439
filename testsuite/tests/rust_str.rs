// A `&str` is valid UTF-8, and need not be ASCII.
// RUN: --entry rest --budget 3s

pub fn rest(text: &str) -> &str { // FINDING: 166
    let first = text.len().min(1);
    unsafe { text.get_unchecked(first..) }
}
