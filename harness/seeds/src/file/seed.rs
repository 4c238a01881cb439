//! What a seed file holds, and making one from a run.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use ucsan_build::Recipe;
use ucsan_explorer::{Checkers, Contract, Custom, Limits, Scope, Switches, Task, Witness};
use ucsan_model::{Assumption, Caller, Finding, Program, SourceMap, is_system_file, stored};
use ucsan_runtime::abi::Code;
use ucsan_solver::{Formula, Term};

use super::names::SymbolName;
use super::objects::{self, StoredObject};
use crate::error::Error;
use crate::view::View;

/// A longer path is not stored, so that every seed stays far below the size limit of text files.
const TERM_LIMIT: usize = 200_000;

/// One input to one entry, and how to build the program that it is for.
///
/// It names functions, globals and calls as the source does, so it outlives edits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seed {
    schema: u32,
    pub finding: Expected,
    pub(super) entry: SymbolName,
    /// How to build the program.
    pub recipe: Recipe,
    /// A program of public calls that is built in too, whose `main` is the entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<Caller>,
    /// What the scan made of that program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judgement: Option<Judgement>,
    #[serde(default)]
    pub(super) options: Options,
    /// A digest of the code of every function.
    #[serde(default)]
    pub(super) code: String,
    /// Digests of the files that the run passed through.
    #[serde(default)]
    pub(super) sources: BTreeMap<PathBuf, String>,
    pub(super) objects: Vec<StoredObject>,
    /// These are missing if the path is not known.
    #[serde(default)]
    pub(crate) conditions: Option<Vec<Condition>>,
    /// Input bytes are named by their index in `objects`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    terms: Vec<Term>,
}

/// The finding that a seed was saved for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expected {
    pub id: String,
    pub kind: String,
    pub code: u8,
    pub function: String,
    pub file: String,
    pub line: u32,
}

/// The parts of a program's finding that come of the scan's experiments, which one run cannot repeat.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judgement {
    /// The public function that the finding is filed under.
    pub entry: String,
    pub calls: Vec<String>,
    pub assumptions: Vec<Assumption>,
}

/// What the path required of the input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Condition {
    /// This `file:line` is only for people who read the file.
    pub at: String,
    /// Which way a branch went; none for a check.
    pub taken: Option<bool>,
    pub term: u32,
}

/// The parts of a task that change what one run does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Options {
    /// Without a list, every function with a body is in scope.
    scope: Option<Vec<String>>,
    custom: BTreeMap<String, Custom>,
    shims: Vec<String>,
    contracts: Vec<Contract>,
    infer_contracts: bool,
    checkers: Checkers,
    switches: Switches,
    limits: Limits,
}

