//! What to explore, and how.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ucsan_model::{FunctionId, SiteId};
pub use ucsan_solver::Mode as Solving;

const UCSAN_LIMITS: Limits = Limits::Loops(10);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    /// A function with a body.
    pub entry: FunctionId,
    pub scope: Scope,
    /// Functions that are sent to a built-in model, by name.
    pub custom: BTreeMap<String, Custom>,
    /// Calls to each `f` here go to the user's `__shim_f`.
    pub shims: Vec<String>,
    pub contracts: Vec<Contract>,
    /// Give bounds to evident buffers and strings among the parameters.
    pub infer_contracts: bool,
    pub checkers: Checkers,
    pub switches: Switches,
    pub search: Search,
    #[serde(default, skip_serializing_if = "is_default")]
    pub engine: Engine,
    pub solving: Solving,
    pub limits: Limits,
    #[serde(default, skip_serializing_if = "is_default")]
    pub heuristics: Heuristics,
    pub budget: Duration,
    /// How long the search may go on past its budget, while it still covers new branches.
    #[serde(default)]
    pub overtime: Duration,
    /// The fast tier goes on to the end of the budget, even when it has long found nothing new.
    #[serde(default, skip_serializing_if = "is_default")]
    pub spend_budget: bool,
    /// If there are any, the search looks for a fault at these sites alone, and ends once it has all.
    #[serde(default)]
    pub aims: BTreeSet<SiteId>,
    pub jobs: usize,
}

impl Task {
    /// The defaults of `cargo ucsan run`, with one worker.
    pub fn new(entry: FunctionId) -> Self {
        Self {
            entry,
            scope: Scope::Reachable,
            custom: BTreeMap::new(),
            shims: Vec::new(),
            contracts: Vec::new(),
            infer_contracts: true,
            checkers: Checkers::DEFAULT,
            switches: Switches::default(),
            search: Search::Coverage,
            engine: Engine::Auto,
            solving: Solving::Auto,
            limits: Limits::Growing,
            heuristics: Heuristics::default(),
            budget: Duration::from_secs(60),
            overtime: Duration::ZERO,
            spend_budget: false,
            aims: BTreeSet::new(),
            jobs: 1,
        }
    }

    /// Whether [`Self::use_ucsan_rules`] has been applied. Other tasks may read whole blocks too.
    pub(crate) fn has_ucsan_rules(&self) -> bool {
        self.switches.whole_reads && matches!(self.limits, UCSAN_LIMITS | Limits::Annotated)
    }

    /// Sets the limits and options that UCSan's annotated programs are written for.
    pub fn use_ucsan_rules(&mut self) {
        self.limits = UCSAN_LIMITS;
        self.switches.concrete_errno = true;
        self.switches.whole_reads = true;
        self.heuristics = Heuristics {
            end_when_stagnant: true,
            exact_trip_counts: 128,
            combine_trip_counts: true,
            lengths_tried: 8,
        };
    }
}

/// Options that are newer than a stored format are written only where they are set, so a task that
/// does not use them keeps its digest, and its partitions still merge with stored ones.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Which runs a search makes. None of these changes what one run does, so seeds do not store them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Heuristics {
    /// A search for coverage ends once it has long stopped seeing new branches or trip counts.
    pub end_when_stagnant: bool,
    /// Each trip count up to this is new coverage. Larger ones differ only by their power of two.
    pub exact_trip_counts: u32,
    /// Each combination of the trip counts of a run's loops is new coverage too.
    pub combine_trip_counts: bool,
    /// How many other values are tried for a length that a run concretised.
    pub lengths_tried: u32,
}

impl Default for Heuristics {
    fn default() -> Self {
        Self {
            end_when_stagnant: false,
            exact_trip_counts: 8,
            combine_trip_counts: false,
            lengths_tried: 64,
        }
    }
}

/// The functions that really run. Calls to any other give fresh input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    /// Every function with a body.
    Reachable,
    /// The entry and these, by linker name or demangled name.
    Listed(Vec<String>),
}

/// Sends a function to a built-in model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Custom {
    pub model: String,
    /// Pairs of the function's argument and the model's; none keeps the order.
    pub arguments: Vec<(u32, u32)>,
    /// Turn a zero result into one, and any other into zero.
    pub invert_result: bool,
}

/// What callers promise about a pointer. Names are parameters or field paths such as `s->next_in`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Contract {
    Buffer { pointer: String, length: String },
    String { pointer: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkers {
    /// 150.
    pub uninitialised: bool,
    /// 151, 156 and 158.
    pub lifetimes: bool,
    /// 152.
    pub bounds: bool,
    /// 153.
    pub null: bool,
    /// 154 and 155.
    pub division: bool,
    /// 157.
    pub leaks: bool,
    /// 161.
    pub no_upcast: bool,
    /// 165, 166 and 167, in Rust.
    #[serde(default)]
    pub validity: bool,
    /// 171 for a panic in Rust.
    #[serde(default)]
    pub panics: bool,
}

impl Checkers {
    pub const NONE: Self = Self {
        uninitialised: false,
        lifetimes: false,
        bounds: false,
        null: false,
        division: false,
        leaks: false,
        no_upcast: false,
        validity: false,
        panics: false,
    };
    pub const DEFAULT: Self = Self {
        uninitialised: true,
        lifetimes: true,
        bounds: true,
        null: true,
        division: true,
        validity: true,
        ..Self::NONE
    };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Switches {
    /// Globals keep their initialisers instead of being input.
    pub concrete_globals: bool,
    /// The functions that fill tables which the entry uses run before it. Only stored seeds have this.
    pub run_initialisers: bool,
    /// An out-of-scope call makes what its pointer arguments point to fresh input.
    pub resign_pointer_arguments: bool,
    /// A lazy object keeps the size of its type.
    pub no_enlarge: bool,
    /// Any allocation may fail.
    pub fail_allocations: bool,
    /// `errno` is no input, neither at the entry nor after a call that is out of scope.
    #[serde(skip_serializing_if = "is_default")]
    pub concrete_errno: bool,
    /// Files open, reads and writes succeed, and the first reads of a stream are never short.
    #[serde(skip_serializing_if = "is_default")]
    pub whole_reads: bool,
    /// A replay that uses more stack than a process has is a bug. Seeds of that bug have it set.
    #[serde(skip_serializing_if = "is_default")]
    pub native_stack: bool,
    /// Run without confinement, for kernels that refuse it.
    pub unconfined: bool,
    /// Let the program's output through to standard error.
    pub show_output: bool,
    /// Check that each traced expression has the value that the run had; a mismatch is a gap.
    pub audit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Search {
    /// New branches and unbroken checks first, then every other path.
    Coverage,
    /// Every feasible path once, depth first.
    Paths,
}

/// What makes new inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Engine {
    /// Both of the others, where the fast tier can run the entry.
    #[default]
    Auto,
    Concolic,
    Fuzz,
}

/// How far loops and recursion may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limits {
    /// As far as the budget allows.
    Growing,
    /// This many input-dependent iterations of a loop, and twenty recursive calls.
    Loops(u32),
    /// A shorthand for all that [`Task::use_ucsan_rules`] sets, which stored seeds may hold.
    Annotated,
}
