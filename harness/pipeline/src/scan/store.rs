//! Keeps each entry's result as soon as it is known, for a resumed or repeated scan.
//!
//! A function is explored again only if one of these changed: the code or initial data that it can reach, its
//! contracts, the flags, or the tool; in Rust, also the callers that were asked about its faults. Its results
//! follow code that has only moved. Programs are searched again, from their corpus, after any change to the
//! library.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ucsan_model::{Finding, FunctionId, Phrase, Report, stored};

use super::examiner::{Examiner, options_digest};
use super::graph::digest;
use super::layout::Layout;
use crate::error::Error;

/// Something that a result depends on. On disk a function goes by its label.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Dependency<F = FunctionId> {
    /// All that a search from the function can reach, and its task.
    Code(F),
    /// Which functions call it.
    Callers(F),
}

#[derive(Serialize, Deserialize)]
struct Kept {
    /// Of the running executable, so a file of another format is never believed.
    tool: u64,
    /// Each with the digest that it had.
    dependencies: Vec<(Dependency<String>, u64)>,
    layout: Layout,
    report: Report,
    /// The report's remarks in order, with the places that serialising turns into text.
    remarks: Vec<Vec<Phrase>>,
}

/// One file for each entry, so the folder does not grow from scan to scan. Damage is only a miss.
pub(crate) struct Store {
    folder: PathBuf,
    tool: u64,
}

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
        let kept: Kept = serde_json::from_slice(&fs::read(self.path(name)).ok()?).ok()?;
        let index = examiner.index;
        for (dependency, then) in &kept.dependencies {
            let dependency = match dependency {
                Dependency::Code(label) => Dependency::Code(index.graph.labelled(label)?),
                Dependency::Callers(label) => Dependency::Callers(index.graph.labelled(label)?),
            };
            if kept.tool != self.tool || state(examiner, &dependency) != *then {
                return None;
            }
        }
        let mut report = kept.report;
        for (remark, phrases) in report.remarks_mut().zip(kept.remarks) {
            remark.0 = phrases;
        }
        let place_of = |label: &str| index.places.get(&index.graph.labelled(label)?);
        kept.layout.follow(&mut report, place_of)?;
        // An id depends on the text of its line, which can change while the code does not.
        let files = &index.subject.codebase.files;
        let is_whole =
            |finding: &Finding| finding.seed.is_file() && files.still_has(&finding.place);
        report.findings.iter().all(is_whole).then_some(report)
    }

    pub fn put(
        &self,
        name: &str,
        examiner: &Examiner<'_>,
        mut report: Report,
        dependencies: &BTreeSet<Dependency>,
    ) -> Result<Report, Error> {
        let label = |id| examiner.index.graph.label(id).to_owned();
        let stored = |dependency: &Dependency| {
            let labelled = match *dependency {
                Dependency::Code(id) => Dependency::Code(label(id)),
                Dependency::Callers(id) => Dependency::Callers(label(id)),
            };
            (labelled, state(examiner, dependency))
        };
        let kept = Kept {
            tool: self.tool,
            dependencies: dependencies.iter().map(stored).collect(),
            layout: examiner.index.layout.of_report(&mut report),
            remarks: report
                .remarks_mut()
                .map(|remark| remark.0.clone())
                .collect(),
            report,
        };
        stored::write(
            &self.path(name),
            serde_json::to_vec(&kept).map_err(Into::into),
        )?;
        Ok(kept.report)
    }

    fn library_path(&self, number: usize) -> PathBuf {
        self.folder.join(format!("library-{number}.json"))
    }

    /// The report of a scan's library with this number, if it was stored under the same `key`.
    pub fn get_library(&self, number: usize, key: u64) -> Option<Report> {
        let bytes = fs::read(self.library_path(number)).ok()?;
        let (then, report): ([u64; 2], Report) = serde_json::from_slice(&bytes).ok()?;
        let is_whole = report.findings.iter().all(|finding| finding.seed.is_file());
        (then == [self.tool, key] && is_whole).then_some(report)
    }

    pub fn put_library(&self, number: usize, key: u64, report: &Report) -> Result<(), Error> {
        let bytes = serde_json::to_vec(&([self.tool, key], report)).map_err(Into::into);
        Ok(stored::write(&self.library_path(number), bytes)?)
    }
}

/// A digest that changes when the dependency does.
fn state(examiner: &Examiner<'_>, dependency: &Dependency) -> u64 {
    let index = examiner.index;
    match *dependency {
        Dependency::Callers(id) => {
            let callers = index.graph.callers(id).iter();
            digest(&Vec::from_iter(
                callers.map(|&caller| index.graph.label(caller)),
            ))
        }
        Dependency::Code(id) => digest(&(index.digest(id), options_digest(examiner.task(id)))),
    }
}