impl Seed {
    /// Reads and checks a seed file, which is never changed.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let seed: Self = stored::load(path, "seed", stored::CALLS_SCHEMA)?;
        objects::check(&seed.objects).map_err(|source| Error::Invalid {
            path: path.to_owned(),
            source,
        })?;
        Ok(seed)
    }

    /// Replaces `path` in one step.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        /// Each term takes one line, since indenting them would make a seed three times as large.
        #[derive(Serialize)]
        struct Saved {
            #[serde(flatten)]
            rest: Seed,
            terms: Vec<Box<RawValue>>,
        }
        let mut rest = self.clone();
        let terms = std::mem::take(&mut rest.terms);
        let terms = terms.iter().flat_map(to_raw_value).collect();
        Ok(stored::save(path, &Saved { rest, terms })?)
    }

    /// The seed of the run in which `task` met a finding.
    pub fn new(
        sources: &SourceMap<'_>,
        recipe: &Recipe,
        task: &Task,
        finding: &Finding,
        witness: &Witness,
    ) -> Self {
        let program = sources.program;
        let passed = witness.conditions.iter().map(|condition| &condition.site);
        let files: BTreeSet<&str> = (passed.chain(&witness.stack))
            .filter(|&&site| !program.in_model(site))
            .flat_map(|&site| program.locations(site))
            .map(|at| at.file)
            .filter(|file| !is_system_file(file))
            .collect();
        let digest = |file: &str| Some((file.into(), sources.files.digest(file.as_ref())?));
        let mut seed = Self {
            schema: stored::SCHEMA,
            finding: Expected {
                id: finding.id.clone(),
                kind: finding.kind.clone(),
                code: finding.code,
                function: finding.place.function.clone(),
                file: finding.place.file.clone(),
                line: finding.place.line,
            },
            entry: SymbolName::of_function(program, task.entry),
            recipe: recipe.clone(),
            program: None,
            judgement: None,
            options: Options::of(task),
            code: code_digest(program),
            sources: files.into_iter().filter_map(digest).collect(),
            objects: Vec::new(),
            conditions: None,
            terms: Vec::new(),
        };
        seed.options.switches.native_stack |= witness.code == Code::StackExhaustion as u8;
        let Formula { terms, roots } = &witness.formula;
        if terms.len() <= TERM_LIMIT && roots.len() <= TERM_LIMIT {
            let conditions = witness.conditions.iter().zip(roots);
            let conditions = conditions.map(|(condition, &term)| Condition {
                at: (sources.innermost(&[condition.site]))
                    .map_or_else(String::new, |at| at.to_string()),
                taken: condition.taken,
                term,
            });
            seed.conditions = Some(conditions.collect());
            seed.terms.clone_from(terms);
        }
        let mut input = witness.input.clone();
        (input.objects.iter_mut()).for_each(|object| object.restore_unread(program));
        seed.set_input(&View::new(program, task.entry, &input), sources);
        seed
    }

    /// The seed of a finding that a program of public calls has. `witness` is a driver's run of those calls.
    pub fn of_calls(
        sources: &SourceMap<'_>,
        recipe: &Recipe,
        task: &Task,
        finding: &Finding,
        witness: &Witness,
        program: Caller,
    ) -> Self {
        let mut seed = Self::new(sources, recipe, task, finding, witness);
        seed.forget_path();
        Self {
            schema: stored::CALLS_SCHEMA,
            entry: SymbolName::main_of(&program),
            program: Some(program),
            judgement: Some(Judgement {
                entry: finding.entry.clone(),
                calls: finding.calls.clone(),
                assumptions: finding.assumptions.clone(),
            }),
            // That of the driver's program would never match.
            code: String::new(),
            objects: Vec::new(),
            ..seed
        }
    }

    /// Replaces the objects. The terms must name bytes by the keys of the new ones.
    pub(crate) fn set_input(&mut self, view: &View<'_>, sources: &SourceMap<'_>) {
        let objects = &view.input.objects;
        let mut indices: HashMap<u64, u64> = objects.iter().map(|o| o.key).zip(0..).collect();
        for byte in self.terms.iter_mut().filter_map(|term| term.first.as_mut()) {
            // Far from any index that an edit could add.
            let unlisted = (1 << 32) + indices.len() as u64;
            byte.object = *indices.entry(byte.object).or_insert(unlisted);
        }
        let store = |index| StoredObject::of(view, index, sources);
        self.objects = (0..objects.len()).filter_map(store).collect();
    }

    /// Root `i` is `conditions[i]`.
    pub(crate) fn formula(&self) -> Formula {
        Formula {
            terms: self.terms.clone(),
            roots: self.conditions.iter().flatten().map(|c| c.term).collect(),
        }
    }

    /// Drops the path, once the input no longer follows it.
    pub(crate) fn forget_path(&mut self) {
        (self.conditions, self.terms) = (None, Vec::new());
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::of(&Task::new(ucsan_model::FunctionId(0)))
    }
}

impl Options {
    fn of(task: &Task) -> Self {
        Self {
            scope: match &task.scope {
                Scope::Reachable => None,
                Scope::Listed(names) => Some(names.clone()),
            },
            custom: task.custom.clone(),
            shims: task.shims.clone(),
            contracts: task.contracts.clone(),
            infer_contracts: task.infer_contracts,
            checkers: task.checkers,
            switches: portable(task.switches),
            limits: task.limits,
        }
    }

    pub(super) fn task(&self, defaults: Task) -> Task {
        Task {
            scope: self.scope.clone().map_or(Scope::Reachable, Scope::Listed),
            custom: self.custom.clone(),
            shims: self.shims.clone(),
            contracts: self.contracts.clone(),
            infer_contracts: self.infer_contracts,
            checkers: self.checkers,
            switches: portable(self.switches),
            limits: self.limits,
            ..defaults
        }
    }
}

/// Without the switches that only the person at the keyboard may set.
fn portable(switches: Switches) -> Switches {
    Switches {
        unconfined: false,
        show_output: false,
        audit: false,
        ..switches
    }
}

pub(super) fn code_digest(program: &Program) -> String {
    let bodies = program.entries().filter_map(|(_, f)| f.body.as_ref());
    let sum = bodies.fold(0u64, |sum, body| sum.wrapping_add(body.hash));
    format!("{sum:016x}")
}
