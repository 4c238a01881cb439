//! Objects for a later link: bitcode that carries a note.
//!
//! The note lies between LLVM's wrapper header and the bitcode, where LLVM's tools skip it. The
//! header is five 32-bit words: the magic number, a version, the bitcode's offset, its size, a CPU.

use std::fs;
use std::path::Path;

pub(crate) const MAGIC: [u8; 4] = [0xde, 0xc0, 0x17, 0x0b];
const HEADER: usize = 20;
const TAG: &str = "ucsan note 1\n";

/// `bitcode` with a note that [`object_note`] gives back.
pub fn object_with_note(bitcode: &[u8], note: &str) -> Vec<u8> {
    let mut note = format!("{TAG}{note}").into_bytes();
    note.resize(note.len().next_multiple_of(4), b' ');
    let words = [0, (HEADER + note.len()) as u32, bitcode.len() as u32, 0].map(u32::to_le_bytes);
    [&MAGIC, words.as_flattened(), &note, bitcode].concat()
}

/// None if the file is no such object.
pub fn object_note(path: &Path) -> Option<String> {
    let bytes = fs::read(path)
        .ok()
        .filter(|bytes| bytes.starts_with(&MAGIC))?;
    let offset = u32::from_le_bytes(*bytes.get(8..)?.first_chunk()?);
    let text = str::from_utf8(bytes.get(HEADER..offset as usize)?).ok()?;
    Some(text.strip_prefix(TAG)?.trim_end().to_owned())
}
