//! Numbers of a given width.

/// The widest expression that these types describe. Nothing is known about wider ones.
pub(crate) const NARROW: u32 = 64;

/// The value whose low `width` bits are set.
#[inline]
pub(crate) fn ones(width: u32) -> u64 {
    match width {
        64.. => u64::MAX,
        _ => (1 << width) - 1,
    }
}

/// The sign bit of numbers that go up to `max`.
#[inline]
pub(crate) fn sign_bit(max: u64) -> u64 {
    max ^ (max >> 1)
}

/// Reads `value` as a two's-complement number whose bits are those of `max`.
#[inline]
pub(crate) fn to_signed(value: u64, max: u64) -> i64 {
    match value & sign_bit(max) {
        0 => value as i64,
        _ => (value | !max) as i64,
    }
}
