//! From a search's witnesses to findings: minimised, explained, graded, and one for each root cause.

mod beliefs;
mod causes;
mod describe;
mod explain;
mod grade;
mod identity;
mod minimise;
mod rerun;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ucsan_build::Recipe;
use ucsan_explorer::{Ending, Summary, Task, Verdict, Witness};
use ucsan_model::{Program, SiteId};
use ucsan_runtime::abi::Code;

use crate::source::{self, Sources};
use crate::view::View;
use crate::{
    Branch, Confidence, Confirmation, Coverage, Entry, Error, Finding, Library, Report, Reproducer,
    Seed,
};
use causes::Needs;
use identity::Root;
use rerun::Rerun;

pub(crate) const DEFAULT_EFFORT: Duration = Duration::from_secs(4);

/// Each confirmation takes a compilation, so later findings get none.
const CONFIRMATION_LIMIT: usize = 16;

/// Judges the runs of one entry. Set the fields that matter after [`Triage::new`].
pub struct Triage<'a> {
    program: &'a Program,
    task: &'a Task,
    recipe: &'a Recipe,
    out: PathBuf,
    sources: Sources<'a>,
    /// Whether the entry is part of the program's public interface.
    pub exported: bool,
    /// The longest time to spend rerunning one finding, to minimise it and to find its causes.
    pub effort: Duration,
    /// Build each finding's reproducer, and run it under a stock sanitizer. That takes a compilation.
    pub confirm: bool,
}

impl<'a> Triage<'a> {
    /// Seeds go to `out/ENTRY/ID.seed`.
    pub fn new(program: &'a Program, task: &'a Task, recipe: &'a Recipe, out: &Path) -> Self {
        Self::within(Arc::new(Library::new(recipe)), program, task, recipe, out)
    }

    /// Like [`Triage::new`], for one of many entries that share what is read of the program.
    pub fn within(
        library: Arc<Library>,
        program: &'a Program,
        task: &'a Task,
        recipe: &'a Recipe,
        out: &Path,
    ) -> Self {
        let exported = library.exports(program, task.entry);
        let mut sources = Sources::new(program);
        sources.library = library;
        Self {
            program,
            task,
            recipe,
            out: out.to_owned(),
            sources,
            exported,
            effort: DEFAULT_EFFORT,
            confirm: false,
        }
    }

    /// Saves the seed of a bug as soon as the search sees it, so that a killed command loses nothing.
    /// It reruns nothing, so the grade may be too low. None if the witness is no bug.
    pub fn note(&self, witness: &Witness) -> Result<Option<Finding>, Error> {
        if witness.ending != Ending::Bug {
            return Ok(None);
        }
        let finding = self.explain(witness, Duration::ZERO);
        self.seed(&finding, witness).save(&finding.seed)?;
        Ok(Some(finding))
    }

    /// A bug's finding with its place, its id, and the best grade that reruns could give it.
    /// It costs little, so a caller with many witnesses can choose those to [`Triage::report`].
    pub fn prospect(&self, witness: &Witness) -> Finding {
        let view = View::new(self.program, self.task.entry, &witness.input);
        let mut unable = Rerun::new(self.program, self.task, Duration::ZERO);
        let mut needs = Needs::find(&view, witness, &mut unable);
        needs.conditions = beliefs::Beliefs::new(&view, witness, &needs.conditions).decisive();
        let mut finding = self.locate(witness);
        grade::grade(&mut finding, &view, witness, &needs, self);
        finding
    }

    /// Saves the seed of a run that is no finding, such as one that called `exit` or hit a limit.
    /// Returns where the run ended, and the seed's path.
    pub fn keep(&self, witness: &Witness) -> Result<(crate::Place, PathBuf), Error> {
        let mut ending = self.locate(witness);
        let name = format!("code-{}-{}.seed", witness.code, ending.id);
        ending.seed.set_file_name(name);
        self.seed(&ending, witness).save(&ending.seed)?;
        Ok((ending.place, ending.seed))
    }

