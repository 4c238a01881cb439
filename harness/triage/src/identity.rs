//! Stable ids, and which faults share a root cause.
//!
//! Faults have one root cause if they are of one kind and are
//!
//! - on one line; or
//! - uses of an object that was allocated and freed at the same places, or of one uninitialised value; or
//! - in a scan of a library, writes by one function past the end of blocks that are allocated at one place;
//!   or
//! - alike, and made by one macro whose name is in capitals after a test of its own; or
//! - within three lines of each other, with no `case`, `else` or jump between, and break a check of the same
//!   object on the same inputs.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use ucsan_explorer::{Access, Region, Storage, Witness};
use ucsan_model::{Finding, Place, Program, SiteId, SiteKind, SourceMap};
use ucsan_runtime::abi::Code;
use ucsan_seeds::view::View;
use xxhash_rust::xxh3::xxh3_64;

use crate::causes;
use crate::fault::{code_of, faulting_object, region_of};

/// Hashes the kind, the file's name, the function, and the text of the line without its spacing.
/// Equal lines of one function are told apart by their order.
pub(crate) fn id(sources: &SourceMap<'_>, witness: &Witness, kind: &str, place: &Place) -> String {
    let program = sources.program;
    let definitions =
        (witness.stack.iter()).filter_map(|&site| Some(sources.definition(program.owner(site)?)));
    let mut enclosing = definitions.filter(|at| at.function == place.function);
    let start = enclosing.next().map_or(0, |at| at.line).min(place.line) as usize;
    let squeezed = |line: &Vec<u8>| -> Vec<u8> {
        let words = line.split(u8::is_ascii_whitespace);
        words.flatten().copied().collect()
    };
    let lines = sources.lines(&place.file);
    let within = match lines.get(start.saturating_sub(1)..place.line as usize) {
        Some([before @ .., line]) => {
            let text = squeezed(line);
            let equal = before.iter().filter(|other| squeezed(other) == text);
            format!("{} {}", text.escape_ascii(), equal.count())
        }
        _ if place.line > 0 => format!("line {}", place.line as usize - start),
        _ => format!("site {}", rank(program, witness.stack.first()).unwrap_or(0)),
    };
    let file = Path::new(&place.file).file_name().unwrap_or_default();
    let text = format!("{kind}\n{}\n{}\n{within}", file.display(), place.function);
    format!("{:08x}", xxh3_64(text.as_bytes()) as u32)
}

/// How many sites precede this one in its function.
fn rank(program: &Program, site: Option<&SiteId>) -> Option<u32> {
    let body = program.body(program.owner(*site?)?)?;
    site?.index().checked_sub(body.sites.start)
}

/// What faults with one cause have in common.
#[derive(PartialEq)]
pub(crate) enum Root {
    /// One object was freed too early or never initialised, wherever it is then used.
    State {
        code: u8,
        allocated: Vec<SiteId>,
        freed: Vec<SiteId>,
        offset: i64,
    },
    /// One test of these inputs is missing before a stretch of statements.
    Test {
        code: u8,
        function: String,
        object: Option<(String, Access)>,
        inputs: BTreeSet<String>,
    },
    /// The blocks of one allocation are too small for what a function writes.
    Room {
        function: String,
        allocated: Vec<SiteId>,
    },
    /// A macro has the mistake, wherever it is used.
    Macro {
        code: u8,
        name: String,
        access: Access,
    },
    Alone,
}

impl Root {
    /// A cause that the fault itself shows, whatever the path to it.
    fn shown_by(program: &Program, witness: &Witness, finding: &Finding) -> Option<Self> {
        let uninitialised = code_of(witness) == Some(Code::Uninitialised);
        let has_state = |region: &&Region| {
            !region.freed.is_empty() || uninitialised && !region.allocated.is_empty()
        };
        if let Some(region) = region_of(witness).filter(has_state) {
            return Some(Self::State {
                code: witness.code,
                allocated: region.allocated.clone(),
                freed: region.freed.clone(),
                offset: if uninitialised { region.offset } else { 0 },
            });
        }
        // All that a macro expands to has the place of its name.
        let place = &finding.place;
        let rest: String = place
            .source
            .chars()
            .skip(place.column.checked_sub(1)? as usize)
            .collect();
        let name = rest.split_once('(')?.0.trim_end();
        let is_macro = name.len() > 2
            && name
                .chars()
                .all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
        // A macro with no test, like an assertion, only meets a mistake that is made where it is used.
        let access = witness.fault.as_ref()?.access;
        let is_own = code_of(witness) != Some(Code::Abort) && follows_test(program, witness, place);
        (is_macro && is_own).then(|| Self::Macro {
            code: witness.code,
            name: name.into(),
            access,
        })
    }

    /// Of a fault in a program of public calls, whose path is not known.
    pub fn of_calls(program: &Program, witness: &Witness, finding: &Finding) -> Self {
        match Self::shown_by(program, witness, finding) {
            Some(Self::State {
                code,
                freed,
                offset,
                allocated,
            }) => Self::State {
                code,
                allocated: if freed.is_empty() {
                    innermost(program, &allocated)
                } else {
                    Vec::new()
                },
                freed: innermost(program, &freed),
                offset,
            },
            Some(root) => root,
            None if overflows_heap(witness) && finding.allocated.is_some() => Self::Room {
                function: finding.place.function.clone(),
                allocated: region_of(witness)
                    .map(|region| innermost(program, &region.allocated))
                    .unwrap_or_default(),
            },
            None => {
                let object =
                    region_of(witness)
                        .zip(witness.fault.as_ref())
                        .map(|(region, fault)| {
                            (
                                format!("{:?} {:?}", region.storage, finding.allocated),
                                fault.access,
                            )
                        });
                Self::Test {
                    code: witness.code,
                    function: finding.place.function.clone(),
                    object,
                    inputs: BTreeSet::new(),
                }
            }
        }
    }

