//! The result of exploring one entry or many. It holds all that rendering needs but whole sources.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize};

use crate::finding::{Confidence, Finding};
use crate::place::{Place, Remark};
use crate::search::SearchRecord;
use crate::stored;

/// Entries and their findings. Its JSON form is what `--format json` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    pub entries: Vec<Entry>,
    /// Most confident first, then by place.
    #[serde(deserialize_with = "upgraded")]
    pub findings: Vec<Finding>,
    /// How many findings [`Report::retain`] has left out.
    #[serde(default)]
    pub hidden: usize,
    /// The branches that any entry can reach, by file, in order.
    #[serde(default)]
    pub branches: BTreeMap<String, Vec<Branch>>,
    /// The searches over programs of public calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub libraries: Vec<LibrarySearch>,
    /// The public functions that could not be called, in order of name.
    #[serde(default)]
    pub skipped: Vec<Skipped>,
    /// What should have been searched or confirmed and was not. [`Report::failures`] adds those that
    /// entries and findings show.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub incomplete: Vec<Skipped>,
    /// In Rust, the `unsafe` blocks and bodies of `unsafe fn`, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unsafe_blocks: Vec<UnsafeBlock>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UnsafeBlock {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// Whether a run entered it.
    pub reached: bool,
}

/// How the search through one library's public API went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LibrarySearch {
    /// As a caller includes them.
    pub headers: Vec<PathBuf>,
    /// How many public functions programs can call.
    pub functions: usize,
    pub runs: u64,
    pub seconds: f64,
    /// Of the branches that those functions can reach.
    pub coverage: Coverage,
    pub search: SearchRecord,
    /// The functions that they could reach, and of which no program took a branch.
    #[serde(default)]
    pub unreached: Vec<Place>,
    /// What the programs took each public function to ask of its callers, by its name.
    #[serde(default)]
    pub contracts: BTreeMap<String, Vec<Clause>>,
}

/// One part of a function's contract.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clause {
    /// As a line of `ucsan.toml`. It is a comment if it says what is not known.
    pub text: String,
    /// How it is known.
    pub source: String,
}

/// Something that is left out, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

/// How the search from one function went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub entry: String,
    pub verdict: Verdict,
    pub runs: u64,
    pub paths: u64,
    pub exits: BTreeMap<u8, u64>,
    pub coverage: Coverage,
    #[serde(default)]
    pub file: String,
    #[serde(default)]
    pub line: u32,
    #[serde(default)]
    pub seconds: f64,
    /// The limits that were hit and the precision that was lost.
    #[serde(default)]
    pub gaps: Vec<Remark>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<SearchRecord>,
}

/// Counts the sides of branches, two for each decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub branches: u64,
    pub covered: u64,
}

/// A two-way decision in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Branch {
    pub line: u32,
    pub column: u32,
    /// Tells apart the decisions at one position, such as the cases of a `switch`.
    pub index: u32,
    /// Whether a run took each side.
    pub taken: [bool; 2],
    /// Whether a program of public calls did, with no invented state.
    #[serde(default, skip_serializing_if = "is_neither")]
    pub by_calls: [bool; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Bugs,
    Complete,
    Bounded,
    Unsupported,
}

fn is_neither(sides: &[bool; 2]) -> bool {
    *sides == [false; 2]
}

/// Release 0.1.0 stored no `out_of_scope`, and said the same only in the message.
fn upgraded<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Finding>, D::Error> {
    let mut findings = Vec::<Finding>::deserialize(from)?;
    for finding in &mut findings {
        finding.out_of_scope |= finding.message.starts_with("use after scope");
    }
    Ok(findings)
}

impl Default for Report {
    fn default() -> Self {
        Self {
            schema: stored::SCHEMA,
            entries: Vec::new(),
            findings: Vec::new(),
            hidden: 0,
            branches: BTreeMap::new(),
            libraries: Vec::new(),
            skipped: Vec::new(),
            unsafe_blocks: Vec::new(),
            incomplete: Vec::new(),
        }
    }
}

