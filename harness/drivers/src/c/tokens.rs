//! Splits C, C++ or Rust into words and operators, without preprocessing it.

const PAIRS: [&[u8]; 19] = [
    b"<<=", b">>=", b"->", b"++", b"--", b"<<", b">>", b"<=", b">=", b"==", b"!=", b"+=", b"-=",
    b"*=", b"/=", b"|=", b"&=", b"^=", b"&&",
];

fn is_letter(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

pub fn is_word(token: &[u8]) -> bool {
    token.first().is_some_and(is_letter)
}

/// Leaves out comments and quoted text. A quote that is not closed ends with its line.
pub fn tokens(mut text: &[u8]) -> Vec<&[u8]> {
    let mut found = Vec::new();
    while let Some(&first) = text.first() {
        let through = |end: &[u8]| {
            let at = text.windows(end.len()).skip(2).position(|part| part == end);
            at.map_or(text.len(), |at| at + 2 + end.len())
        };
        let (length, counts) = match text {
            [b'/', b'/', ..] => (through(b"\n"), false),
            [b'/', b'*', ..] => (through(b"*/"), false),
            [b'"' | b'\'', ..] => (quoted(text), false),
            _ if first.is_ascii_whitespace() => (1, false),
            _ if is_letter(&first) => (text.iter().take_while(|b| is_letter(b)).count(), true),
            _ => {
                let pair = PAIRS.iter().find(|pair| text.starts_with(pair));
                (pair.map_or(1, |pair| pair.len()), true)
            }
        };
        let (token, rest) = text.split_at(length);
        found.extend(counts.then_some(token));
        text = rest;
    }
    found
}

fn quoted(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        at += 1 + usize::from(byte == b'\\');
        if byte == text[0] || byte == b'\n' {
            break;
        }
    }
    at.min(text.len())
}
