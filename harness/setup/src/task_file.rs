//! The JSON task file, which names bitcode files together with an entry and a scope.

use std::path::Path;

use serde::Deserialize;

use crate::setup::listed_file;
use crate::{Error, Setup};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `_path` and `entry`")]
struct TaskFile {
    #[serde(rename = "_path")]
    path: String,
    entry: String,
    objs: Option<Vec<String>>,
    scope: Option<Vec<String>>,
}

impl Setup {
    /// Reads a task file. Without a `scope` in it, the entry alone runs.
    pub fn from_task_file(path: &Path) -> Result<Self, Error> {
        let text = without_comments(&ucsan_text::read(path)?);
        let task: TaskFile =
            serde_json::from_str(&text).map_err(|cause| Error::invalid(path, cause))?;
        let names = [&task.path].into_iter().chain(task.objs.iter().flatten());
        Ok(Self {
            files: names
                .map(|name| listed_file(path, name))
                .collect::<Result<_, _>>()?,
            entry: Some(task.entry),
            scope: Some(task.scope.unwrap_or_default()),
            ..Self::default()
        })
    }
}

/// Blanks the comments and trailing commas that editors allow, keeping every line in its place.
fn without_comments(text: &str) -> String {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_found_beside_the_task() {
        let folder = tempfile::tempdir().unwrap();
        let [path, a, b] = ["t.json", "a.bc", "b.bc"].map(|name| folder.path().join(name));
        let text = r#"{ // a task
            "_path": "a.bc", /* é */ "entry": "f\"//,]", "objs": ["b.bc",], "scope": ["g"], }"#;
        for file in [&path, &a, &b] {
            std::fs::write(file, text).unwrap();
        }
        let setup = Setup::from_task_file(&path).unwrap();
        assert_eq!(setup.files, [a, b]);
        assert_eq!(setup.entry.as_deref(), Some("f\"//,]"));
        assert_eq!(setup.scope.unwrap(), ["g"]);

        std::fs::write(&path, r#"{"path": "a.bc"}"#).unwrap();
        let message = Setup::from_task_file(&path).unwrap_err().to_string();
        assert!(
            message.contains("expected one of `_path`, `entry`, `objs`, `scope`"),
            "{message}"
        );
    }
}
