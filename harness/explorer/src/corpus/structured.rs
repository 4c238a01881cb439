//! The corpus files of an entry that has no flat input: an [`Input`] as JSON.
//!
//! Such an input names call sites and the sizes of objects. With other code or other contracts it
//! could be one that no search would make, so each file says what it was made for.

use serde::{Deserialize, Serialize};
use ucsan_model::Input;
use ucsan_model::stored::SCHEMA;
use xxhash_rust::xxh3::Xxh3;

use crate::target::Target;

#[derive(Serialize, Deserialize)]
struct Stored {
    schema: u32,
    made_for: String,
    input: Input,
}

/// Reads and writes the inputs of one target.
pub(crate) struct Structured {
    made_for: String,
}

impl Structured {
    /// It is none if the executable cannot be read, which the first run will report.
    pub fn new(target: &Target) -> Option<Self> {
        let task = &target.task;
        let mut hasher = Xxh3::new();
        hasher.update(&target.program.digest()?.to_le_bytes());
        let shape = (
            task.entry,
            &task.scope,
            &task.contracts,
            task.infer_contracts,
        );
        let rules = (&task.custom, &task.shims, task.checkers, task.switches);
        hasher.update(&serde_json::to_vec(&(shape, rules)).ok()?);
        let made_for = format!("{:016x}", hasher.digest());
        Some(Self { made_for })
    }

    pub fn encode(&self, input: Input) -> Vec<u8> {
        let stored = Stored {
            schema: SCHEMA,
            made_for: self.made_for.clone(),
            input,
        };
        serde_json::to_vec(&stored).unwrap_or_default()
    }

    /// It gives none for an input that was made for something else.
    pub fn decode(&self, bytes: &[u8]) -> serde_json::Result<Option<Input>> {
        let stored: Stored = serde_json::from_slice(bytes)?;
        let fits = stored.schema == SCHEMA && stored.made_for == self.made_for;
        Ok(fits.then_some(stored.input))
    }
}
