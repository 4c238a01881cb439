//! JSON as editors allow it.

/// Blanks the comments and trailing commas that editors allow, keeping every line in its place.
pub fn plain_json(text: &str) -> String {
    let (mut plain, mut rest, mut comma) = (String::new(), text, None);
    while let Some(first) = rest.chars().next() {
        let comment = if rest.starts_with("//") {
            Some(rest.find('\n').unwrap_or(rest.len()))
        } else {
            rest.strip_prefix("/*")
                .and_then(|inside| inside.find("*/"))
                .map(|end| end + 4)
        };
        let length = comment.unwrap_or_else(|| {
            if first == '"' {
                string_length(rest)
            } else {
                first.len_utf8()
            }
        });
        let token;
        (token, rest) = rest.split_at(length);
        if comment.is_some() || first.is_whitespace() {
            plain.extend(token.chars().map(|c| if c == '\n' { c } else { ' ' }));
            continue;
        }
        if let (Some(at), ']' | '}') = (comma, first) {
            plain.replace_range(at..=at, " ");
        }
        comma = (first == ',').then_some(plain.len());
        plain += token;
    }
    plain
}

/// The length of the string that `text` starts with, quotes included.
fn string_length(text: &str) -> usize {
    let mut escaped = true;
    let end = text.bytes().position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    end.map_or(text.len(), |end| end + 1)
}
