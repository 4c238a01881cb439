//! What a scan says of Rust crates as a whole: what it left out, and which faults have one cause.

use std::collections::HashMap;
use std::hash::Hash;

use itertools::Itertools;
use ucsan_model::driver::{Driver, Function};
use ucsan_model::{Finding, Place, Report, Skipped, SourceMap};
use ucsan_runtime::abi::Code;
use ucsan_triage::Grading;

use super::listing::Listed;
use super::survey::Survey;

/// Under a limit on time, how many shares of it an entry gets. A private function of Rust, whose
/// faults count only if a public one shows them too, gets one.
const PUBLIC_SHARES: usize = 2;
const SEQUENCE_SHARES: usize = 16;

impl Survey {
    pub(super) fn drivers(&self) -> impl Iterator<Item = &Driver> {
        self.indices
            .iter()
            .flat_map(|index| index.subject.program.drivers())
    }

    fn driven(&self, listed: &Listed) -> Option<&Function> {
        let program = &self.indices[listed.program].subject.program;
        Some(program.driven(listed.function)?.1)
    }

    pub(super) fn is_sequence(&self, listed: &Listed) -> bool {
        self.driven(listed).is_some_and(|own| own.is_sequence)
    }

    pub(super) fn shares(&self, listed: &Listed) -> usize {
        match self.driven(listed) {
            Some(function) if function.is_sequence => SEQUENCE_SHARES,
            Some(function) if !function.public => 1,
            _ => PUBLIC_SHARES,
        }
    }

    /// The public functions that no driver could call, and all unsafe blocks, as not reached.
    pub(super) fn left_out(&self) -> Report {
        let mut report = Report::default();
        for index in &self.indices {
            let subject = &index.subject;
            let sources = SourceMap::new(&subject.program, &subject.codebase.files);
            let is_missed =
                |(own, _): &(&Function, &str)| own.is_wanted && own.public && !own.is_sequence;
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

/// If a constructor leaves a value so uninitialised that it cannot even be dropped, it is the
/// suspect wherever else such a value of its making is used.
fn blame_constructors(findings: &mut [Finding]) {
    let mut uses = Vec::from_iter(findings);
    uses.retain(|own| own.code == Code::Uninitialised as u8);
    let blamed = |own: &Finding| {
        let suspect = own.suspect.clone()?;
        let is_constructor = own.constructor.as_ref() == Some(&suspect.function);
        (is_constructor && own.is_credible()).then(|| (suspect.function.clone(), suspect))
    };
    let blamed = HashMap::<_, _>::from_iter(uses.iter().filter_map(|own| blamed(own)));
    for finding in uses {
        if let Some(suspect) = finding.constructor.as_ref().and_then(|own| blamed.get(own)) {
            finding.suspect = Some(suspect.clone());
            finding.suspect_builds = None;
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
    let failing = std::mem::replace(&mut leader.place, suspect);
    let (what, function) = (&leader.message, &failing.function);
    leader.detail = format!("this leads to: {what} in `{function}` at {failing}");
    leader.message = "broken invariant".into();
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
        let is_value = |own: &Finding| {
            [Code::Uninitialised, Code::InvalidValue]
                .map(|code| code as u8)
                .contains(&own.code)
        };
        group.sort_by_cached_key(|own| {
            (own.order().0, is_elsewhere(own), is_value(own), own.order())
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
