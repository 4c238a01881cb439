//! UCSan's metadata file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use ucsan_explorer::Custom;

use super::error::{ConfigError, Problem};
use super::setup::{Setup, listed_file};
use super::yaml;

/// A key with no value is as good as an absent one.
#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "keys such as `entry: NAME` and `scope:`"
)]
struct Metadata {
    entry: Option<String>,
    scope: Option<Vec<String>>,
    custom: Option<BTreeMap<String, Model>>,
    shims: Option<Vec<String>>,
    files: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "`ref_name`, and optionally `arg_maps` and `invert_ret`"
)]
struct Model {
    ref_name: String,
    arg_maps: Option<Vec<ArgumentMap>>,
    invert_ret: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "`idx` and `ucsan_idx`")]
struct ArgumentMap {
    idx: u32,
    ucsan_idx: u32,
}

impl From<Model> for Custom {
    fn from(model: Model) -> Self {
        let maps = model.arg_maps.unwrap_or_default();
        Self {
            model: model.ref_name,
            arguments: maps.iter().map(|map| (map.idx, map.ucsan_idx)).collect(),
            invert_result: model.invert_ret.unwrap_or_default(),
        }
    }
}

impl Setup {
    /// Reads a metadata file. Without a `scope` in it, the entry alone runs.
    pub fn from_metadata(path: &Path) -> Result<Self, ConfigError> {
        let metadata = yaml::parse::<Option<Metadata>>(&ucsan_model::files::read(path)?)
            .map_err(|error| Problem::Yaml(error).within(path))?
            .ok_or_else(|| Problem::Empty.within(path))?;
        let files = metadata
            .files
            .iter()
            .flatten()
            .map(|name| listed_file(path, name));
        let custom = metadata.custom.into_iter().flatten();
        Ok(Self {
            entry: metadata.entry,
            scope: Some(metadata.scope.unwrap_or_default()),
            custom: custom.map(|(name, model)| (name, model.into())).collect(),
            shims: metadata.shims.unwrap_or_default(),
            files: files.collect::<Result<_, _>>()?,
            ..Self::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Setup, String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("m.yaml");
        std::fs::write(&path, text).unwrap();
        std::fs::write(folder.path().join("more.bc"), "").unwrap();
        Setup::from_metadata(&path).map_err(|error| error.to_string())
    }

    #[test]
    fn every_key_is_read() {
        let setup = read(
            "\u{feff}entry: \"cal(Node*)\" # start\r\nscope:\r\n- Pair::sum() const\r\n- exit\r\n\
             custom:\n  grab: {ref_name: malloc, arg_maps: [{idx: 1, ucsan_idx: 0}], invert_ret: true}\n\
             shims: [log]\nfiles: [more.bc]\n",
        )
        .unwrap();
        assert_eq!(setup.entry.as_deref(), Some("cal(Node*)"));
        assert_eq!(
            setup.scope.as_deref().unwrap(),
            ["Pair::sum() const", "exit"]
        );
        let grab = Custom {
            model: "malloc".into(),
            arguments: vec![(1, 0)],
            invert_result: true,
        };
        assert_eq!(setup.custom["grab"], grab);
        assert_eq!(setup.shims, ["log"]);
        assert!(setup.files[0].is_absolute() && setup.files[0].ends_with("more.bc"));
        let carried = Setup::from_note(&setup.to_note(), Path::new("x")).unwrap();
        assert_eq!(
            carried,
            Setup {
                files: Vec::new(),
                ..setup
            }
        );
    }

    #[test]
    fn no_scope_leaves_the_entry_alone() {
        for text in [
            "entry: f",
            "entry:\u{a0}f",
            "entry: f\nscope:\ncustom:\n",
            "---\nentry: f\nscope: []\n...\n",
        ] {
            assert_eq!(read(text).unwrap().scope, Some(Vec::new()), "{text}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, expected) in [
            (
                "entry: f\nscopes: []",
                "`scopes`, expected one of `entry`, `scope`, `custom`, `shims`, `files` at line 2",
            ),
            ("entry: f\nentry: g", "duplicate field `entry`"),
            ("entry: f\nscope:\n\t- g", "not tabs"),
            ("entry: [f", "line 1"),
            ("entry:f", "expected keys such as"),
            ("# nothing", "it is empty"),
            ("files: [gone.bc]", "`gone.bc`"),
        ] {
            let message = read(text).unwrap_err();
            assert!(
                message.contains("m.yaml: ") && message.contains(expected),
                "{message}"
            );
        }
    }
}
