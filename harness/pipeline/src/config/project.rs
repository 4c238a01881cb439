//! The project's own file of contracts and accepted findings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use ucsan_drivers::c::Api;
use ucsan_drivers::c::contracts::Promises;
use ucsan_explorer::{Contract, Task};
use ucsan_model::{Program, Report, bare_name, files};

use super::error::{ConfigError, Problem};
use crate::error::Error;

const FILE_NAME: &str = "ucsan.toml";
const VERSION: u32 = 1;

/// What `ucsan.toml` says. The default is an empty file.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: Option<u32>,
    /// Headers, or folders of them, that declare the public functions.
    public: Vec<PathBuf>,
    /// Functions not to start at. A `*` at the end stands for any text.
    skip: Vec<String>,
    /// By function.
    contracts: BTreeMap<String, Promises>,
    /// The reason, by id.
    accept: BTreeMap<String, String>,
}

impl Config {
    /// Reads `named`, or else the nearest `ucsan.toml` in `folder` or above it, if there is one.
    pub fn load(named: Option<&Path>, folder: &Path) -> Result<Self, ConfigError> {
        let mut nearby = folder.ancestors().map(|folder| folder.join(FILE_NAME));
        match named
            .map(Path::to_owned)
            .or_else(|| nearby.find(|path| path.is_file()))
        {
            Some(path) => Self::read(&path),
            None => Ok(Self::default()),
        }
    }

    fn read(path: &Path) -> Result<Self, ConfigError> {
        let folder = path.parent().unwrap_or(path);
        Self::parse(&files::read(path)?, folder).map_err(|problem| problem.within(path))
    }

    fn parse(text: &str, folder: &Path) -> Result<Self, Problem> {
        let mut config: Self = toml::from_str(text)?;
        if let Some(found) = config.version.filter(|&version| version != VERSION) {
            return Err(Problem::Version {
                known: VERSION,
                found,
            });
        }
        let is_id = |id: &&String| id.len() == 8 && id.bytes().all(|b| b.is_ascii_hexdigit());
        if let Some(id) = config.accept.keys().find(|id| !is_id(id)) {
            return Err(Problem::NoId(id.clone()));
        }
        for public in &mut config.public {
            let found = folder.join(&public).canonicalize();
            *public = found.map_err(|source| Problem::Public {
                path: public.clone(),
                source,
            })?;
        }
        Ok(config)
    }

    /// Gives a task what is promised to its entry: its contracts, and for a harness a fresh process.
    pub fn apply(&self, program: &Program, task: &mut Task) {
        let name = bare_name(program.symbol(task.entry));
        task.contracts.extend(self.contracts(&name));
        task.switches.concrete_globals |= program.is_harness(task.entry);
    }

    /// Headers and folders that declare public functions.
    pub fn public(&self) -> &[PathBuf] {
        &self.public
    }

    pub(crate) fn skips(&self, name: &str) -> bool {
        self.skip
            .iter()
            .any(|pattern| match pattern.strip_suffix('*') {
                Some(start) => name.starts_with(start),
                None => name == pattern,
            })
    }

    /// The functions that have contracts.
    pub(crate) fn contracted(&self) -> impl Iterator<Item = &str> {
        self.contracts.keys().map(String::as_str)
    }

    /// Those with contracts that only programs of public calls keep.
    pub(crate) fn contracted_for_programs(&self) -> impl Iterator<Item = &str> {
        self.contracted()
            .filter(|name| self.contracts[*name].needs_programs())
    }

    pub(crate) fn contracts(&self, function: &str) -> Vec<Contract> {
        let Some(promises) = self.contracts.get(function) else {
            return Vec::new();
        };
        let ranges = promises
            .ranges
            .iter()
            .map(|(pointer, end)| (&**pointer, end.clone()));
        let buffers = promises
            .plain_buffers()
            .chain(ranges)
            .map(|(pointer, length)| Contract::Buffer {
                pointer: pointer.into(),
                length,
            });
        let strings = promises.strings.iter().cloned();
        buffers
            .chain(strings.map(|pointer| Contract::String { pointer }))
            .collect()
    }

    /// Overrules what was guessed of the public functions of a library.
    pub(crate) fn state_contracts(&self, api: &mut Api) -> Result<(), Error> {
        for (function, promises) in &self.contracts {
            let is_its = api.functions.iter().any(|own| own.name == *function);
            let stated = if is_its {
                promises.apply(api, function)
            } else {
                Ok(())
            };
            stated.map_err(|source| Error::Contract {
                function: function.clone(),
                source,
            })?;
        }
        Ok(())
    }

    /// Takes the accepted findings out of a report, and gives their number and the ids that match none.
    pub(crate) fn accept(&self, report: &mut Report) -> (usize, Vec<&str>) {
        let accepted = |id: &str| self.accept.keys().any(|own| own.eq_ignore_ascii_case(id));
        let gone: Vec<_> = (report.findings)
            .extract_if(.., |finding| finding.ids().any(accepted))
            .collect();
        let seen: BTreeSet<_> = gone.iter().flat_map(|finding| finding.ids()).collect();
        let ids = self.accept.keys().map(String::as_str);
        let unused = ids.filter(|id| !seen.contains(&*id.to_lowercase()));
        (gone.len(), unused.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Config, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), text).unwrap();
        Config::read(file.path()).map_err(|error| error.to_string())
    }

    #[test]
    fn contracts_and_patterns_are_read() {
        let text = "\u{feff}skip = ['test_*', 'main']\r\n[contracts.f]\r\nbuffers = { key = 16 }\r\nstrings = ['s']";
        let config = read(text).unwrap();
        assert!(config.skips("test_a") && config.skips("main") && !config.skips("main2"));
        let (pointer, length) = ("key".into(), "16".into());
        let string = Contract::String {
            pointer: "s".into(),
        };
        assert_eq!(
            config.contracts("f"),
            [Contract::Buffer { pointer, length }, string]
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (text, said) in [
            ("acept = 1", "unknown field `acept`"),
            ("version = 2", "update cargo-ucsan"),
            ("[accept]\nparse = 'why'", "`parse` under [accept] is no id"),
            ("public = ['absent']", "cannot read absent"),
        ] {
            let message = read(text).unwrap_err();
            assert!(message.contains(said), "{message}");
        }
    }
}
