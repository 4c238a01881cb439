//! Replays the seeds that have [`Switches::run_initialisers`](crate::Switches), as those of scans have
//! in format version 1. No search sets it: a scan learns from real calls what has to come first.

use rustc_hash::FxHashSet;
use ucsan_model::{Body, FunctionId, Program, Symbol, Unit};
use ucsan_runtime::abi::MAX_INITIALISERS;
use ucsan_runtime::library;

use super::sites::is_indirect_call;
use crate::task::Task;

/// What the name of such a function holds.
const WORDS: [&str; 7] = ["init", "setup", "make", "build", "gen", "fill", "compute"];
/// It runs before every run, so it may reach only this many functions.
const MOST_FUNCTIONS: usize = 8;
const SMALLEST_TABLE: u64 = 16;

/// A global by a name that all units agree on: its symbol, and its unit if only that can see it.
pub(crate) type Name<'a> = (&'a str, Option<u64>);

/// What the code under one function uses. The initial values of globals are not looked into.
#[derive(Default)]
struct Reach<'a> {
    bodies: Vec<FunctionId>,
    /// The writable globals.
    globals: FxHashSet<Name<'a>>,
    /// Those of them that are large enough to be tables.
    tables: FxHashSet<Name<'a>>,
    /// Whether it calls something that would be a stub.
    open: bool,
}

/// The walk stops once it has found more than `most` bodies.
fn reach(program: &Program, start: FunctionId, most: usize) -> Reach<'_> {
    let mut reach = Reach::default();
    let follow = |symbol: Symbol| {
        if let Some(global) = symbol.global().and_then(|id| program.global(id))
            && !global.constant
        {
            let name = (&*global.symbol, global.local.then_some(symbol.unit()));
            reach.globals.insert(name);
            if global.size >= SMALLEST_TABLE || global.size == 0 {
                reach.tables.insert(name);
            }
        }
        symbol.function().is_some()
    };
    let used = program
        .call_graph()
        .reachable([Symbol::Function(start)], follow);
    // A declaration that has a definition only leads on to that.
    let is_final = |&id: &FunctionId| program.resolve(id).is_none_or(|chosen| chosen == id);
    for id in used.filter_map(Symbol::function).filter(is_final) {
        if program.body(id).is_some() {
            reach.bodies.push(id);
        } else {
            let symbol = program.symbol(id);
            reach.open |= !symbol.starts_with("llvm.") && library::primitive(symbol).is_none();
        }
        if reach.bodies.len() > most {
            break;
        }
    }
    reach
}

/// Finds the functions that run before the entry, and the globals that they use. Those start from
/// their initial values instead of being input.
///
/// Each takes no argument, is named like one that sets something up, is small, calls nothing
/// unknown, and uses a writable table that the entry can reach too.
pub(crate) fn find<'a>(
    program: &'a Program,
    task: &Task,
) -> (Vec<FunctionId>, FxHashSet<Name<'a>>) {
    let mut found = Vec::new();
    let mut globals = FxHashSet::default();
    let mut used = None;
    // A harness calls all that it needs.
    if !task.switches.run_initialisers || program.is_harness(task.entry) {
        return (found, globals);
    }
    let is_candidate = |body: &Body| {
        let is_in_name = |word: &&str| body.name.to_lowercase().contains(word);
        body.arguments.is_empty() && WORDS.iter().any(is_in_name)
    };
    for (id, function) in program.entries() {
        // Rust sets up its statics when it first uses them.
        let in_crate = program.unit(id.unit()).is_some_and(Unit::is_rust_crate);
        if in_crate || id == task.entry || !function.body.as_ref().is_some_and(is_candidate) {
            continue;
        }
        let own = reach(program, id, MOST_FUNCTIONS);
        let mut sites = own.bodies.iter().flat_map(|&id| program.sites_of(id));
        let is_indirect = |site| is_indirect_call(program, site);
        let is_plain = own.bodies.len() <= MOST_FUNCTIONS && !own.open && !sites.any(is_indirect);
        if is_plain && found.len() < MAX_INITIALISERS {
            let used = used.get_or_insert_with(|| reach(program, task.entry, usize::MAX).globals);
            let is_needed = |table| used.contains(table) && !globals.contains(table);
            if own.tables.iter().any(is_needed) {
                found.push(id);
                globals.extend(own.globals);
            }
        }
    }
    (found, globals)
}
