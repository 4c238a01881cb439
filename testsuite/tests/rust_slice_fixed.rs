// The corrected twin of rust_slice.rs.
// RUN: --entry word

#[inline]
pub fn word(bytes: &[u8], at: usize) -> Option<u32> {
    if at >= bytes.len() || bytes.len() - at < 4 {
        return None;
    }
    Some(unsafe { bytes.as_ptr().add(at).cast::<u32>().read_unaligned() })
}
