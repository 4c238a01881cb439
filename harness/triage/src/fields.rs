//! Which fields a library sets itself, and so may keep within limits that one function does not show.

use std::collections::HashSet;

use ucsan_drivers::c::tokens::{is_word, tokens};

/// How many tokens an index may have.
const INDEX_LIMIT: usize = 64;

/// The fields that the code writes, by name. A counter that it only resets and steps, and never
/// compares, is not among them: nothing keeps that one within any limit.
pub(crate) fn maintained(texts: impl Iterator<Item = Vec<u8>>) -> HashSet<String> {
    let [mut written, mut stepped, mut tested] = [(); 3].map(|()| HashSet::new());
    for text in texts {
        let tokens = tokens(&text);
        let token = |at: usize| tokens.get(at).copied().unwrap_or_default();
        for at in (1..tokens.len()).filter(|&at| is_word(tokens[at])) {
            // In a C++ method a field needs no object before it, but its name often gives it away.
            let marked = tokens[at].ends_with(b"_") || tokens[at].starts_with(b"m_");
            if !matches!(tokens[at - 1], b"->" | b".") && !marked {
                continue;
            }
            let name = || String::from_utf8_lossy(tokens[at]).into_owned();
            let mut start = at;
            while start >= 2 && matches!(tokens[start - 1], b"->" | b".") {
                start -= 2;
            }
            let (before, after) = (
                token(start.wrapping_sub(1)),
                token(past_indices(&tokens, at)),
            );
            if matches!(after, b"->" | b".") {
                continue;
            }
            let compares =
                |token: &[u8]| matches!(token, b"<" | b">" | b"<=" | b">=" | b"==" | b"!=");
            if before == b"++" || matches!(after, b"++" | b"+=") {
                stepped.insert(name());
            } else if matches!(before, b"--" | b"&")
                || after == b"--"
                || after.ends_with(b"=") && !compares(after)
            {
                written.insert(name());
            }
            let beyond = token(past_indices(&tokens, at) + 1);
            let in_sum = matches!(after, b"+" | b"-") || matches!(before, b"+" | b"-");
            if compares(before) || compares(after) || after == b"++" && compares(beyond) || in_sum {
                tested.insert(name());
            }
        }
    }
    written.retain(|name| !stepped.contains(name));
    written.extend(stepped.into_iter().filter(|name| tested.contains(name)));
    written
}

/// The index of the first token after the word at `at` and its subscripts.
fn past_indices(tokens: &[&[u8]], at: usize) -> usize {
    let mut depth = 0;
    for (next, &token) in tokens.iter().enumerate().skip(at + 1).take(INDEX_LIMIT) {
        match token {
            b"[" => depth += 1,
            _ if depth == 0 => return next,
            b"]" => depth -= 1,
            _ => {}
        }
    }
    tokens.len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_field_is_maintained_if_it_is_set_or_if_its_steps_are_tested() {
        let text = "s->set = f(); s->table[s->read] |= 1; s->a.runs = 0; s->a.runs++;
                    if (s->held < 8) ++s->held; x = s->copied == 1; /* s->said = 1 */ \"s->quoted = 1\"";
        let mut found = Vec::from_iter(super::maintained([text.into()].into_iter()));
        found.sort();
        assert_eq!(found, ["held", "set", "table"]);
    }
}
