// A `Vec` keeps its pointer only until it grows.
// RUN: --entry append

pub fn append(mut list: Vec<u16>, last: u16) -> u16 {
    if list.len() != 2 {
        return last;
    }
    let first = list.as_ptr();
    list.push(last);
    unsafe { *first } // FINDING: 151
}
