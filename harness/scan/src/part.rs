//! The share of a scan that one machine does, and putting the shares together.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ucsan_findings::Report;

use crate::Error;

const FILE_NAME: &str = "scan.json";
const SCHEMA: u32 = 1;

/// The `index`-th of `count` shares, from 1. An entry's share depends on its name alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Partition {
    pub(crate) index: u32,
    count: u32,
}

impl Partition {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    pub(crate) fn holds(self, name: &str) -> bool {
        let hash = xxhash_rust::xxh3::xxh3_64(name.as_bytes());
        hash % u64::from(self.count) + 1 == u64::from(self.index)
    }
}

impl FromStr for Partition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .strip_prefix("hash:")
            .and_then(|rest| rest.split_once('/'));
        numbers
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()))
            .filter(|(index, count)| (1..=*count).contains(index))
            .map(|(index, count)| Self { index, count })
            .ok_or("give hash:M/N with M from 1 to N, as in hash:2/4")
    }
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "hash:{}/{}", self.index, self.count)
    }
}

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
    pub(crate) fn new(partition: Partition, (code, options): (u64, u64), out: &Path) -> Self {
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
        crate::write_json(&self.out.join(FILE_NAME), self)
    }

    fn load(folder: &Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Header {
            schema: u32,
        }

        let path = folder.join(FILE_NAME);
        let refuse = |why: String| Error::Input(format!("{} {why}", path.display()));
        let damaged = |cause| refuse(format!("is damaged: {cause}; scan that partition again"));
        if !path.exists() {
            return Err(refuse(
                "is missing; give the --out folder of each partition".into(),
            ));
        }
        // A large scan's file is beyond the limit of text files, and no editor has saved that one.
        let text = ucsan_model::files::read(&path).or_else(|cause| {
            fs::read_to_string(&path).map_err(|_| Error::Input(cause.to_string()))
        })?;
        let Header { schema } = serde_json::from_str(&text).map_err(damaged)?;
        if schema != SCHEMA {
            return Err(refuse(format!(
                "has schema {schema}, and this release reads {SCHEMA}; update cargo-ucsan"
            )));
        }
        serde_json::from_str(&text).map_err(damaged)
    }

    /// The parts in `folders` as one whole scan in `out`, to which their seeds are copied.
    pub fn merge(folders: &[PathBuf], out: &Path) -> Result<Self, Error> {
        let load = |folder| Self::load(folder).map(|part| (part, folder));
        let parts = folders.iter().map(PathBuf::as_path).map(load);
        let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
        parts.sort_by_key(|(part, _)| part.partition.index);
        let first = check(&parts).map_err(Error::Input)?;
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
            for seed in others.chain([&mut finding.seed]) {
                let below = seed.strip_prefix(&self.out).ok();
                let Some(below) =
                    below.filter(|path| path.iter().all(|part| part != "..") && path.is_relative())
                else {
                    continue;
                };
                // A finding is worth having without its seed.
                if let Ok(bytes) = fs::read(folder.join(below)) {
                    crate::write(&out.join(below), Ok(bytes))?;
                }
                *seed = out.join(below);
            }
        }
        Ok(())
    }
}

/// The first part, if they are all the parts of one scan. They are in order.
fn check<'a>(parts: &'a [(Part, &Path)]) -> Result<&'a Part, String> {
    let (first, reference) = parts
        .first()
        .ok_or("give the --out folder of each partition")?;
    for (at, (part, folder)) in parts.iter().enumerate() {
        let (name, other) = (folder.display(), reference.display());
        let partition = part.partition;
        let earlier = parts[..at]
            .last()
            .filter(|(earlier, _)| earlier.partition == partition);
        if partition.count != first.partition.count
            || !(1..=partition.count).contains(&partition.index)
        {
            return Err(format!(
                "{name} is {partition} and {other} is {}; give parts of one scan",
                first.partition
            ));
        } else if let Some((_, twin)) = earlier {
            return Err(format!(
                "{} and {name} are both {partition}; give each part once",
                twin.display()
            ));
        } else if part.code != first.code {
            return Err(format!(
                "{name} and {other} are scans of different code or entries; scan each part from the same sources, with the same --filter"
            ));
        } else if part.options != first.options {
            return Err(format!(
                "{name} and {other} were scanned with different options, contracts or releases; scan each part with the same"
            ));
        } else if !part.finished {
            return Err(format!(
                "{name} was interrupted; scan {partition} again, which resumes it"
            ));
        }
    }
    let count = first.partition.count;
    let is_missing = |index: &u32| parts.iter().all(|(part, _)| part.partition.index != *index);
    let missing = (1..=count).filter(is_missing).take(8);
    let missing: Vec<_> = missing
        .map(|index| Partition { index, count }.to_string())
        .collect();
    match &missing[..] {
        [] => Ok(first),
        _ => Err(format!(
            "only {} of {count} parts are given; add the missing {}",
            parts.len(),
            missing.join(", ")
        )),
    }
}

/// One report, which does not depend on the order of these.
pub(crate) fn join(reports: impl IntoIterator<Item = Report>) -> Report {
    let mut report = Report::merged(reports);
    report.entries.sort_by(|a, b| a.entry.cmp(&b.entry));
    report
}
