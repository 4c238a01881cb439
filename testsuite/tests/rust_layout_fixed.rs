// The corrected twin of rust_layout.rs.
// RUN: --entry shorten

pub fn shorten(list: Vec<u8>) -> Vec<u8> {
    let mut list = std::mem::ManuallyDrop::new(list);
    let (length, capacity) = (list.len(), list.capacity());
    let list = unsafe { Vec::from_raw_parts(list.as_mut_ptr(), length, capacity) };
    drop(list);
    Vec::new()
}
