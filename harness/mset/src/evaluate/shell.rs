//! Puts paths into configured commands without letting them become shell syntax.

use std::collections::BTreeMap;
use std::ffi::OsString;

/// The variables that the evaluator sets, by name.
pub(super) type Variables = BTreeMap<&'static str, OsString>;

/// If `text` starts with `$NAME` or `${NAME}` for one of `variables`: its value and that length.
fn variable_at<'a>(text: &str, variables: &'a Variables) -> Option<(&'a OsString, usize)> {
    let rest = text.strip_prefix('$')?;
    if let Some(braced) = rest.strip_prefix('{') {
        let (name, _) = braced.split_once('}')?;
        return Some((variables.get(name)?, name.len() + 3));
    }
    let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = &rest[..length.unwrap_or(rest.len())];
    Some((variables.get(name)?, name.len() + 1))
}

/// Replaces the variables in a word that no shell will see.
pub(super) fn expand(mut word: &str, variables: &Variables) -> OsString {
    let mut result = OsString::new();
    while let Some(start) = word.find('$') {
        result.push(&word[..start]);
        word = &word[start..];
        // With no shell, `$GENERATED_BINARY_x` is the token and a suffix, as it is to MSET.
        let prefixed = || {
            let (name, value) = variables
                .iter()
                .find(|(name, _)| word[1..].starts_with(*name))?;
            Some((value, name.len() + 1))
        };
        let found = variable_at(word, variables).or_else(prefixed);
        result.push(found.map_or("$".as_ref(), |(value, _)| value.as_os_str()));
        word = &word[found.map_or(1, |(_, length)| length)..];
    }
    result.push(word);
    result
}

/// Rewrites each variable that stands outside quotes, given its spelling and its value.
fn rewrite_unquoted(
    command: &str,
    variables: &Variables,
    replace: impl Fn(&str, &OsString) -> String,
) -> String {
    let mut result = String::new();
    // The quotes and parentheses that are open.
    let mut open = Vec::new();
    let mut rest = command;
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        match (open.last(), character) {
            (Some('\''), '\'') | (Some('"'), '"') | (Some('('), ')') => drop(open.pop()),
            (Some('\''), _) => {}
            (_, '\\') => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            (_, '$') if rest.starts_with("$(") => {
                open.push('(');
                length = 2;
            }
            (Some('"'), _) => {}
            (_, '\'' | '"' | '(') => open.push(character),
            _ => {
                if let Some((value, length)) = variable_at(rest, variables) {
                    result += &replace(&rest[..length], value);
                    rest = &rest[length..];
                    continue;
                }
            }
        }
        result += &rest[..length];
        rest = &rest[length..];
    }
    result
}

/// The command for `sh`: the values stay in the environment, and are never split or globbed.
pub(super) fn protect(command: &str, variables: &Variables) -> String {
    rewrite_unquoted(command, variables, |spelling, _| format!("\"{spelling}\""))
}

/// The command for a user to paste into a shell that has none of the variables.
pub(super) fn spell_out(command: &str, variables: &Variables) -> String {
    let command = rewrite_unquoted(command, variables, |_, value| quote(value));
    let exports = variables
        .iter()
        .filter(|(name, _)| {
            command.contains(&format!("${name}")) || command.contains(&format!("${{{name}"))
        })
        .map(|(name, value)| format!("export {name}={}; ", quote(value)));
    exports.collect::<String>() + &command
}

pub(super) fn quote(word: &OsString) -> String {
    ucsan_model::words::quoted(&word.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables() -> Variables {
        [("FILE", "it's $(a) b".into())].into()
    }

    #[test]
    fn only_bare_variables_are_quoted() {
        for (command, expected) in [
            ("cc $FILE -o ${FILE}.x", r#"cc "$FILE" -o "${FILE}".x"#),
            (
                r#"cc "$FILE" '$FILE' \$FILE $FILES é\"#,
                r#"cc "$FILE" '$FILE' \$FILE $FILES é\"#,
            ),
            (
                r#""$(a "$FILE" $FILE)" $FILE"#,
                r#""$(a "$FILE" "$FILE")" "$FILE""#,
            ),
        ] {
            assert_eq!(protect(command, &variables()), expected);
        }
    }

    #[test]
    fn spelled_out_commands_need_no_environment() {
        let command = spell_out(r#"printf '%s|' $FILE "$FILE""#, &variables());
        let output = std::process::Command::new("sh")
            .args(["-c", &command])
            .output();
        assert_eq!(output.unwrap().stdout, b"it's $(a) b|it's $(a) b|");
    }

    #[test]
    fn a_token_may_be_part_of_a_word() {
        assert_eq!(expand("$x=$FILE_1$", &variables()), "$x=it's $(a) b_1$");
    }
}
