//! String literals as libclang spells them: in one piece, with no escapes but the usual letters and
//! three octal digits.

/// It is none for a wide string.
pub(super) fn unescape(spelling: &str) -> Option<Vec<u8>> {
    let inner = spelling.trim_start_matches("u8").strip_prefix('"')?;
    let mut rest = inner.strip_suffix('"')?.bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        bytes.push(match rest.next()? {
            first @ b'0'..=b'3' => (first & 3) << 6 | (rest.next()? & 7) << 3 | rest.next()? & 7,
            b'a' => 7,
            b'b' => 8,
            b'f' => 12,
            b'v' => 11,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            itself => itself,
        });
    }
    Some(bytes)
}
