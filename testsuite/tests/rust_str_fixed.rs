// The corrected twin of rust_str.rs.
// RUN: --entry rest --budget 3s

pub fn rest(text: &str) -> &str {
    let first = text.chars().next().map_or(0, char::len_utf8);
    unsafe { text.get_unchecked(first..) }
}
