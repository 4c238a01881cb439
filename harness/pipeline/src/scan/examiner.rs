//! The pipeline as a scan uses it, for the functions of one program.

use ucsan_explorer::Task;
use ucsan_model::FunctionId;

use super::graph::digest;
use super::index::Index;
use crate::config::Config;
use crate::error::Error;
use crate::pipeline::{Depth, Examined, Pipeline};

/// The reruns of one bug may take this share of an entry's budget.
const EFFORT_SHARE: u32 = 8;

pub(crate) struct Examiner<'a> {
    pub index: &'a Index,
    /// Every task is this one, but for its entry and contracts.
    pub model: &'a Task,
    pub config: &'a Config,
    pub pipeline: Pipeline<'a>,
}

/// A digest of what a task asks for, whatever its entry.
pub(crate) fn options_digest(task: Task) -> u64 {
    let entry = FunctionId(0);
    digest(&serde_json::to_string(&Task { entry, ..task }).ok())
}

impl Examiner<'_> {
    pub fn task(&self, entry: FunctionId) -> Task {
        let mut task = Task {
            entry,
            ..self.model.clone()
        };
        self.config.apply(&self.index.subject.program, &mut task);
        task
    }

    pub fn examine(&self, task: &Task) -> Result<Examined, Error> {
        let mut effort = self.model.budget / EFFORT_SHARE;
        // Many entries of a crate meet the same bugs, so a short turn must stay short.
        if self.index.subject.program.driven(task.entry).is_some() {
            effort = effort.min(task.budget / 4);
        }
        (self.pipeline).examine(&self.index.subject, task, Depth::Shortlist { effort })
    }
}
