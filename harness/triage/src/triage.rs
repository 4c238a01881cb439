//! The steps from the faults of one entry to its findings, in order.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;
use ucsan_build::Recipe;
use ucsan_drivers::rust::Call;
use ucsan_explorer::{Summary, Task, Witness};
use ucsan_model::{Finding, Place, Program, Report, SourceMap, bare_name, in_seconds};
use ucsan_runtime::abi::Code;
use ucsan_seeds::Seed;
use ucsan_seeds::view::View;
use xxhash_rust::xxh3::xxh3_64;

use crate::causes::Needs;
use crate::codebase::Codebase;
use crate::describe::{describe, describe_fault, rust};
use crate::error::Error;
use crate::fault::code_of;
use crate::grade::grade;
use crate::identity::{self, Root};
use crate::invented::Facts;
use crate::minimise::minimise;
use crate::reproduce::{self, Run};
use crate::rerun::Rerun;
use crate::shortlist::{Batch, Candidate};

/// How long the reruns of one finding may take, unless the caller has a budget to keep.
pub const DEFAULT_EFFORT: Duration = Duration::from_secs(4);

/// Each confirmation takes a compilation, so later findings get none.
const CONFIRMATION_LIMIT: usize = 16;

/// Examines the runs of one task.
pub struct Triage<'a> {
    codebase: &'a Codebase,
    program: &'a Program,
    recipe: &'a Recipe,
    task: &'a Task,
    out: &'a Path,
    sources: SourceMap<'a>,
}

impl<'a> Triage<'a> {
    /// Seeds go to `out/ENTRY/ID.seed`.
    pub fn new(
        codebase: &'a Codebase,
        program: &'a Program,
        recipe: &'a Recipe,
        task: &'a Task,
        out: &'a Path,
    ) -> Self {
        Self {
            codebase,
            program,
            recipe,
            task,
            out,
            sources: SourceMap::new(program, &codebase.files),
        }
    }

    /// The folder of the entry's seeds.
    pub fn folder(&self) -> PathBuf {
        let entry = self.sources.definition(self.task.entry);
        self.out.join(folder_name(&entry.function))
    }

    /// What tells the entry from others that share its folder, as all fuzzing harnesses do.
    pub fn variant(&self) -> String {
        let file = self.sources.definition(self.task.entry).file;
        let stem = Path::new(&file).file_stem().unwrap_or_default();
        let identity = format!("{file}:{}", self.program.symbol(self.task.entry));
        let digest = xxh3_64(identity.as_bytes()) as u32;
        format!("{}-{digest:08x}", folder_name(&stem.to_string_lossy()))
    }

    /// Saves the seed of a bug as soon as the search sees it, so that a killed command loses nothing.
    /// It reruns nothing, so the grade may be too low.
    pub fn note(&self, witness: &Witness) -> Result<Finding, Error> {
        let finding = self.explain(witness, Duration::ZERO);
        self.save_seed(&finding, witness)?;
        Ok(finding)
    }

    /// Saves the seed of a run under its code, whether that is a bug's, a limit's or that of `exit`.
    /// Returns where the run ended, and the seed's path.
    pub fn save_ending(&self, witness: &Witness) -> Result<(Place, PathBuf), Error> {
        let mut ending = self.locate(witness);
        let name = format!("code-{}-{}.seed", witness.code, ending.id);
        ending.seed.set_file_name(name);
        self.save_seed(&ending, witness)?;
        Ok((ending.place, ending.seed))
    }

    /// A bug with its place, its id, and the best grade that reruns could give it. That costs little,
    /// so a caller with many bugs can choose those to examine.
    pub fn candidate(&self, witness: &'a Witness) -> Candidate<'a> {
        let view = self.view(witness);
        let mut no_reruns = Rerun::new(self.program, self.task, Duration::ZERO);
        let mut needs = Needs::find(&view, witness, &mut no_reruns);
        needs.conditions = Facts::new(&view, witness, &needs.conditions).decisive();
        let mut at_best = self.locate(witness);
        grade(
            &mut at_best,
            &needs,
            &self.sources,
            self.codebase,
            &self.task.contracts,
        );
        Candidate { witness, at_best }
    }

    /// The findings of some bugs of a search, one for each root cause. This saves their seeds.
    pub fn findings(&self, summary: &Summary, batch: &Batch<'_>) -> Result<Vec<Finding>, Error> {
        let mut found = Vec::new();
        for &witness in &batch.bugs {
            if !self.exists_to_abort(witness, summary) && !self.leads_to_access(witness, summary) {
                let mut effort = batch.effort / 2;
                // Our frames are larger than the program's own, so a smaller input would prove nothing.
                if code_of(witness) == Some(Code::StackExhaustion) {
                    effort = Duration::ZERO;
                }
                let mut rerun = Rerun::new(self.program, self.task, effort);
                let smallest = minimise(witness.clone(), &mut rerun);
                let mut finding = self.explain(&smallest, effort);
                finding.found_after = Some(in_seconds(witness.found_after));
                found.push((finding, smallest));
            }
        }
        // Of several on one line, which share a seed file, the most confident is saved.
        found.sort_by_key(|(finding, _)| (finding.id.clone(), Reverse(finding.confidence)));
        found.dedup_by_key(|(finding, _)| finding.id.clone());
        let mut rooted = Vec::new();
        let mut witnesses = HashMap::new();
        for (finding, witness) in found {
            tracing::debug!(id = finding.id, place = %finding.place, grade = %finding.confidence, "examined");
            self.save_seed(&finding, &witness)?;
            let root = Root::of(&self.view(&witness), &witness, &finding);
            witnesses.insert(finding.id.clone(), witness);
            rooted.push((finding, root));
        }
        let mut findings = identity::group(rooted, &self.sources);
        findings.sort_by_cached_key(Finding::order);
        if batch.confirm {
            self.confirm(&mut findings, &witnesses);
        }
        Ok(findings)
    }

    /// The report of a search that has these findings.
    pub fn report(&self, summary: &Summary, findings: Vec<Finding>) -> Report {
        crate::entry::report(&self.sources, self.task.entry, summary, findings)
    }

    /// The functions of which a search could have taken a branch and took none, in order.
    pub fn unreached(&self, summary: &Summary) -> Vec<Place> {
        crate::entry::unreached(&self.sources, summary)
    }

    /// The finding of a bug, with its input as it is. Reruns may take `effort` to find its causes.
    pub(crate) fn explain(&self, witness: &Witness, effort: Duration) -> Finding {
        let view = self.view(witness);
        let mut rerun = Rerun::new(self.program, self.task, effort);
        let needs = Needs::find(&view, witness, &mut rerun);
        let mut finding = self.locate(witness);
        describe(&mut finding, &needs, &self.sources);
        grade(
            &mut finding,
            &needs,
            &self.sources,
            self.codebase,
            &self.task.contracts,
        );
        finding
    }

    /// The finding of a bug with what happened, but with nothing about its input or its grade.
    pub(crate) fn outline(&self, witness: &Witness) -> Finding {
        let mut finding = self.locate(witness);
        describe_fault(&mut finding, &self.view(witness), witness, &self.sources);
        finding
    }

    pub(crate) fn sources(&self) -> &SourceMap<'a> {
        &self.sources
    }

