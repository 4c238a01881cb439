// The corrected twin of rust_misaligned.rs.
// RUN: --entry first

pub fn first(bytes: &[u8]) -> u64 {
    match bytes.len() {
        8.. => unsafe { bytes.as_ptr().cast::<u64>().read_unaligned() },
        _ => 0,
    }
}
