//! Finds the functions that fill tables which the entry uses, to run them before it.

use rustc_hash::FxHashSet;
use ucsan_model::{Body, FunctionId, GlobalId, Program, SiteId, SiteKind};
use ucsan_runtime::abi::MAX_INITIALISERS;
use ucsan_runtime::library;

use crate::Task;

/// What the name of such a function holds.
const WORDS: [&str; 7] = ["init", "setup", "make", "build", "gen", "fill", "compute"];
/// It runs before every run, so it may reach only this many functions.
const MOST_FUNCTIONS: usize = 8;
const SMALLEST_TABLE: u64 = 16;

/// A global by a name that all units agree on: its symbol, and its unit if only that can see it.
pub(crate) type Name<'a> = (&'a str, Option<u64>);

/// The functions that one can reach, and the writable globals that they use, with their sizes.
#[derive(Default)]
struct Reach<'a> {
    bodies: Vec<(FunctionId, &'a Body)>,
    globals: FxHashSet<Name<'a>>,
    tables: FxHashSet<Name<'a>>,
    /// Whether it calls something that would be a stub.
    open: bool,
}

fn reach(program: &Program, start: FunctionId, most: usize) -> Reach<'_> {
    let (mut reach, mut left, mut seen) = (Reach::default(), vec![start], FxHashSet::default());
    while let Some(used) = left.pop().filter(|_| reach.bodies.len() <= most) {
        let id = program.resolve(used).unwrap_or(used);
        let Some(function) = program.function(id).filter(|_| seen.insert(id)) else {
            continue;
        };
        let Some(body) = &function.body else {
            let symbol = &function.symbol;
            reach.open |= !symbol.starts_with("llvm.") && library::primitive(symbol).is_none();
            continue;
        };
        reach.bodies.push((id, body));
        left.extend(
            body.uses_functions
                .iter()
                .map(|&index| FunctionId::new(id.unit(), index)),
        );
        let globals = body
            .uses_globals
            .iter()
            .filter_map(|&index| program.global(GlobalId::new(id.unit(), index)));
        for global in globals.filter(|global| !global.constant) {
            let name = (&*global.symbol, global.local.then_some(id.unit()));
            reach.globals.insert(name);
            reach
                .tables
                .extend((global.size >= SMALLEST_TABLE || global.size == 0).then_some(name));
        }
    }
    reach
}

/// The functions that [`Switches::run_initialisers`](crate::Switches) runs before the entry.
///
/// Each takes no argument, is named like one that sets something up, is small, calls nothing
/// unknown, and uses a writable table that the entry can reach too.
pub fn initialisers(program: &Program, task: &Task) -> Vec<FunctionId> {
    find(program, task).0
}

/// With the globals that they use, which start from their initial values instead of being input.
pub(crate) fn find<'a>(
    program: &'a Program,
    task: &Task,
) -> (Vec<FunctionId>, FxHashSet<Name<'a>>) {
    let (mut found, mut globals, mut used) = (Vec::new(), FxHashSet::default(), None);
    if !task.switches.run_initialisers {
        return (found, globals);
    }
    for (id, function) in program.entries().filter(|&(id, _)| id != task.entry) {
        let is_named = |body: &Body| {
            WORDS
                .iter()
                .any(|word| body.name.to_lowercase().contains(word))
        };
        if !function
            .body
            .as_ref()
            .is_some_and(|body| body.arguments.is_empty() && is_named(body))
        {
            continue;
        }
        let own = reach(program, id, MOST_FUNCTIONS);
        let has = |kind: SiteKind| {
            let sites = own.bodies.iter().flat_map(|(id, body)| {
                body.sites
                    .clone()
                    .map(|index| SiteId::new(id.unit(), index))
            });
            { sites }.any(|site| program.site(site).is_some_and(|site| site.kind == kind))
        };
        let is_plain = own.bodies.len() <= MOST_FUNCTIONS
            && !own.open
            && !has(SiteKind::Call { callee: None });
        if is_plain && found.len() < MAX_INITIALISERS {
            let used = used.get_or_insert_with(|| reach(program, task.entry, usize::MAX).globals);
            if own
                .tables
                .iter()
                .any(|table| used.contains(table) && !globals.contains(table))
            {
                found.push(id);
                globals.extend(own.globals);
            }
        }
    }
    (found, globals)
}