impl Report {
    /// All entries and findings. Of the findings with one root cause the most confident stays,
    /// and lists the others under [`Finding::also`].
    pub fn merged(reports: impl IntoIterator<Item = Self>) -> Self {
        let (mut all, mut groups) = (Self::default(), Groups::default());
        let mut branches = BTreeMap::<String, BTreeMap<_, Branch>>::new();
        for report in reports {
            all.entries.extend(report.entries);
            all.hidden += report.hidden;
            all.libraries.extend(report.libraries);
            all.skipped.extend(report.skipped);
            all.unsafe_blocks.extend(report.unsafe_blocks);
            all.incomplete.extend(report.incomplete);
            for finding in report.findings {
                groups.add(finding);
            }
            for (file, more) in report.branches {
                let known = branches.entry(file).or_default();
                for branch in more {
                    let position = (branch.line, branch.column, branch.index);
                    let kept = known.entry(position).or_insert(branch);
                    kept.taken = [0, 1].map(|side| kept.taken[side] || branch.taken[side]);
                    kept.by_calls = [0, 1].map(|side| kept.by_calls[side] || branch.by_calls[side]);
                }
            }
        }
        let in_order = |(file, known): (_, BTreeMap<_, _>)| (file, known.into_values().collect());
        all.branches = branches.into_iter().map(in_order).collect();
        all.findings = groups.members.into_iter().filter_map(leader).collect();
        all.findings.sort_by_cached_key(Finding::order);
        all.skipped.sort();
        all.skipped.dedup();
        all.unsafe_blocks.sort();
        all.unsafe_blocks.dedup_by(|next, kept| {
            let is_same =
                (&next.file, next.line, next.column) == (&kept.file, kept.line, kept.column);
            kept.reached |= is_same && next.reached;
            is_same
        });
        all
    }

    /// All that makes the result incomplete: code that did not build, entries that could not be
    /// explored, and sanitizers that could not run. A search that ran out of time is not among them,
    /// unless it is a library's and never began.
    pub fn failures(&self) -> Vec<Skipped> {
        let mut failures = self.incomplete.clone();
        for entry in &self.entries {
            if entry.verdict == Verdict::Unsupported {
                let reasons: Vec<_> = entry.gaps.iter().map(Remark::to_string).collect();
                failures.push(Skipped::new(&entry.entry, reasons.join("; ")));
            }
        }
        if self.libraries.iter().any(LibrarySearch::never_began) {
            let reason = "the search ended before its first program ran; give it more `--time`";
            failures.push(Skipped::new("the public API", reason));
        }
        for finding in &self.findings {
            if let Some(confirmation) = finding.confirmation.as_ref().filter(|own| own.failed) {
                let name = format!("finding {}", finding.id);
                failures.push(Skipped::new(name, &confirmation.text));
            }
        }
        failures.sort();
        failures.dedup();
        failures
    }

    /// Every sentence that may name a place.
    pub fn remarks_mut(&mut self) -> impl Iterator<Item = &mut Remark> {
        let gaps = self.entries.iter_mut().flat_map(|entry| &mut entry.gaps);
        let assumptions = (self.findings.iter_mut()).flat_map(|finding| &mut finding.assumptions);
        gaps.chain(assumptions.map(|assumption| &mut assumption.text))
    }

    /// Leaves out the findings below `lowest`, and counts them in `hidden`.
    pub fn retain(&mut self, lowest: Confidence) {
        let before = self.findings.len();
        self.findings.retain(|finding| finding.confidence >= lowest);
        self.hidden += before - self.findings.len();
        self.findings.sort_by_cached_key(Finding::order);
    }
}

impl LibrarySearch {
    /// Whether it had functions to call and called none, so that its lack of findings says nothing.
    pub fn never_began(&self) -> bool {
        self.functions > 0 && self.runs == 0
    }
}

impl Skipped {
    pub fn new(name: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            reason: reason.into(),
        }
    }
}

impl Entry {
    /// An entry that could not be explored, and why.
    pub fn unsupported(entry: impl Into<String>, reason: impl Into<Remark>) -> Self {
        Self {
            entry: entry.into(),
            verdict: Verdict::Unsupported,
            runs: 0,
            paths: 0,
            exits: BTreeMap::new(),
            coverage: Coverage::default(),
            file: String::new(),
            line: 0,
            seconds: 0.0,
            gaps: vec![reason.into()],
            search: None,
        }
    }
}

/// Findings that share an id, directly or through others.
#[derive(Default)]
struct Groups {
    members: Vec<Vec<Finding>>,
    by_id: HashMap<String, usize>,
}

impl Groups {
    fn add(&mut self, finding: Finding) {
        let known = finding.ids().filter_map(|id| self.by_id.get(id).copied());
        let mut touched: Vec<usize> = known.collect();
        touched.sort_by_key(|&group| (self.members[group].len(), group));
        touched.dedup();
        let home = touched.pop().unwrap_or_else(|| {
            self.members.push(Vec::new());
            self.members.len() - 1
        });
        let mut moved = vec![finding];
        for group in touched {
            moved.append(&mut self.members[group]);
        }
        let ids = moved.iter().flat_map(Finding::ids);
        self.by_id.extend(ids.map(|id| (id.to_owned(), home)));
        self.members[home].append(&mut moved);
    }
}

fn leader(mut members: Vec<Finding>) -> Option<Finding> {
    members.sort_by(|a, b| (a.rank(), &a.id).cmp(&(b.rank(), &b.id)));
    members.into_iter().reduce(|mut leader, other| {
        leader.absorb(other);
        leader
    })
}
