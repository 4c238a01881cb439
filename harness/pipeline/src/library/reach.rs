//! What the call graph says of a library's public functions.

use std::collections::HashSet;

use itertools::Itertools;
use ucsan_drivers::c::Api;
use ucsan_drivers::c::api::{ClassIndex, Function, Parameter};
use ucsan_drivers::c::contracts::{Effect, Role, Source};
use ucsan_model::{Finding, FunctionId, Program, SiteKind, Symbol, bare_name};
use ucsan_runtime::library::paths::takes_path;

/// Two functions do the same work if they share this much of the decisions of the smaller one,
const SHARED: f64 = 0.8;
/// and if that is this much of the whole library's.
const SUBSTANTIAL: f64 = 0.1;

fn is_function(symbol: Symbol) -> bool {
    symbol.function().is_some()
}

/// The functions that lead to the place of some finding.
pub(super) fn leading_to(program: &Program, leads: &[&Finding]) -> HashSet<FunctionId> {
    let names: HashSet<_> = leads.iter().map(|lead| &lead.place.function).collect();
    let all = program.entries().map(|(id, _)| id);
    let ends = all.filter(|&id| names.contains(&bare_name(program.symbol(id))));
    let graph = program.call_graph();
    let reaching = graph.reaching(ends.map(Symbol::Function), is_function);
    reaching.filter_map(Symbol::function).collect()
}

/// In a library that opens nothing, a string that is named like a path is only text.
pub(super) fn find_users_of_files(api: &mut Api, program: &Program) {
    let is_users = |id: &FunctionId| program.unit(id.unit()).is_some_and(|unit| !unit.is_model);
    let all = program.functions().map(|(id, _)| id).filter(is_users);
    let ends = all.filter(|&id| program.body(id).is_none() && takes_path(program.symbol(id)));
    let users: HashSet<_> = (program
        .call_graph()
        .reaching(ends.map(Symbol::Function), |_| true))
    .collect();
    for function in &mut api.functions {
        let defined = program.definition_of(&function.symbol);
        function.touches_files = defined.map_or(!users.is_empty(), |id| {
            users.contains(&Symbol::Function(id))
        });
        for parameter in function.parameters.iter_mut().filter(|_| users.is_empty()) {
            parameter
                .contract
                .names_file
                .take_if(|source| *source == Source::Name);
        }
    }
}

pub(super) fn find_global_functions(api: &mut Api, program: &Program) {
    let is_writable = |symbol: Symbol| {
        let global = symbol.global().and_then(|id| program.global(id));
        global.is_some_and(|global| !global.constant)
    };
    for function in &mut api.functions {
        let is_number = |own: &Parameter| own.contract.role == Role::Number;
        let is_on_nothing =
            function.parameters.iter().all(is_number) && !function.result.can_be_null();
        let start = program
            .definition_of(&function.symbol)
            .filter(|_| is_on_nothing);
        let mut used = program
            .call_graph()
            .reachable(start.map(Symbol::Function), |_| true);
        function.is_global = used.any(is_writable);
    }
}

/// The class of the object that a function changes, and that of the items which it draws from that
/// or gives to it.
fn stream_and_item(api: &Api, function: &Function) -> Option<(ClassIndex, ClassIndex)> {
    let [stream, item] = &function.parameters[..] else {
        return None;
    };
    let is_changed =
        stream.ty.is_mutable_object() && stream.contract.role == Role::Object(Effect::Uses);
    let item = item
        .ty
        .class()
        .filter(|&class| api.classes[class].is_callers);
    stream.ty.class().zip(item).filter(|_| is_changed)
}

/// Two functions that run the same machinery on one stream, each for another kind of item, are layers
/// of one another, such as tokens and events. Each expects to be the only one that moves the stream on.
pub(super) fn keep_layers_apart(api: &mut Api, program: &Program) {
    let decisions = |id: FunctionId| {
        let sites = program.sites_of(id).filter(|&site| !program.in_model(site));
        let kinds = sites.filter_map(|site| Some(&program.site(site)?.kind));
        kinds.filter(|kind| **kind == SiteKind::Branch).count() as f64
    };
    let all: f64 = program.entries().map(|(id, _)| decisions(id)).sum();
    let layers = api.functions.iter().enumerate().filter_map(|(index, own)| {
        let classes = stream_and_item(api, own)?;
        let start = Symbol::Function(program.definition_of(&own.symbol)?);
        let reached = program.call_graph().reachable([start], is_function);
        let reached: HashSet<_> = reached.filter_map(Symbol::function).collect();
        let size: f64 = reached.iter().copied().map(decisions).sum();
        (size >= all * SUBSTANTIAL).then_some((index, classes, reached, size))
    });
    let layers: Vec<_> = layers.collect();
    for (index, (stream, item), reached, size) in &layers {
        let rivals = layers.iter().filter(|(_, classes, theirs, their_size)| {
            let shared = || {
                reached
                    .intersection(theirs)
                    .copied()
                    .map(decisions)
                    .sum::<f64>()
            };
            classes.0 == *stream && classes.1 != *item && shared() >= size.min(*their_size) * SHARED
        });
        let rivals = rivals.map(|(other, ..)| *other).collect_vec();
        if !rivals.is_empty() {
            (api.functions[*index].not_with).get_or_insert((rivals, Source::Behaviour));
        }
    }
}
