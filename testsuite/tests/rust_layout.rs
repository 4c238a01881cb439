// A block must be freed with the layout that it was allocated with.
// RUN: --entry shorten

pub fn shorten(list: Vec<u8>) -> Vec<u8> {
    let mut list = std::mem::ManuallyDrop::new(list);
    let (length, capacity) = (list.len(), list.len());
    let list = unsafe { Vec::from_raw_parts(list.as_mut_ptr(), length, capacity) };
    drop(list); // FINDING: 158
    Vec::new()
}
