//! Keeps each entry's result as soon as it is known, for a resumed or repeated scan.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ucsan_findings::Report;
use ucsan_model::FunctionId;

use crate::examine::Examiner;
use crate::layout::Layout;
use crate::{Error, digest};

#[derive(Serialize, Deserialize)]
struct Kept {
    /// Of the running executable, so a file of another format is never believed.
    tool: u64,
    /// The label and the digest of the entry, and of each function that was consulted about it.
    inputs: Vec<(String, u64)>,
    layout: Layout,
    report: Report,
}

/// One file for each entry, so the folder does not grow from scan to scan. Damage is only a miss.
pub(crate) struct Store {
    folder: PathBuf,
    tool: u64,
}

/// The functions that a result depends on, each with whether it also depends on who calls that one.
pub(crate) type Inputs = BTreeSet<(FunctionId, bool)>;

impl Store {
    pub fn new(out: &Path) -> Self {
        let own = fs::metadata("/proc/self/exe").ok();
        let own = own.map(|file| (file.len(), file.modified().ok()));
        Self {
            folder: out.join(".cache/scan"),
            // Reports name files from the working folder.
            tool: digest(&(own, out, std::env::current_dir().ok())),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{:016x}.json", digest(&name)))
    }

    pub fn get(&self, name: &str, examiner: &Examiner<'_>) -> Option<Report> {
        let mut kept: Kept = serde_json::from_slice(&fs::read(self.path(name)).ok()?).ok()?;
        let subject = examiner.subject;
        let holds = |(label, then): &(String, u64)| {
            let (label, with_callers) = label
                .strip_prefix('^')
                .map_or((&**label, false), |rest| (rest, true));
            let id = subject.graph.labelled(label);
            id.is_some_and(|id| state(examiner, id, with_callers) == *then)
        };
        if kept.tool != self.tool || !kept.inputs.iter().all(holds) {
            return None;
        }
        let place_of = |label: &str| subject.places.get(&subject.graph.labelled(label)?);
        kept.layout.follow(&mut kept.report, place_of)?;
        // An id depends on the text of its line, which can change while the code does not.
        let is_whole = |finding: &ucsan_findings::Finding| {
            finding.seed.is_file() && subject.library.still_has(&finding.place)
        };
        kept.report
            .findings
            .iter()
            .all(is_whole)
            .then_some(kept.report)
    }

    pub fn put(
        &self,
        name: &str,
        examiner: &Examiner<'_>,
        mut report: Report,
        inputs: &Inputs,
    ) -> Result<Report, Error> {
        let input = |&(id, with_callers): &(FunctionId, bool)| {
            let mark = if with_callers { "^" } else { "" };
            let label = format!("{mark}{}", examiner.subject.graph.label(id));
            (label, state(examiner, id, with_callers))
        };
        let kept = Kept {
            tool: self.tool,
            inputs: inputs.iter().map(input).collect(),
            layout: examiner.subject.layout.of_report(&mut report),
            report,
        };
        crate::write_json(&self.path(name), &kept)?;
        Ok(kept.report)
    }
}

fn state(examiner: &Examiner<'_>, id: FunctionId, with_callers: bool) -> u64 {
    let graph = &examiner.subject.graph;
    if with_callers {
        digest(&Vec::from_iter(
            graph.callers(id).iter().map(|&caller| graph.label(caller)),
        ))
    } else {
        let task = examiner.task(id);
        let helpers = ucsan_explorer::initialisers(&examiner.subject.program, &task);
        let helpers = Vec::from_iter(
            helpers
                .into_iter()
                .map(|id| graph.reach(&examiner.subject.program, id).digest),
        );
        digest(&(
            examiner.subject.digest(id),
            helpers,
            crate::examine::options(task),
        ))
    }
}
