//! The stored result of one partition of a scan, and putting those together.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ucsan_model::{Report, Verdict, files, stored};
use ucsan_triage::Grading;

use super::merge_error::MergeError;
use super::partition::Partition;
use crate::corpus;
use crate::error::Error;

const FILE_NAME: &str = "scan.json";
const SCHEMA: u32 = 1;

/// What a scan leaves in its output folder.
#[derive(Debug, Serialize, Deserialize)]
pub struct Part {
    schema: u32,
    partition: Partition,
    /// Digests of what all parts of one scan agree on: the entries with their code, and the options.
    code: String,
    options: String,
    /// The output folder, which the paths of seeds start with.
    out: PathBuf,
    /// False if it was interrupted.
    pub finished: bool,
    /// With the findings of every grade, accepted or not.
    pub report: Report,
}

impl Part {
    pub(crate) fn new(partition: Partition, code: u64, options: u64, out: &Path) -> Self {
        Self {
            schema: SCHEMA,
            partition,
            code: format!("{code:016x}"),
            options: format!("{options:016x}"),
            out: out.to_owned(),
            finished: false,
            report: Report::default(),
        }
    }

    pub(crate) fn save(&self) -> Result<(), Error> {
        let bytes = serde_json::to_vec(self).map_err(Into::into);
        Ok(stored::write(&self.out.join(FILE_NAME), bytes)?)
    }

    fn load(folder: &Path) -> Result<Self, MergeError> {
        #[derive(Deserialize)]
        struct Header {
            schema: u32,
        }

        let path = folder.join(FILE_NAME);
        if !path.exists() {
            return Err(MergeError::NoFile(path));
        }
        let text = match files::read(&path) {
            // Only we write a file this large, so it is UTF-8.
            Err(error @ files::Error::TooLarge { .. }) => fs::read_to_string(&path).or(Err(error)),
            text => text,
        }?;
        let damaged = |source| MergeError::Damaged {
            path: path.clone(),
            source,
        };
        let Header { schema: found } = serde_json::from_str(&text).map_err(damaged)?;
        if found != SCHEMA {
            return Err(MergeError::Schema {
                path,
                found,
                known: SCHEMA,
            });
        }
        serde_json::from_str(&text).map_err(damaged)
    }

    /// The parts in `folders` as one whole scan in `out`, to which their seeds and corpora are copied.
    pub fn merge(folders: &[PathBuf], out: &Path) -> Result<Self, Error> {
        let load = |folder| Self::load(folder).map(|part| (part, folder));
        let parts = folders.iter().map(PathBuf::as_path).map(load);
        let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
        parts.sort_by_key(|(part, _)| part.partition.index);
        let first = check(&parts)?;
        let mut whole = Self {
            partition: Partition::WHOLE,
            code: first.code.clone(),
            options: first.options.clone(),
            out: out.to_owned(),
            report: Report::default(),
            ..*first
        };
        for (part, folder) in &mut parts {
            part.move_seeds(folder, out)?;
            corpus::unite(folder, out)?;
        }
        let is_a_part =
            |(_, folder): &(Self, &Path)| folder.canonicalize().ok() == out.canonicalize().ok();
        let replaces_a_part = parts.iter().any(is_a_part);
        whole.report = join(parts.into_iter().map(|(part, _)| part.report));
        if !replaces_a_part {
            whole.save()?;
        }
        Ok(whole)
    }

    /// `folder` is where the part is now, which need not be where it was written.
    fn move_seeds(&mut self, folder: &Path, out: &Path) -> Result<(), Error> {
        for finding in &mut self.report.findings {
            let others = finding.also.iter_mut().map(|sighting| &mut sighting.seed);
            for seed in others
                .chain([&mut finding.seed])
                .chain(&mut finding.reproducer)
            {
                let below = seed.strip_prefix(&self.out).ok();
                let Some(below) =
                    below.filter(|path| path.iter().all(|part| part != "..") && path.is_relative())
                else {
                    continue;
                };
                // A finding is worth having without its seed.
                if let Ok(bytes) = fs::read(folder.join(below)) {
                    stored::write(&out.join(below), Ok(bytes))?;
                }
                *seed = out.join(below);
            }
        }
        Ok(())
    }
}

/// The first part, if they are all the parts of one scan. They are in order.
fn check<'a>(parts: &'a [(Part, &Path)]) -> Result<&'a Part, MergeError> {
    let (first, other) = parts.first().ok_or(MergeError::NoParts)?;
    let count = first.partition.count;
    for (at, (part, folder)) in parts.iter().enumerate() {
        let folder = folder.to_path_buf();
        let other = other.to_path_buf();
        let partition = part.partition;
        if partition.count != count || !(1..=count).contains(&partition.index) {
            return Err(MergeError::OtherCount(
                folder,
                partition,
                other,
                first.partition,
            ));
        } else if let Some((earlier, twin)) = parts[..at].last()
            && earlier.partition == partition
        {
            return Err(MergeError::Twice(twin.to_path_buf(), folder, partition));
        } else if part.code != first.code {
            return Err(MergeError::OtherCode(folder, other));
        } else if part.options != first.options {
            return Err(MergeError::OtherOptions(folder, other));
        } else if !part.finished {
            return Err(MergeError::Interrupted(folder, partition));
        }
    }
    let all = (1..=count).map(|index| Partition { index, count });
    let missing = all.filter(|&one| parts.iter().all(|(part, _)| part.partition != one));
    let missing: Vec<_> = missing.take(8).collect();
    if missing.is_empty() {
        return Ok(first);
    }
    Err(MergeError::Incomplete {
        given: parts.len(),
        count,
        missing,
    })
}

/// One report, which does not depend on the order of these.
pub(crate) fn join(reports: impl IntoIterator<Item = Report>) -> Report {
    let mut report = Report::merged(reports);
    super::crates::join_by_cause(&mut report.findings);
    report.entries.sort_by(|a, b| a.entry.cmp(&b.entry));
    // A search from a function alone may have missed what a sequence of calls has found in it.
    for finding in report
        .findings
        .iter()
        .filter(|finding| finding.is_credible())
    {
        if let Ok(at) = report
            .entries
            .binary_search_by(|own| own.entry.cmp(&finding.entry))
        {
            report.entries[at].verdict = Verdict::Bugs;
        }
    }
    report
}
