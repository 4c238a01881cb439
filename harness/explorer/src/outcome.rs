//! What a search reports.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ucsan_model::{GlobalId, Input, SearchRecord, SiteId, Verdict};

use crate::corpus::CorpusError;
use crate::error::Error;
use crate::gap::Gap;

pub enum Event<'a> {
    /// This comes about ten times a second.
    Progress(Progress),
    /// The first run with this non-zero code at this place, as soon as it is known.
    Witness(&'a Witness),
    Corpus(&'a CorpusError),
    /// The fast tier cannot run the entry, so the solver goes on alone.
    NoFastTier(&'a Error),
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub runs: u64,
    pub paths: u64,
    pub covered: u64,
    pub branches: u64,
    pub bugs: u64,
    pub elapsed: Duration,
    /// What remains of the budget.
    pub left: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub verdict: Verdict,
    pub runs: u64,
    /// Distinct sequences of input-dependent branch decisions that ran to an end.
    pub paths: u64,
    /// How many runs ended with each code.
    pub exits: BTreeMap<u8, u64>,
    pub coverage: Coverage,
    pub search: SearchRecord,
    /// One for each non-zero code at each place that ended a run, in order of place.
    pub witnesses: Vec<Witness>,
    /// Why the search is not complete, each gap once; empty if it is.
    pub gaps: Vec<Gap>,
    pub timing: Timing,
}

/// The branch sites that the entry can reach in scope, outside models. Each has two sides.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// For each site, whether a run took its false side and its true side.
    pub sites: BTreeMap<SiteId, [bool; 2]>,
    /// In Rust, the sites at which runs have entered unsafe blocks.
    #[serde(default)]
    pub unsafe_sites: BTreeSet<SiteId>,
}

/// Where the time went, summed over workers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timing {
    pub elapsed: Duration,
    pub fuzzing: Duration,
    /// In the runs of the concolic engine.
    pub executing: Duration,
    pub forks: u64,
    /// The name of each solver tier, the queries that it answered, and its time.
    pub tiers: Vec<(String, u64, Duration)>,
}

/// One run, with all that a report needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Witness {
    /// See `ucsan_runtime::abi::Code`. After `exit(n)` it is n.
    pub code: u8,
    pub ending: Ending,
    /// The site that ended the run, then the calls that led there, innermost first. Sites inside
    /// models are left out, so a fault in one starts at its call.
    pub stack: Vec<SiteId>,
    /// The library function, such as `memcpy`, in which it ended.
    pub inside: Option<String>,
    pub fault: Option<Fault>,
    pub input: Input,
    /// What the path required of the input, in order. For a bug that depends on input, the last
    /// one is the broken check.
    pub conditions: Vec<Condition>,
    /// Root `i` is true when `conditions[i]` holds as it did in this run.
    pub formula: ucsan_solver::Formula,
    /// Calls to out-of-scope functions, in order of first use.
    pub stubs: Vec<SiteId>,
    /// Calls whose models draw input that the real function might never deliver.
    pub guesses: Vec<SiteId>,
    /// When a search first saw this code at this place.
    #[serde(default)]
    pub found_after: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Returned,
    /// The program called `exit`. Whatever the code, that is no finding.
    Exited,
    Limit,
    Bug,
}

/// The details of a memory error.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub access: Access,
    pub address: u64,
    /// The bytes accessed.
    pub length: u64,
    /// What the pointer was derived from, if that is known.
    pub region: Option<Region>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    Read,
    Write,
    Free,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Region {
    pub storage: Storage,
    /// Where the access begins, from the start of the object.
    pub offset: i64,
    pub size: u64,
    /// The offset and size of the array field that the pointer was confined to.
    pub field: Option<(i64, u64)>,
    /// The stack at the allocation, innermost first; for a local, it starts with its variable site.
    pub allocated: Vec<SiteId>,
    /// The stack at the free, or where the local's scope ended.
    pub freed: Vec<SiteId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Storage {
    Heap,
    Stack,
    Global(GlobalId),
    /// An index in [`Input::objects`].
    Input(usize),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Condition {
    pub site: SiteId,
    /// Which way a branch went. None for what the engine required: a check, or a concretisation.
    pub taken: Option<bool>,
}
