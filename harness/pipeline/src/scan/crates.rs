//! What a scan says of Rust crates as a whole: what it left out, and which faults have one cause.

use std::hash::Hash;

use itertools::Itertools;
use ucsan_model::driver::{Driver, Fate, Function};
use ucsan_model::{Finding, Place, Report, Skipped, SourceMap};
use ucsan_runtime::abi::Code;
use ucsan_triage::Grading;

use super::survey::Survey;

/// So many functions hardly each have a mistake of their own that has the same effect.
const MANY_FUNCTIONS: usize = 4;

impl Survey {
    pub(super) fn drivers(&self) -> impl Iterator<Item = &Driver> {
        self.indices
            .iter()
            .flat_map(|index| index.subject.program.drivers())
    }

    /// The public functions that no driver could call, and all unsafe blocks, as not reached.
    pub(super) fn left_out(&self) -> Report {
        let mut report = Report::default();
        for index in &self.indices {
            let subject = &index.subject;
            let sources = SourceMap::new(&subject.program, &subject.codebase.files);
            let is_missed = |(own, reason): &(&Function, &str)| {
                own.is_wanted && own.public && (!own.is_sequence || *reason == Fate::NO_ROOM)
            };
            for (function, reason) in subject.program.undriven().filter(is_missed) {
                report.skipped.push(Skipped {
                    name: function.name.clone(),
                    reason: reason.into(),
                });
            }
            let blocks = subject.program.drivers().flat_map(|own| &own.unsafe_blocks);
            report
                .unsafe_blocks
                .extend(blocks.map(|own| own.reported(&sources, false)));
        }
        report
    }
}

/// Makes one finding of each mistake in Rust.
pub(super) fn join_by_cause(findings: &mut Vec<Finding>) {
    let in_rust = |at: &Place| {
        at.file
            .ends_with(".rs")
            .then(|| (at.file.clone(), at.line, at.column))
    };
    blame_constructors(findings);
    // Several kinds of fault in one expression, and all uses after one free.
    join(findings, |own| in_rust(&own.place), |_, _| {});
    join(findings, |own| in_rust(own.freed.as_ref()?), |_, _| {});
    // A single finding stays where it is, since the code that fails is then as likely to be wrong.
    let suspect = |own: &Finding| match &own.suspect_builds {
        Some(ty) => Some((without_mut(ty), 0, 0)),
        None => in_rust(own.suspect.as_ref()?),
    };
    join(findings, suspect, move_to_suspect);
    join_results(findings);
    // A function and its copy for mutable access, such as `get` and `get_mut`.
    let names = Vec::from_iter(findings.iter().map(|own| own.place.function.clone()));
    let twins = |own: &Finding| {
        let (name, stem) = (&own.place.function, without_mut(&own.place.function));
        let has_twin = names
            .iter()
            .any(|other| other != name && without_mut(other) == stem);
        in_rust(&own.place).and(has_twin.then_some((stem, own.code)))
    };
    join(findings, twins, |_, _| {});
    findings.sort_by_cached_key(Finding::order);
}

/// A constructor that leaves its value uninitialised is the suspect wherever such a value of its making
/// is used. It does if the value cannot even be dropped, or if many functions fail on its values
/// unprovoked, one of them on a new one.
fn blame_constructors(findings: &mut [Finding]) {
    let uses = (findings.iter_mut()).filter(|own| own.code == Code::Uninitialised as u8);
    let constructor = |own: &&mut Finding| own.earlier.first().map(|at| at.function.clone());
    for (name, uses) in uses.into_group_map_by(constructor) {
        let credible = uses.iter().filter(|own| own.is_credible());
        let mut suspects = credible.clone().flat_map(|own| &own.suspect);
        let is_suspect = suspects.any(|at| Some(&at.function) == name.as_ref());
        let mut plain = credible.filter(|own| !own.provoked);
        let failing = plain.clone().unique_by(|own| &own.place.function).count();
        let fails_many = failing >= MANY_FUNCTIONS && plain.any(|own| own.earlier.len() == 1);
        let is_its = |own: &&mut Finding| is_suspect || fails_many && !own.provoked;
        for finding in uses.into_iter().filter(is_its) {
            finding.suspect = finding.earlier.first().cloned();
            finding.suspect_builds = None;
        }
    }
}

/// A fault in what a function returns is placed at its first line, with no column. If there is also one
/// in memory within that function, it is the same mistake.
fn join_results(findings: &mut Vec<Finding>) {
    let is_result =
        |own: &Finding| own.place.column == 0 && own.message.ends_with("after the call");
    let name = |at: &Place| at.function.rsplit("::").next().map(str::to_owned);
    for result in Vec::from_iter(findings.extract_if(.., |own| is_result(own))) {
        let is_within = |own: &&mut Finding| {
            (own.place.file == result.place.file && own.place.line >= result.place.line)
                && own.code != Code::InvalidValue as u8
                && (own.place.column > 0 && own.confidence >= result.confidence)
                && (own.entry == result.entry && name(&own.place) == name(&result.place))
        };
        match findings.iter_mut().find(is_within) {
            Some(leader) => leader.absorb(result),
            None => findings.push(result),
        }
    }
}

fn without_mut(name: &str) -> String {
    name.replace("_mut", "").replace("Mut", "")
}

fn move_to_suspect(leader: &mut Finding, others: &[Finding]) {
    let Some(suspect) = leader.suspect.clone().filter(|_| is_elsewhere(leader)) else {
        return;
    };
    leader.move_to(suspect, "broken invariant");
    let suspects = others
        .iter()
        .flat_map(|own| &own.suspect)
        .map(|at| &at.function);
    let mut more = suspects
        .filter(|name| **name != leader.place.function)
        .sorted()
        .dedup();
    let more = more.join("`, `");
    if !more.is_empty() {
        leader.detail += &format!("; it can also be broken by `{more}`");
    }
}

/// Whether the fault comes only after the suspect has returned.
fn is_elsewhere(finding: &Finding) -> bool {
    let is_running = |suspect: &Place| {
        finding
            .stack
            .iter()
            .any(|at| at.function == suspect.function)
    };
    !finding.suspect.as_ref().is_some_and(is_running)
}

/// `change` gets the leader and the rest of each group of several credible findings with one key.
fn join<K: Eq + Hash>(
    findings: &mut Vec<Finding>,
    key: impl Fn(&Finding) -> Option<K>,
    change: impl Fn(&mut Finding, &[Finding]),
) {
    let key = |own: &Finding| key(own).filter(|_| own.is_credible());
    let keyed = Vec::from_iter(findings.extract_if(.., |own| key(own).is_some()));
    for mut group in keyed.into_iter().into_group_map_by(key).into_values() {
        // A sanitizer can confirm an access to memory, but not a value.
        let values = [Code::Uninitialised, Code::InvalidValue];
        let vagueness = |own: &Finding| values.iter().position(|&code| code as u8 == own.code);
        group.sort_by_cached_key(|own| {
            let place = (!own.is_at_free(), is_elsewhere(own));
            (own.order().0, place, vagueness(own), own.order())
        });
        let mut leader = group.remove(0);
        if !group.is_empty() {
            change(&mut leader, &group);
        }
        for other in group {
            leader.absorb(other);
        }
        findings.push(leader);
    }
}
