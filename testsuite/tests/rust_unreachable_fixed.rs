// The corrected twin of rust_unreachable.rs.
// RUN: --entry check

pub fn check(digits: [u8; 3]) -> u32 {
    let kept: Vec<u32> = digits.iter().map(|&digit| u32::from(digit % 10)).collect();
    match kept.iter().sum() {
        sum @ 0..=27 => sum,
        _ => unsafe { std::hint::unreachable_unchecked() },
    }
}
