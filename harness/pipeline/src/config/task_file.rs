//! The JSON task file, which names bitcode files together with an entry and a scope.

use std::path::Path;

use serde::Deserialize;

use super::error::{ConfigError, Problem};
use super::setup::{Setup, listed_file};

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
    pub fn from_task_file(path: &Path) -> Result<Self, ConfigError> {
        let text = ucsan_model::plain_json(&ucsan_model::files::read(path)?);
        let task: TaskFile =
            serde_json::from_str(&text).map_err(|cause| Problem::Json(cause).within(path))?;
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
