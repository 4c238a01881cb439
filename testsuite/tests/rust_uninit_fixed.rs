// The corrected twin of rust_uninit.rs.
// RUN: --entry is_blank

pub fn is_blank(length: u8) -> bool {
    let mut line = Vec::<u8>::with_capacity(length.into());
    line.resize(usize::from(length % 4), b' ');
    matches!(line.first(), Some(b' ' | b'\t'))
}