    /// The entry and its findings, whose seeds this saves.
    pub fn report(&self, summary: &Summary) -> Result<Report, Error> {
        let mut report = self.report_of(summary);
        let mut found = Vec::new();
        let bugs = summary.witnesses.iter().filter(|w| w.ending == Ending::Bug);
        for witness in bugs.filter(|witness| !self.is_its_job(witness, summary)) {
            let (finding, witness) = self.examine(witness);
            let view = View::new(self.program, self.task.entry, &witness.input);
            let root = Root::of(&view, &witness, &finding);
            found.push((finding, root, witness));
        }
        // Of several on one line, which share a seed file, the most confident is saved.
        found.sort_by_key(|(finding, ..)| {
            (finding.id.clone(), std::cmp::Reverse(finding.confidence))
        });
        found.dedup_by_key(|(finding, ..)| finding.id.clone());
        let (mut rooted, mut witnesses) = (Vec::new(), HashMap::new());
        for (finding, root, witness) in found {
            self.seed(&finding, &witness).save(&finding.seed)?;
            witnesses.insert(finding.id.clone(), witness);
            rooted.push((finding, root));
        }
        report.findings = identity::group(rooted, &self.sources);
        if report.findings.is_empty() && summary.verdict == Verdict::Bugs {
            report.entries[0].verdict = Verdict::Bounded;
            report.entries[0]
                .gaps
                .push("the function's job is to abort".into());
        }
        report.sort();
        if self.confirm {
            self.confirm_all(&mut report.findings, &witnesses);
        }
        Ok(report)
    }

    /// The finding of a bug, and the smallest witness of it that `effort` yields.
    fn examine(&self, witness: &Witness) -> (Finding, Witness) {
        let mut rerun = Rerun::new(self.program, self.task, self.effort / 2);
        let witness = minimise::minimise(witness.clone(), &mut rerun);
        (self.explain(&witness, self.effort / 2), witness)
    }

    /// The finding of a bug, with its input as it is.
    pub(crate) fn explain(&self, witness: &Witness, effort: Duration) -> Finding {
        let view = View::new(self.program, self.task.entry, &witness.input);
        let mut rerun = Rerun::new(self.program, self.task, effort);
        let needs = Needs::find(&view, witness, &mut rerun);
        let mut finding = self.locate(witness);
        describe::describe(&mut finding, &view, witness, &needs, &self.sources);
        grade::grade(&mut finding, &view, witness, &needs, self);
        finding
    }

    /// Runs the reproducers of the first few findings, as many at once as the task has jobs.
    fn confirm_all(&self, findings: &mut [Finding], witnesses: &HashMap<String, Witness>) {
        let confirm = |finding: &mut Finding| {
            let subject = (self.program, self.task, self.recipe);
            let witness = witnesses.get(&finding.id)?;
            let reproducer = Reproducer::new(subject, witness, Some(finding), Path::new("repro.c"));
            finding.confirmation = Some(match reproducer {
                Ok(reproducer) => reproducer.confirm(finding, self.task.switches.unconfined),
                Err(error) => Confirmation {
                    confirmed: false,
                    text: format!("not confirmed: {error}"),
                },
            });
            Some(())
        };
        let count = findings.len().min(CONFIRMATION_LIMIT);
        for batch in findings[..count].chunks_mut(self.task.jobs.max(1)) {
            std::thread::scope(|scope| {
                for finding in batch {
                    scope.spawn(|| confirm(finding));
                }
            });
        }
    }

    /// A finding with its kind, place and id alone.
    fn locate(&self, witness: &Witness) -> Finding {
        let entry = self.sources.definition(self.task.entry);
        let place = (self.sources.innermost(&witness.stack)).unwrap_or_else(|| entry.clone());
        let kind = code_of(witness).map_or("unknown", Code::name);
        let id = identity::id(self.program, &self.sources, witness, kind, &place);
        let name = self.entry_name();
        Finding {
            seed: self
                .out
                .join(folder_name(&entry.function))
                .join(format!("{id}.seed")),
            id,
            kind: kind.into(),
            code: witness.code,
            entry: name,
            place,
            confidence: Confidence::High,
            message: String::new(),
            detail: String::new(),
            stack: self.sources.frames(&witness.stack),
            allocated: None,
            freed: None,
            input: Vec::new(),
            objects: Vec::new(),
            causes: Vec::new(),
            assumptions: Vec::new(),
            evident: false,
            confirmation: None,
            also: Vec::new(),
        }
    }

