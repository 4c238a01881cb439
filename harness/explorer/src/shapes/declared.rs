//! The length that the source gives an array parameter, as in `mac[6]`. Debug information has only a pointer.
//!
//! # Where an array ends
//!
//! | Array | Ends |
//! |---|---|
//! | a parameter `mac[6]`, or a reference to an array | as declared. The length must be a number in the source, and 2 or more |
//! | a row, in `m[i][j]` or given to `strcpy` and its kin | with the row. `m[0][k]`, a pointer taken from a row, and a variable row of a matrix that is a field may reach the whole matrix |
//! | the last array of a struct that another field or element follows | as declared, if it has 2 elements or more and that field is no array |
//! | the last array of a struct behind an input pointer | as declared, if it has 3 elements and 16 bytes or more |
//! | `argv`, after an `int argc` | with a null pointer at `argv[argc]` |
//! | numbers behind the only pointer, with counts of `rows` and `cols` | after their product |
//! | a struct behind a parameter, with no integer beside it | with its type, for a write from its start such as `memset` |
//! | any other last array | with its object |

use std::path::Path;

use ucsan_model::{FunctionId, Parameter, Program, files};

/// A list of parameters is looked for in so many lines.
const MOST_LINES: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Bound {
    Count(u64),
    /// A macro or an expression.
    Unknown,
}

/// One for each parameter.
pub(super) fn bounds(
    program: &Program,
    entry: FunctionId,
    parameters: &[Parameter],
) -> Vec<Option<Bound>> {
    let head = head(program, entry).unwrap_or_default();
    parameters
        .iter()
        .map(|parameter| bound(&head, &parameter.name))
        .collect()
}

/// The text of a definition, from its name's line up to its body.
fn head(program: &Program, entry: FunctionId) -> Option<String> {
    let position = program.body(entry)?.position?;
    let at = program.unit(entry.unit())?.locate(&position);
    let lines = files::source_lines(Path::new(at.file)).ok()?;
    let lines = lines.get((at.line as usize).checked_sub(1)?..)?;
    let text = lines[..lines.len().min(MOST_LINES)].join(&b'\n');
    Some(String::from_utf8_lossy(&text).split_once('{')?.0.to_owned())
}

fn bound(head: &str, name: &str) -> Option<Bound> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (inside, after) = head.match_indices(name).find_map(|(at, _)| {
        let (before, rest) = (&head[..at], head[at + name.len()..].trim_start());
        let line = before.rsplit('\n').next().unwrap_or_default();
        let is_comment = line.contains("//") || before.rfind("/*") > before.rfind("*/");
        if is_comment || before.ends_with(is_letter) {
            return None;
        }
        rest.strip_prefix('[')?.split_once(']')
    })?;
    if !after.trim_start().starts_with([',', ')', '[', ';']) {
        return None;
    }
    let is_qualifier =
        |word: &&str| matches!(*word, "static" | "const" | "restrict" | "__restrict");
    let words: Vec<_> = inside
        .split_whitespace()
        .filter(|word| !is_qualifier(word))
        .collect();
    match words[..] {
        // One element is how some write "any number".
        [] | ["0" | "1"] => None,
        [word] if !word.starts_with('0') => Some(word.parse().map_or(Bound::Unknown, Bound::Count)),
        _ => Some(Bound::Unknown),
    }
}

#[cfg(test)]
mod tests {
    use super::{Bound, bound};

    #[test]
    fn only_the_parameter_itself_gives_a_bound() {
        let head = "int f(char hmac[20], /* mac[9], */ char mac[static 6], int key[SIZE], char *argv[], int *p) ";
        assert_eq!(bound(head, "mac"), Some(Bound::Count(6)));
        assert_eq!(bound(head, "key"), Some(Bound::Unknown));
        assert_eq!(bound(head, "argv"), None);
        assert_eq!(bound(head, "p"), None);
    }
}
