// The corrected twin of rust_vec.rs.
// RUN: --entry append

pub fn append(mut list: Vec<u16>, last: u16) -> u16 {
    if list.len() != 2 {
        return last;
    }
    list.push(last);
    let first = list.as_ptr();
    unsafe { *first }
}
