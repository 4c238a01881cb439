// Memory that was reserved and never written.
// RUN: --entry is_blank

pub fn is_blank(length: u8) -> bool {
    let mut line = Vec::<u8>::with_capacity(length.into());
    unsafe { line.set_len(length.into()) };
    matches!(line.first(), Some(b' ' | b'\t')) // FINDING: 150
}
