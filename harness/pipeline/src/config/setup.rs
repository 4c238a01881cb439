//! What is settled about a search before the program is built.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ucsan_explorer::{Custom, HARNESS, Scope, Solving, Switches, Task};
use ucsan_model::{EntryError, Program, demangle};

use super::error::{ConfigError, Problem};

/// How many functions are listed when no entry is named.
const LISTED: usize = 10;

/// The default runs everything that the entry can reach. A built executable carries its setup.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub entry: Option<String>,
    /// The functions that really run, if not all.
    pub scope: Option<Vec<String>>,
    pub custom: BTreeMap<String, Custom>,
    pub shims: Vec<String>,
    /// More files to build, as absolute paths.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    pub switches: Switches,
    pub solving: Option<Solving>,
}

impl Setup {
    /// The text for an executable to carry.
    pub fn to_note(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// The setup that `executable` carries as `note`.
    pub fn from_note(note: &str, executable: &Path) -> Result<Self, ConfigError> {
        if note.is_empty() {
            return Ok(Self::default());
        }
        serde_json::from_str(note).map_err(|cause| Problem::Note(cause).within(executable))
    }

    /// The library functions whose models have to be linked for `custom`.
    pub fn models(&self) -> Vec<String> {
        self.custom
            .values()
            .map(|custom| custom.model.clone())
            .collect()
    }

    /// The task with the defaults of `cargo ucsan run`.
    pub fn task(&self, program: &Program) -> Result<Task, NoEntry> {
        let harness = || program.find_entry(HARNESS).is_ok().then_some(HARNESS);
        let entry = self.entry.as_deref().or_else(harness);
        let entry = entry.ok_or_else(|| no_entry(program))?;
        let defaults = Task::new(program.find_entry(entry)?);
        Ok(Task {
            scope: self.scope.clone().map_or(Scope::Reachable, Scope::Listed),
            custom: self.custom.clone(),
            shims: self.shims.clone(),
            switches: self.switches,
            solving: self.solving.unwrap_or(defaults.solving),
            ..defaults
        })
    }
}

/// Why a setup selects no function to start at.
#[derive(Debug, thiserror::Error)]
pub enum NoEntry {
    /// `defined` are the functions to choose from, the likeliest first.
    #[error("name the function to start at with --entry; {}", choices(.defined))]
    Unnamed { defined: Vec<String> },
    #[error(transparent)]
    NotFound(#[from] EntryError),
}

fn no_entry(program: &Program) -> NoEntry {
    let mut functions: Vec<_> = program.starts().map(|(_, function)| function).collect();
    functions.sort_by_key(|function| (function.weak, function.local));
    let names = functions.iter().map(|function| demangle(&function.symbol));
    NoEntry::Unnamed {
        defined: names.collect(),
    }
}

fn choices(defined: &[String]) -> String {
    let names = defined[..defined.len().min(LISTED)].join("\n  ");
    match defined.len() {
        0 => "these sources define none, so add the file that does".to_owned(),
        1..=LISTED => format!("these sources define:\n  {names}"),
        count => format!(
            "these sources define:\n  {names}\n  and {} more",
            count - LISTED
        ),
    }
}

/// The file that `listing` means by `name`: beside it, or else in the working folder.
pub(super) fn listed_file(listing: &Path, name: &str) -> Result<PathBuf, ConfigError> {
    let candidates = [listing.with_file_name(name), PathBuf::from(name)];
    let found = candidates.iter().find(|path| path.is_file());
    found
        .and_then(|path| std::path::absolute(path).ok())
        .ok_or_else(|| Problem::MissingFile(name.into()).within(listing))
}