    fn entry_name(&self) -> String {
        ucsan_model::bare_name(source::symbol(self.program, Some(self.task.entry)))
    }

    fn seed(&self, finding: &Finding, witness: &Witness) -> Seed {
        let subject = (self.program, self.task, self.recipe);
        Seed::new(subject, &self.sources, finding, witness)
    }

    /// Whether the witness is an abort in a function that exists to abort.
    fn is_its_job(&self, witness: &Witness, summary: &Summary) -> bool {
        let declared = self
            .program
            .function(self.task.entry)
            .is_some_and(|f| f.no_return);
        let always = summary.exits.keys().all(|&code| code == witness.code)
            && summary
                .coverage
                .sites
                .values()
                .all(|&sides| sides == [true; 2]);
        code_of(witness) == Some(Code::Abort) && (declared || always)
    }

    /// A report with the entry and its coverage.
    fn report_of(&self, summary: &Summary) -> Report {
        let (mut report, sites) = (Report::default(), &summary.coverage.sites);
        let (mut shown, mut seen) = (HashMap::new(), HashMap::new());
        for (&site, &taken) in sites {
            let at = self.program.locations(site).next();
            let Some(at) = at.filter(|at| at.line > 0 && !source::is_system(at.file)) else {
                continue;
            };
            let position = (source::owner(self.program, site), at);
            let index = *seen.entry(position).and_modify(|n| *n += 1).or_insert(0);
            let file = shown
                .entry(at.file)
                .or_insert_with(|| self.sources.shown(at.file));
            report
                .branches
                .entry(file.clone())
                .or_default()
                .push(Branch {
                    line: at.line,
                    column: at.column,
                    index,
                    taken,
                });
        }
        let gap = |gap: &ucsan_explorer::Gap| match self.place_of(gap.site) {
            Some(place) => format!("{} at {place}", gap.reason),
            None => gap.reason.clone(),
        };
        let mut gaps: Vec<String> = summary.gaps.iter().map(gap).collect();
        gaps.dedup();
        let definition = self.sources.definition(self.task.entry);
        report.entries.push(Entry {
            entry: self.entry_name(),
            verdict: summary.verdict,
            runs: summary.runs,
            paths: summary.paths,
            exits: summary.exits.clone(),
            coverage: Coverage {
                branches: 2 * sites.len() as u64,
                covered: sites.values().flatten().filter(|&&taken| taken).count() as u64,
            },
            file: definition.file,
            line: definition.line,
            seconds: summary.timing.elapsed.as_millis() as f64 / 1000.0,
            gaps,
        });
        crate::rust::note_limits(self.program, self.task.entry, &mut report.entries[0]);
        // Merging sorts the branches, and joins the copies that templates and inlining made.
        let mut merged = Report::default();
        merged.merge(report);
        merged
    }

    fn place_of(&self, site: Option<SiteId>) -> Option<crate::Place> {
        self.sources.innermost(&[site?])
    }
}

pub(crate) fn code_of(witness: &Witness) -> Option<Code> {
    let code = Code::from_number(witness.code);
    code.filter(|_| matches!(witness.ending, Ending::Bug | Ending::Limit))
}

/// A function's name, cut down to what needs no quoting in any file system or shell.
fn folder_name(function: &str) -> String {
    let parts = function.split(|c: char| !c.is_alphanumeric() && c != '_');
    let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
    match parts.join("-").chars().take(60).collect::<String>() {
        name if name.is_empty() => "entry".into(),
        name => name,
    }
}
