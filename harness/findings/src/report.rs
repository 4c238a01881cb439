//! The result of exploring one entry or many. It holds all that rendering needs but whole sources.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ucsan_explorer::Verdict;

use crate::{Error, stored};

/// Entries and their findings. Its JSON form is what `--format json` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    schema: u32,
    pub entries: Vec<Entry>,
    /// Most confident first, then by place.
    pub findings: Vec<Finding>,
    /// How many findings [`Report::retain`] has left out.
    #[serde(default)]
    pub hidden: usize,
    /// The branches that any entry can reach, by file, in order.
    #[serde(default)]
    pub branches: BTreeMap<String, Vec<Branch>>,
}

/// How the search from one function went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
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
    pub gaps: Vec<String>,
}

/// Counts the sides of branches, two for each decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub branches: u64,
    pub covered: u64,
}

/// A two-way decision in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Branch {
    pub line: u32,
    pub column: u32,
    /// Tells apart the decisions at one position, such as the cases of a `switch`.
    pub index: u32,
    /// Whether a run took each side.
    pub taken: [bool; 2],
}

/// One root cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The same from every entry, and after edits to other lines.
    pub id: String,
    pub kind: String,
    pub code: u8,
    pub entry: String,
    /// The innermost frame of the user's code.
    #[serde(flatten)]
    pub place: Place,
    /// The lowest grade that any of `assumptions` allows.
    pub confidence: Confidence,
    pub seed: PathBuf,
    /// What happened: "out-of-bounds write of 4 bytes".
    #[serde(default)]
    pub message: String,
    /// To what: "at offset 16 of `slots`, which is 16 bytes".
    #[serde(default)]
    pub detail: String,
    /// Innermost first.
    #[serde(default)]
    pub stack: Vec<Place>,
    /// Where the object was allocated or declared.
    #[serde(default)]
    pub allocated: Option<Place>,
    /// Where it was freed or went out of scope.
    #[serde(default)]
    pub freed: Option<Place>,
    /// The values that matter. All other input is zero.
    #[serde(default)]
    pub input: Vec<Binding>,
    /// The input as objects and the pointers between them; of a large one, the first few.
    #[serde(default)]
    pub objects: Vec<Node>,
    /// The decisions without which the fault does not occur.
    #[serde(default)]
    pub causes: Vec<Cause>,
    #[serde(default)]
    pub assumptions: Vec<Assumption>,
    /// Whether the code itself shows the mistake, whatever its callers are meant to promise.
    #[serde(default)]
    pub evident: bool,
    /// What a stock sanitizer made of the reproducer; none if that was not tried.
    #[serde(default)]
    pub confirmation: Option<Confirmation>,
    /// The same root cause on other lines or from other entries.
    #[serde(default)]
    pub also: Vec<Sighting>,
}

/// A place in the source. Without debug information `line` is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    pub function: String,
    pub file: String,
    pub line: u32,
    /// In characters of `source`, from 1; 0 if unknown.
    #[serde(default)]
    pub column: u32,
    /// The text of the line, if the file could be read.
    #[serde(default)]
    pub source: String,
}

/// A part of the input in the program's own terms, such as `hdr->len` and `300`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Binding {
    pub name: String,
    pub value: String,
}

/// An object of the input, named by its type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Node {
    pub name: String,
    pub fields: Vec<NodeField>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NodeField {
    pub name: String,
    pub value: String,
    /// The index in [`Finding::objects`] of what it points to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<usize>,
}

/// A decision on the way to a fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cause {
    #[serde(flatten)]
    pub place: Place,
    /// What it required of the input, if that can be said briefly.
    pub condition: Option<String>,
}

/// Something that a finding needs and that no caller is known to provide.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Assumption {
    pub kind: AssumptionKind,
    /// Completes "it was assumed that".
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum AssumptionKind {
    InternalFunction,
    GuessedExtent,
    FieldValue,
    StubResult,
    InventedGlobal,
    SharedObject,
    PrivateField,
    UnsafeContract,
    RuledOutByCallers,
    /// A field has a value that the library, which sets it, may never give it.
    Invariant,
    /// A caller breaks an assertion, or passes null where none is expected.
    Precondition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

/// What became of a finding's reproducer under a stock sanitizer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Confirmation {
    pub confirmed: bool,
    /// What the sanitizer reported, or why none did.
    pub text: String,
}

