// The corrected twin of rust_panic.rs.
// RUN: --entry third --checkers all,panics

pub fn third(list: &[u8]) -> u8 {
    if list.len() < 3 {
        return 0;
    }
    list[2]
}
