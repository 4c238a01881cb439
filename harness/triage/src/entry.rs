//! What a report says of one search as a whole: its verdict, its gaps and its coverage.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use ucsan_explorer::Summary;
use ucsan_model::{
    Branch, Coverage, Entry, Finding, FunctionId, Place, Remark, Report, SourceMap, UnsafeBlock,
    Verdict, bare_name, in_seconds, is_system_file,
};

pub(crate) fn report(
    sources: &SourceMap<'_>,
    function: FunctionId,
    summary: &Summary,
    findings: Vec<Finding>,
) -> Report {
    let mut entry = entry(sources, function, summary);
    // A search is not complete if the driver builds only some of the values of a type.
    for limit in ucsan_drivers::rust::limits(sources.program, function) {
        entry.gaps.push(limit.into());
        if entry.verdict == Verdict::Complete {
            entry.verdict = Verdict::Bounded;
        }
    }
    if entry.verdict == Verdict::Bugs && findings.is_empty() {
        entry.verdict = Verdict::Bounded;
        entry.gaps.push("the function's job is to abort".into());
    }
    Report {
        entries: vec![entry],
        findings,
        unsafe_blocks: reached_blocks(sources, function, summary),
        // Merging sorts the branches, and joins the copies that templates and inlining made.
        ..Report::merged([branches(sources, summary)])
    }
}

fn entry(sources: &SourceMap<'_>, function: FunctionId, summary: &Summary) -> Entry {
    let mut gaps = Vec::new();
    for gap in &summary.gaps {
        let place = gap.site.and_then(|site| sources.innermost(&[site]));
        gaps.push(Remark::from(gap.reason.to_string()).at(place));
    }
    gaps.dedup();
    let sites = &summary.coverage.sites;
    let definition = sources.definition(function);
    Entry {
        entry: bare_name(sources.program.symbol(function)),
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
        seconds: in_seconds(summary.timing.elapsed),
        gaps,
        search: Some(summary.search.clone()),
    }
}

/// The unsafe blocks of a Rust entry's crate that its runs entered.
fn reached_blocks(
    sources: &SourceMap<'_>,
    entry: FunctionId,
    summary: &Summary,
) -> Vec<UnsafeBlock> {
    let program = sources.program;
    let sites = summary.coverage.unsafe_sites.iter();
    let places = Vec::from_iter(sites.filter_map(|&site| program.locations(site).next()));
    let blocks = program
        .driven(entry)
        .into_iter()
        .flat_map(|(driver, _)| &driver.unsafe_blocks);
    let reached = blocks.filter(|own| {
        places
            .iter()
            .any(|at| own.holds(at.file, at.line, at.column))
    });
    reached.map(|own| own.reported(sources, true)).collect()
}

pub(crate) fn unreached(sources: &SourceMap<'_>, summary: &Summary) -> Vec<Place> {
    // The instances of a template, and the copies of an inline function, count as one.
    let mut is_reached = BTreeMap::<(String, u32), (Place, bool)>::new();
    let sites = summary.coverage.sites.iter();
    for (owner, sites) in &sites.chunk_by(|&(&site, _)| sources.program.owner(site)) {
        let Some(place) = owner.map(|owner| sources.definition(owner)) else {
            continue;
        };
        let key = (place.file.clone(), place.line);
        let (_, reached) = is_reached.entry(key).or_insert((place, false));
        *reached |= sites.flat_map(|(_, taken)| taken).any(|&taken| taken);
    }
    let missed = is_reached.into_values().filter(|(_, reached)| !reached);
    let places = missed.map(|(place, _)| place);
    let is_users = |place: &Place| place.line > 0 && !is_system_file(&place.file);
    places.filter(is_users).collect()
}

/// A report of nothing but the branches in the user's sources.
fn branches(sources: &SourceMap<'_>, summary: &Summary) -> Report {
    let program = sources.program;
    let mut report = Report::default();
    let mut shown_names = HashMap::new();
    let mut next_index = HashMap::new();
    for (&site, &taken) in &summary.coverage.sites {
        let at = program.locations(site).next();
        let Some(at) = at.filter(|at| at.line > 0 && !is_system_file(at.file)) else {
            continue;
        };
        let index = next_index.entry((program.owner(site), at)).or_insert(0);
        let file = (shown_names.entry(at.file)).or_insert_with(|| sources.shown(at.file));
        let in_file = report.branches.entry(file.clone()).or_default();
        in_file.push(Branch {
            line: at.line,
            column: at.column,
            index: *index,
            taken,
            by_calls: [false; 2],
        });
        *index += 1;
    }
    report
}
