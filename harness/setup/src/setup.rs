//! What is settled about a search before the program is built.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ucsan_explorer::{Custom, Scope, Solving, Switches, Task};
use ucsan_model::{Program, demangle};

use crate::Error;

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
    pub fn from_note(note: &str, executable: &Path) -> Result<Self, Error> {
        if note.is_empty() {
            return Ok(Self::default());
        }
        serde_json::from_str(note)
            .map_err(|cause| Error::invalid(executable, format!("{cause}; build it again")))
    }

    /// The library functions whose models have to be linked for `custom`.
    pub fn models(&self) -> Vec<String> {
        self.custom
            .values()
            .map(|custom| custom.model.clone())
            .collect()
    }

    /// The task with the defaults of `cargo ucsan run`.
    pub fn task(&self, program: &Program) -> Result<Task, Error> {
        let entry = self.entry.as_deref().ok_or_else(|| no_entry(program))?;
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

fn no_entry(program: &Program) -> Error {
    let mut functions: Vec<_> = program.starts().map(|(_, function)| function).collect();
    functions.sort_by_key(|function| (function.weak, function.local));
    let shown = functions.iter().take(LISTED);
    let names: String = shown
        .map(|function| format!("\n  {}", demangle(&function.symbol)))
        .collect();
    Error::NoEntry(match functions.len() {
        0 => "these sources define none, so add the file that does".to_owned(),
        1..=LISTED => format!("these sources define:{names}"),
        count => format!(
            "these sources define:{names}\n  and {} more",
            count - LISTED
        ),
    })
}

/// The file that `listing` means by `name`: beside it, or else in the working folder.
pub(crate) fn listed_file(listing: &Path, name: &str) -> Result<PathBuf, Error> {
    let candidates = [listing.with_file_name(name), PathBuf::from(name)];
    let found = candidates.iter().find(|path| path.is_file());
    found
        .and_then(|path| std::path::absolute(path).ok())
        .ok_or_else(|| {
            Error::invalid(
                listing,
                format!("it names `{name}`, which is neither beside it nor in the working folder"),
            )
        })
}
