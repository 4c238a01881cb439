// A slice of bytes may start at any address.
// RUN: --entry first

pub fn first(bytes: &[u8]) -> u64 {
    match bytes.len() {
        8.. => unsafe { *bytes.as_ptr().cast::<u64>() }, // FINDING: 165
        _ => 0,
    }
}