    pub fn of(view: &View<'_>, witness: &Witness, finding: &Finding) -> Self {
        if let Some(root) = Self::shown_by(view.program, witness, finding) {
            return root;
        }
        let region = region_of(witness);
        let Some(check) = causes::broken_check(view.program, witness) else {
            return Self::Alone;
        };
        let object = region.zip(witness.fault.as_ref()).map(|(region, fault)| {
            let name = match faulting_object(witness) {
                Some(index) => view.name(index),
                None => format!("{:?} {:?}", region.storage, region.allocated.first()),
            };
            (format!("{name} {:?}", region.field), fault.access)
        });
        let parts = view.parts_in(&witness.formula, &[check]);
        Self::Test {
            code: witness.code,
            function: finding.place.function.clone(),
            object,
            inputs: parts.values().map(|leaf| leaf.path.to_string()).collect(),
        }
    }
}

/// Whether a branch with the very place of a fault comes before it, as happens only within a macro.
fn follows_test(program: &Program, witness: &Witness, place: &Place) -> bool {
    let is_there = |site: &SiteId| {
        let at = program.locations(*site).next();
        at.is_some_and(|at| (at.line, at.column) == (place.line, place.column))
    };
    let Some(&fault) = witness.stack.iter().find(|site| is_there(site)) else {
        return false;
    };
    let sites = program
        .owner(fault)
        .into_iter()
        .flat_map(|own| program.sites_of(own));
    let is_test = |site| {
        program
            .site(site)
            .is_some_and(|own| own.kind == SiteKind::Branch)
    };
    sites
        .take_while(|&site| site != fault)
        .any(|site| is_test(site) && is_there(&site))
}

/// The frames of an allocation or a free that say which one it is: any wrappers such as `xmalloc`, and
/// two more. The calls that led there are not part of the mistake.
fn innermost(program: &Program, stack: &[SiteId]) -> Vec<SiteId> {
    let is_in_wrapper = |site: &&SiteId| {
        let sites = program
            .owner(**site)
            .into_iter()
            .flat_map(|own| program.sites_of(own));
        let kinds = sites.filter_map(|site| Some(&program.site(site)?.kind));
        // Beside its call it may test a pointer, and give up.
        kinds
            .filter(|kind| matches!(kind, SiteKind::Branch | SiteKind::Call { .. }))
            .count()
            <= 3
    };
    let wrappers = stack.iter().take_while(is_in_wrapper).count();
    stack.iter().take(wrappers + 2).copied().collect()
}

fn overflows_heap(witness: &Witness) -> bool {
    let is_write = (witness.fault.as_ref()).is_some_and(|fault| fault.access == Access::Write);
    let is_past = |region: &Region| {
        region.storage == Storage::Heap && region.field.is_none() && region.offset > 0
    };
    is_write && region_of(witness).is_some_and(is_past)
}

/// Keeps, of each root cause, the first of its most confident findings.
pub(crate) fn group(mut found: Vec<(Finding, Root)>, sources: &SourceMap<'_>) -> Vec<Finding> {
    found.sort_by_key(|(finding, _)| (finding.place.file.clone(), finding.place.line));
    // Each with the line of its last member.
    let mut groups: Vec<(Finding, Root, u32)> = Vec::new();
    for (mut finding, root) in found {
        let line = finding.place.line;
        let joins = |(leader, known, last): &&mut (Finding, Root, u32)| match root {
            Root::Alone => false,
            Root::State { .. } | Root::Room { .. } | Root::Macro { .. } => *known == root,
            Root::Test { .. } => {
                *known == root
                    && leader.place.file == finding.place.file
                    && is_one_stretch(&sources.lines(&finding.place.file), *last, line)
            }
        };
        match groups.iter_mut().find(joins) {
            Some((leader, _, last)) => {
                let rank = |own: &Finding| (own.confidence, own.is_at_free());
                if rank(&finding) > rank(leader) {
                    std::mem::swap(leader, &mut finding);
                }
                leader.absorb(finding);
                *last = line;
            }
            None => groups.push((finding, root, line)),
        }
    }
    groups.into_iter().map(|(finding, ..)| finding).collect()
}

/// One bad access shows as several kinds of fault, by what happens to lie where it goes. The caller
/// counts as well as the place, which may be in a helper that many mistakes lead to.
pub(crate) fn join_symptoms(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| Reverse(finding.confidence));
    let mut joined: Vec<Finding> = Vec::new();
    for finding in findings {
        let is_same_access = |leader: &&mut Finding| {
            let caller = |own: &Finding| own.stack.get(1).map(|at| at.function.clone());
            leader.place == finding.place && caller(leader) == caller(&finding)
        };
        match joined.iter_mut().find(is_same_access) {
            Some(leader) => leader.absorb(finding),
            None => joined.push(finding),
        }
    }
    joined
}

/// Whether two lines are close, and nothing in or between them makes them alternatives.
fn is_one_stretch(lines: &[Vec<u8>], first: u32, last: u32) -> bool {
    const DIVIDERS: [&[u8]; 7] = [
        b"break",
        b"case",
        b"continue",
        b"default",
        b"else",
        b"goto",
        b"return",
    ];
    let stretch = lines.get((first as usize).saturating_sub(1)..last as usize);
    stretch.is_some_and(|stretch| {
        let words = |line| <[u8]>::split(line, |b| !b.is_ascii_alphanumeric() && *b != b'_');
        let mut words = stretch.iter().map(Vec::as_slice).flat_map(words);
        stretch.len() <= 4 && !words.any(|word| DIVIDERS.contains(&word))
    })
}
