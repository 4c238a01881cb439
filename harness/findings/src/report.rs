//! A report and its parts. The fields are those of the JSON output, which `docs/reference.md` describes.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use ucsan_model::{self as model, Confidence, Coverage, Verdict, stored};
use ucsan_report::{Format, Style};
use ucsan_triage::Grading;

use crate::error::{Error, of_seed};
use crate::mirror::{Carried, Mirror, mirror};

mirror! {
    /// Entries and their findings, the most confident first.
    Report = Report {
        schema: u32, pub entries: Vec<Entry>, pub findings: Vec<Finding>, pub hidden: usize,
        pub branches: BTreeMap<String, Vec<Branch>>,
        libraries: Carried<Vec<model::LibrarySearch>>, skipped: Carried<Vec<model::Skipped>>,
        unsafe_blocks: Carried<Vec<model::UnsafeBlock>>,
        incomplete: Carried<Vec<model::Skipped>>,
    }
    /// How the search from one function went.
    Entry = Entry {
        pub entry: String, pub verdict: Verdict, pub runs: u64, pub paths: u64,
        pub exits: BTreeMap<u8, u64>, pub coverage: Coverage, pub file: String, pub line: u32,
        pub seconds: f64, pub gaps: Vec<String>, search: Carried<Option<model::SearchRecord>>,
    }
    /// A two-way decision in the source, and whether a run took each side.
    #[derive(Copy, Eq, PartialOrd, Ord)]
    Branch = Branch {
        pub line: u32, pub column: u32, pub index: u32, pub taken: [bool; 2],
        by_calls: Carried<[bool; 2]>,
    }
    /// One root cause.
    #[derive(Eq)]
    Finding = Finding {
        pub id: String, pub kind: String, pub code: u8, pub entry: String, pub place: Place,
        pub confidence: Confidence, pub seed: PathBuf, pub message: String, pub detail: String,
        pub stack: Vec<Place>, pub allocated: Option<Place>, pub freed: Option<Place>,
        pub input: Vec<Binding>, pub objects: Vec<Node>, pub causes: Vec<Cause>,
        pub assumptions: Vec<Assumption>, pub evident: bool,
        pub confirmation: Option<Confirmation>, pub also: Vec<Sighting>,
        out_of_scope: Carried<bool>, found_after: Carried<Option<f64>>,
        calls: Carried<Vec<String>>, reproducer: Carried<Option<PathBuf>>,
        suspect: Carried<Option<model::Place>>, suspect_builds: Carried<Option<String>>,
        provoked: Carried<bool>, earlier: Carried<Vec<model::Place>>,
    }
    /// A place in the source. Without debug information `line` is 0.
    #[derive(Default, Eq)]
    Place = Place {
        pub function: String, pub file: String, pub line: u32, pub column: u32, pub source: String,
    }
    /// A part of the input in the program's own terms, such as `hdr->len` and `300`.
    #[derive(Eq)]
    Binding = Binding { pub name: String, pub value: String }
    /// An object of the input, named by its type.
    #[derive(Eq)]
    Node = Object { pub name: String, pub fields: Vec<NodeField> }
    /// `target` is the index in [`Finding::objects`] of what it points to.
    #[derive(Eq)]
    NodeField = ObjectField { pub name: String, pub value: String, pub target: Option<usize> }
    /// A decision on the way to a fault.
    #[derive(Eq)]
    Cause = Cause { pub place: Place, pub condition: Option<String> }
    /// Something that a finding needs and that no caller is known to provide.
    #[derive(Eq)]
    Assumption = Assumption { pub kind: AssumptionKind, pub text: String }
    /// What became of a finding's reproducer under a stock sanitizer.
    #[derive(Eq)]
    Confirmation = Confirmation { pub confirmed: bool, pub text: String, failed: Carried<bool> }
    /// One more way to a finding's root cause.
    #[derive(Eq, PartialOrd, Ord)]
    Sighting = Sighting {
        pub file: String, pub line: u32, pub entry: String, pub id: String, pub seed: PathBuf,
    }
}

macro_rules! assumption_kinds {
    ($($kind:ident),*) => {
        /// What an [`Assumption`] is about. `docs/findings.md` explains each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "kebab-case")]
        #[non_exhaustive]
        pub enum AssumptionKind { $($kind),* }

        impl Mirror<model::AssumptionKind> for AssumptionKind {
            fn of(inner: &model::AssumptionKind) -> Self {
                match inner { $(model::AssumptionKind::$kind => Self::$kind),* }
            }
            fn inner(&self) -> model::AssumptionKind {
                match self { $(Self::$kind => model::AssumptionKind::$kind),* }
            }
        }
    };
}
assumption_kinds! {
    InternalFunction, GuessedExtent, FieldValue, StubResult, InventedGlobal, SharedObject,
    PrivateField, UnsafeContract, RuledOutByCallers, Invariant, Precondition, GuessedContract,
    Unreproduced
}

impl Default for Report {
    fn default() -> Self {
        Self::of(&model::Report::default())
    }
}

impl Report {
    pub fn load(path: &Path) -> Result<Self, Error> {
        stored::load(path, "report", stored::SCHEMA).map_err(of_seed)
    }

    pub fn save(&self, path: &Path) -> Result<(), Error> {
        stored::save(path, self).map_err(of_seed)
    }

    /// Leaves out the findings below `lowest`, and counts them in `hidden`.
    pub fn retain(&mut self, lowest: Confidence) {
        self.update(|report| report.retain(lowest));
    }

    /// Adds the entries and findings of `other`, as [`Report::merged`] does.
    pub fn merge(&mut self, other: Self) {
        *self = Self::merged([std::mem::take(self), other]);
    }

    /// All entries and findings. Of the findings with one root cause the most confident stays,
    /// and lists the others under [`Finding::also`].
    pub fn merged(reports: impl IntoIterator<Item = Self>) -> Self {
        let reports = reports.into_iter().map(|report| report.inner());
        Self::of(&model::Report::merged(reports))
    }

    /// The whole document. HTML also reads the source files, to show coverage on them.
    pub fn render(&self, format: Format, style: Style) -> String {
        ucsan_report::render(&self.inner(), format, style)
    }
}

impl Entry {
    /// An entry that could not be explored, and why.
    pub fn unsupported(entry: impl Into<String>, reason: impl Into<String>) -> Self {
        Self::of(&model::Entry::unsupported(entry, reason.into()))
    }
}

impl Finding {
    /// Records one more assumption, which may lower the grade.
    pub fn assume(&mut self, kind: AssumptionKind, text: impl Into<String>) {
        self.update(|finding| finding.assume(kind.inner(), text.into()));
    }

    /// Drops the assumptions of one kind, now known to hold, which may raise the grade.
    pub fn discharge(&mut self, kind: AssumptionKind) {
        self.update(|finding| finding.discharge(kind.inner()));
    }

    /// Its id, and those of its other sightings.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.id).chain(self.also.iter().map(|other| &*other.id))
    }

    /// As it stands in a text report.
    pub fn render(&self, style: Style) -> String {
        ucsan_report::render_finding(&self.inner(), style)
    }

    /// The shell command that runs the finding's seed.
    pub fn replay_command(&self) -> String {
        ucsan_report::replay_command(&self.inner())
    }
}

impl AssumptionKind {
    /// The highest grade of a finding that needs this.
    pub fn allows(self) -> Confidence {
        ucsan_triage::allows(self.inner())
    }
}

impl Place {
    /// Whether it is in a header or library of the system, and so not the user's.
    pub fn is_system(&self) -> bool {
        model::is_system_file(&self.file)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner().fmt(f)
    }
}
