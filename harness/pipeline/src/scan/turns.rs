//! The order in which a scan's entries run, and the share of its time that each gets.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use ucsan_model::driver::Make;

use super::libraries::Libraries;
use super::listing::Listed;
use super::survey::Survey;

/// The shares of a function. A private one of Rust, whose faults count only if a public one shows them
/// too, gets half.
const FUNCTION: usize = 1024;
/// The functions of C libraries, which only give leads, are together worth this many others, or a third
/// of all others if that is more.
pub(super) const LEADS_WORTH: usize = 4;
/// A sequence gets half a function's shares for each of its steps, up to this many steps.
const MOST_STEPS: usize = 48;
/// Rust functions of one name are mostly alike, as those that a macro or a generator writes are. Past
/// this many, each gets less than the one before.
const NAMESAKES: usize = 8;
/// An entry with less time than this spends most of it starting.
const CRUMB: Duration = Duration::from_millis(100);

pub(super) struct Turn<'a> {
    pub listed: &'a Listed,
    pub shares: usize,
}

/// What the order and the shares depend on.
#[derive(Clone, Copy)]
enum Kind<'a> {
    /// A function of a C or C++ library, which programs of public calls go on to search.
    Lead,
    /// Any other function of C or C++.
    Foreign,
    Rust {
        name: &'a str,
        is_public: bool,
    },
    Sequence {
        steps: usize,
    },
}

fn kind<'a>(survey: &'a Survey, libraries: &Libraries<'_>, listed: &Listed) -> Kind<'a> {
    let program = &survey.indices[listed.program].subject.program;
    let Some((driver, function)) = program.driven(listed.function) else {
        return if libraries.covers(listed.program) {
            Kind::Lead
        } else {
            Kind::Foreign
        };
    };
    match function.call {
        Ok(node) if function.is_sequence => {
            let nodes = driver.beneath(node).into_iter();
            let steps = nodes.filter(|&node| matches!(driver.nodes[node], Make::Step(_)));
            Kind::Sequence {
                steps: steps.count(),
            }
        }
        _ => Kind::Rust {
            name: function.name.rsplit("::").next().unwrap_or_default(),
            is_public: function.public,
        },
    }
}

/// Sequences together get no more than the functions do, or than one long sequence if that is more.
fn shares(kinds: &[Kind<'_>]) -> Vec<usize> {
    let mut namesakes = HashMap::new();
    let share = |kind: &Kind<'_>| match *kind {
        Kind::Lead | Kind::Foreign => FUNCTION,
        Kind::Sequence { steps } => FUNCTION / 2 * steps.clamp(2, MOST_STEPS),
        Kind::Rust { name, is_public } => {
            let count = namesakes.entry(name.to_owned()).or_insert(0);
            *count += 1;
            let whole = if is_public { FUNCTION } else { FUNCTION / 2 };
            (whole * NAMESAKES / NAMESAKES.max(*count)).max(1)
        }
    };
    let mut shares = Vec::from_iter(kinds.iter().map(share));
    let is_sequence = |kind: &Kind<'_>| matches!(kind, Kind::Sequence { .. });
    let is_lead = |kind: &Kind<'_>| matches!(kind, Kind::Lead);
    let total = |shares: &[usize], is_counted: &dyn Fn(&Kind<'_>) -> bool| -> usize {
        let counted = shares
            .iter()
            .zip(kinds)
            .filter(|(_, kind)| is_counted(kind));
        counted.map(|(own, _)| own).sum()
    };
    let limit = |shares: &mut [usize], is_limited: &dyn Fn(&Kind<'_>) -> bool, most: usize| {
        let wanted = total(shares, is_limited).max(most);
        for (own, _) in shares
            .iter_mut()
            .zip(kinds)
            .filter(|(_, kind)| is_limited(kind))
        {
            *own = (*own * most / wanted).max(1);
        }
    };
    let functions = total(&shares, &|kind| !is_sequence(kind) && !is_lead(kind));
    limit(
        &mut shares,
        &is_sequence,
        functions.max(FUNCTION / 2 * MOST_STEPS),
    );
    let others = total(&shares, &|kind| !is_lead(kind));
    limit(
        &mut shares,
        &is_lead,
        (others / 3).max(LEADS_WORTH * FUNCTION),
    );
    shares
}

/// Small functions finish early and leave their time to what follows, so the large ones come later, and
/// the sequences after those. `time` is that of all cores together. If it is limited, public functions come
/// before private ones, as their faults can be tried as programs at once, and last come the entries
/// that may get no turn.
pub(super) fn turns<'a>(
    survey: &Survey,
    libraries: &Libraries<'_>,
    entries: &'a [Listed],
    time: Option<Duration>,
) -> Vec<Turn<'a>> {
    let size = |listed: &Listed| survey.indices[listed.program].reach(listed.function).size;
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_cached_key(|listed| (time.is_some() && !listed.exported, size(listed)));
    let kinds = Vec::from_iter(entries.iter().map(|listed| kind(survey, libraries, listed)));
    let shares = shares(&kinds);
    let total = shares.iter().sum::<usize>() as f64;
    let turns = entries
        .into_iter()
        .zip(shares)
        .map(|(listed, shares)| Turn { listed, shares });
    let mut turns = Vec::from_iter(turns.zip(kinds));
    turns.sort_by_key(|(turn, kind)| {
        let is_crumb = time.is_some_and(|time| time.mul_f64(turn.shares as f64 / total) < CRUMB);
        let is_sequence = matches!(kind, Kind::Sequence { .. });
        (
            is_crumb,
            is_sequence,
            (is_crumb || is_sequence).then_some(Reverse(turn.shares)),
        )
    });
    turns.into_iter().map(|(turn, _)| turn).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_crate_keeps_its_time_beside_a_large_library() {
        let mut kinds = vec![Kind::Lead; 512];
        kinds.push(Kind::Rust {
            name: "read",
            is_public: true,
        });
        let shares = shares(&kinds);
        assert_eq!(
            shares[..512].iter().sum::<usize>(),
            LEADS_WORTH * shares[512]
        );
    }

    #[test]
    fn namesakes_and_sequences_do_not_crowd_out_the_other_functions() {
        let function = |name| Kind::Rust {
            name,
            is_public: true,
        };
        let mut kinds = vec![function("load"); 64];
        kinds.push(function("read"));
        kinds.extend([Kind::Sequence { steps: 100 }; 100]);
        let shares = shares(&kinds);
        assert_eq!(
            [shares[7], shares[15], shares[63], shares[64]],
            [1024, 512, 128, 1024]
        );
        let (functions, sequences) = shares.split_at(65);
        assert!(sequences.iter().sum::<usize>() <= functions.iter().sum());
    }
}
