//! Compares what a search found with what the annotations say.

use std::collections::{BTreeMap, BTreeSet};

use ucsan_runtime::abi::Code;

use crate::annotations::Expectation;

/// `seeds` has the number of seeds of each code that ended a run.
pub(crate) fn codes(
    expected: &BTreeMap<u8, Expectation>,
    seeds: &BTreeMap<u8, usize>,
) -> Vec<String> {
    let listed = expected.iter().filter_map(|(&code, expectation)| {
        let name = code_name(code);
        match (*expectation, seeds.get(&code).copied().unwrap_or(0)) {
            (Expectation::AtLeastOne | Expectation::Exactly(_), 0) => {
                Some(format!("FLAG: no run ended with {name}"))
            }
            (Expectation::Exactly(wanted), count) if count != wanted => Some(format!(
                "FLAG: the seeds for {name} number {count}, not {wanted}"
            )),
            (Expectation::Never, 1..) => Some(format!("ABSENT: a run ended with {name}")),
            _ => None,
        }
    });
    let unlisted = (seeds.keys())
        .filter(|&&code| code != 0 && !expected.contains_key(&code))
        .map(|&code| {
            format!(
                "a run ended with {}, which no FLAG or DISCARD lists",
                code_name(code)
            )
        });
    listed.chain(unlisted).collect()
}

/// Both sets hold a line and a code for each finding.
pub(crate) fn findings(expected: &BTreeSet<(u32, u8)>, found: &BTreeSet<(u32, u8)>) -> Vec<String> {
    let missed = expected.difference(found).map(|&(line, code)| {
        format!(
            "FINDING: {} was not reported at line {line}",
            code_name(code)
        )
    });
    let extra = found.difference(expected).map(|&(line, code)| {
        format!(
            "{} was reported at line {line}, where no FINDING expects it",
            code_name(code)
        )
    });
    missed.chain(extra).collect()
}

pub(crate) fn code_name(code: u8) -> String {
    match Code::from_number(code) {
        Some(known) => format!("{code} ({})", known.name()),
        None => code.to_string(),
    }
}