/// One more way to a finding's root cause.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sighting {
    pub file: String,
    pub line: u32,
    pub entry: String,
    /// The id that it would have alone.
    pub id: String,
    pub seed: PathBuf,
}

impl Default for Report {
    fn default() -> Self {
        Self {
            schema: stored::SCHEMA,
            entries: Vec::new(),
            findings: Vec::new(),
            hidden: 0,
            branches: BTreeMap::new(),
        }
    }
}

impl Report {
    pub fn load(path: &Path) -> Result<Self, Error> {
        stored::load(path, "report")
    }

    pub fn save(&self, path: &Path) -> Result<(), Error> {
        stored::save(path, self, 4)
    }

    /// Leaves out the findings below `lowest`, and counts them in `hidden`.
    pub fn retain(&mut self, lowest: Confidence) {
        let before = self.findings.len();
        self.findings.retain(|finding| finding.confidence >= lowest);
        self.hidden += before - self.findings.len();
        self.sort();
    }

    pub(crate) fn sort(&mut self) {
        (self.findings).sort_by_cached_key(|finding| {
            let Place { file, line, .. } = finding.place.clone();
            let confidence = std::cmp::Reverse(finding.confidence);
            (confidence, file, line, finding.id.clone())
        });
    }
}

impl Entry {
    /// An entry that could not be explored, and why.
    pub fn unsupported(entry: impl Into<String>, reason: impl Into<String>) -> Self {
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
        }
    }
}

impl Finding {
    /// Records one more assumption, which may lower the grade.
    pub fn assume(&mut self, kind: AssumptionKind, text: impl Into<String>) {
        let text = text.into();
        let assumption = Assumption { kind, text };
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
        self.confidence = self.confidence.min(kind.allows());
    }

    /// Drops the assumptions of one kind, now known to hold, which may raise the grade.
    pub fn discharge(&mut self, kind: AssumptionKind) {
        self.assumptions.retain(|assumed| assumed.kind != kind);
        let grades = self.assumptions.iter().map(|assumed| assumed.kind.allows());
        self.confidence = grades.min().unwrap_or(Confidence::High);
    }

    /// Its id, and those of its other sightings.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.id).chain(self.also.iter().map(|other| &*other.id))
    }

    /// The lowest is the best one to show, whatever the order of merging.
    pub(crate) fn rank(&self) -> impl Ord + '_ {
        let confidence = std::cmp::Reverse(self.confidence);
        (confidence, self.stack.len(), self.place.line, &self.entry)
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.also.extend(other.also);
        self.also.push(Sighting {
            file: other.place.file,
            line: other.place.line,
            entry: other.entry,
            id: other.id,
            seed: other.seed,
        });
        (self.also).retain(|seen| (&seen.id, &seen.entry) != (&self.id, &self.entry));
        self.also.sort();
        self.also.dedup();
    }
}

impl AssumptionKind {
    /// The highest grade of a finding that needs this.
    pub fn allows(self) -> Confidence {
        match self {
            Self::InternalFunction | Self::GuessedExtent | Self::FieldValue => Confidence::Medium,
            _ => Confidence::Low,
        }
    }
}

impl fmt::Display for Confidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}

impl FromStr for Confidence {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let grades = [Self::Low, Self::Medium, Self::High];
        let found = grades.into_iter().find(|grade| grade.to_string() == text);
        found.ok_or_else(|| "the grades are high, medium and low".into())
    }
}

impl Place {
    /// Whether it is in a header or library of the system, and so not the user's.
    pub fn is_system(&self) -> bool {
        crate::source::is_system(&self.file)
    }
}

impl fmt::Display for Place {
    /// `file:line`, or the file alone.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.file),
            line => write!(f, "{}:{line}", self.file),
        }
    }
}