    fn view<'w>(&'w self, witness: &'w Witness) -> View<'w> {
        View::new(self.program, self.task.entry, &witness.input)
    }

    /// Runs the reproducers of the first few findings, as many at once as the task has jobs.
    fn confirm(&self, findings: &mut [Finding], witnesses: &HashMap<String, Witness>) {
        if self.program.driven(self.task.entry).is_some() {
            return reproduce::confirm_rust(self.program, findings, self.task.switches.unconfined);
        }
        let confirm = |finding: &mut Finding| {
            let run = Run {
                program: self.program,
                recipe: self.recipe,
                task: self.task,
                witness: &witnesses[&finding.id],
            };
            reproduce::confirm(run, finding);
        };
        let count = findings.len().min(CONFIRMATION_LIMIT);
        let first = &mut findings[..count];
        let threads = self.task.jobs.min(count).max(1);
        match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
            Ok(pool) => pool.install(|| first.par_iter_mut().for_each(confirm)),
            Err(_) => first.iter_mut().for_each(confirm),
        }
    }

    /// A finding with its kind, place and id alone.
    fn locate(&self, witness: &Witness) -> Finding {
        let entry = || match Call::of(self.program, self.task.entry, &witness.input) {
            Some(call) => rust::definition(call.last(), &self.sources),
            None => self.sources.definition(self.task.entry),
        };
        let place = (self.sources.innermost(&witness.stack)).unwrap_or_else(entry);
        let kind = code_of(witness).map_or("unknown", Code::name);
        let id = identity::id(&self.sources, witness, kind, &place);
        Finding {
            seed: self.folder().join(format!("{id}.seed")),
            id,
            kind: kind.into(),
            code: witness.code,
            entry: bare_name(self.program.symbol(self.task.entry)),
            place,
            stack: self.sources.frames(&witness.stack),
            ..Finding::default()
        }
    }

    fn save_seed(&self, finding: &Finding, witness: &Witness) -> Result<(), Error> {
        let seed = Seed::new(&self.sources, self.recipe, self.task, finding, witness);
        Ok(seed.save(&finding.seed)?)
    }

    /// Whether the witness only makes a pointer out of bounds, and another in that function uses one.
    fn leads_to_access(&self, witness: &Witness, summary: &Summary) -> bool {
        let function = |own: &Witness| self.sources.innermost(&own.stack).map(|at| at.function);
        let is_access = |other: &Witness| {
            other.code == witness.code
                && !rust::is_stray_pointer(other)
                && function(other) == function(witness)
        };
        rust::is_stray_pointer(witness) && summary.witnesses.iter().any(is_access)
    }

    /// Whether the witness is an abort in a function that does nothing else.
    fn exists_to_abort(&self, witness: &Witness, summary: &Summary) -> bool {
        let entry = self.program.function(self.task.entry);
        let declared = entry.is_some_and(|function| function.no_return);
        let mut sides = summary.coverage.sites.values().flatten();
        let always =
            summary.exits.keys().all(|&code| code == witness.code) && sides.all(|&taken| taken);
        // Nothing can call the deleting destructor of an abstract class, so clang makes it a trap.
        let is_deleting = self.program.symbol(self.task.entry).ends_with("D0Ev");
        match code_of(witness) {
            Some(Code::Abort) => declared || always,
            Some(Code::Signal) => is_deleting && always && summary.coverage.sites.is_empty(),
            _ => false,
        }
    }
}

/// A function's name, cut down to what needs no quoting in any file system or shell.
pub(crate) fn folder_name(function: &str) -> String {
    let parts = function.split(|c: char| !c.is_alphanumeric() && c != '_');
    let name = parts.filter(|part| !part.is_empty()).join("-");
    if name.is_empty() {
        return "entry".into();
    }
    name.chars().take(60).collect()
}
