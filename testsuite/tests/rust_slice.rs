// A slice has its real bounds, and an `#[inline]` function is an entry.
// RUN: --entry word

#[inline]
pub fn word(bytes: &[u8], at: usize) -> Option<u32> {
    if at >= bytes.len() {
        return None;
    }
    Some(unsafe { bytes.as_ptr().add(at).cast::<u32>().read_unaligned() }) // FINDING: 152
}
