//! JSON as editors allow it.

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

/// Blanks the comments and trailing commas that editors allow, keeping every line in its place.
/// What is malformed is left as it is, for the JSON parser to report.
pub fn plain_json(text: &str) -> String {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut plain = String::with_capacity(text.len());
    let mut last_comma = None;
    loop {
        let token = scanner.scan();
        let start = scanner.token_start();
        let skipped = text[plain.len()..start].bytes();
        plain.extend(skipped.map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        match (token, last_comma) {
            (Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))), _) => continue,
            (Ok(Some(Token::CloseBrace | Token::CloseBracket)), Some(at)) => {
                plain.replace_range(at..=at, " ");
            }
            (Ok(Some(_)), _) => {}
            (Ok(None) | Err(_), _) => return plain + &text[start..],
        }
        plain += &text[start..scanner.token_end()];
        last_comma = plain.ends_with(',').then_some(start);
    }
}

#[test]
fn only_comments_and_trailing_commas_are_blanked() {
    let edited = "[\"//,]\", /* é\n*/ {\"a\":\u{a0}1,}, // b\n]";
    assert_eq!(
        plain_json(edited),
        "[\"//,]\",      \n   {\"a\":  1 }      \n]"
    );
    for malformed in ["[1] /* open", "[1, \"cut", "[1 # no\n]", "[1, é]"] {
        assert_eq!(plain_json(malformed), malformed);
    }
}
