//! Who uses whom in a program, and a digest of all that each function can reach.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;

use ucsan_program::{Body, FunctionId, GlobalId, Program, SiteKind, Unit};

use crate::digest;

/// A function with a body, or a global.
#[derive(Default)]
struct Node {
    digest: u64,
    uses: Vec<usize>,
    calls_pointers: bool,
    callers: Vec<FunctionId>,
    reach: OnceLock<Reach>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Reach {
    /// Changes with the code and the data that a function can reach.
    pub digest: u64,
    /// How many functions and globals that is.
    pub size: usize,
    calls_pointers: bool,
}

pub(crate) struct Graph {
    nodes: Vec<Node>,
    functions: HashMap<FunctionId, usize>,
    /// The digest of all that a call through a pointer can reach.
    pointed_to: u64,
    /// Names that stay the same from build to build.
    labels: HashMap<FunctionId, String>,
    by_label: HashMap<String, FunctionId>,
}

impl Graph {
    pub fn new(program: &Program) -> Self {
        let functions: HashMap<_, _> = program.entries().map(|(id, _)| id).zip(0..).collect();
        let (mut globals, mut shared) = (HashMap::new(), HashMap::new());
        for unit in program.units() {
            for (index, global) in (0..).zip(&unit.globals) {
                let node = functions.len() + globals.len();
                globals.insert(GlobalId::new(unit.id, index), node);
                if global.defined && !global.local {
                    shared.entry(&global.symbol).or_insert(node);
                }
            }
        }
        let function = |unit: u64, index: u32| {
            functions
                .get(&program.resolve(FunctionId::new(unit, index))?)
                .copied()
        };
        let uses = |unit: u64, used_functions: &[u32], used_globals: &[u32]| -> Vec<usize> {
            let data = used_globals.iter().filter_map(|&index| {
                let id = GlobalId::new(unit, index);
                let global = program.global(id).filter(|global| !global.local);
                let owner = global.and_then(|global| shared.get(&global.symbol));
                owner.or(globals.get(&id)).copied()
            });
            let code = used_functions
                .iter()
                .filter_map(|&index| function(unit, index));
            code.chain(data).collect()
        };
        let mut nodes = Vec::new();
        nodes.resize_with(functions.len() + globals.len(), Node::default);
        for (&id, &node) in &globals {
            let Some(global) = program.global(id) else {
                continue;
            };
            nodes[node].digest = digest(&(global.hash, global.size, global.constant));
            nodes[node].uses = uses(id.unit(), &global.uses_functions, &global.uses_globals);
        }
        let (mut labels, mut by_label) = (HashMap::new(), HashMap::new());
        for (node, (id, own)) in program.entries().enumerate() {
            let (Some(unit), Some(body)) = (program.unit(id.unit()), &own.body) else {
                continue;
            };
            nodes[node].digest = digest(&(&own.symbol, body.hash, shape(unit, body)));
            nodes[node].uses = uses(unit.id, &body.uses_functions, &body.uses_globals);
            for site in sites(unit, body) {
                nodes[node].calls_pointers |= site.kind == SiteKind::Call { callee: None };
                if let SiteKind::Call {
                    callee: Some(index),
                } = site.kind
                    && let Some(callee) = function(unit.id, index).filter(|&callee| callee != node)
                    && nodes[callee].callers.last() != Some(&id)
                {
                    nodes[callee].callers.push(id);
                }
            }
            let file = Path::new(&unit.source).file_name().unwrap_or_default();
            let mut label = format!("{}:{}", file.display(), own.symbol);
            while by_label.contains_key(&label) {
                label.push('\'');
            }
            by_label.insert(label.clone(), id);
            labels.insert(id, label);
        }
        for (callee, caller) in program.driver_calls() {
            if let Some(&node) = functions.get(&callee) {
                nodes[node].callers.push(caller);
            }
        }
        let taken = program.address_taken().into_iter();
        let taken = taken.filter_map(|id| functions.get(&id).copied());
        Self {
            pointed_to: walk(&nodes, taken.collect()).digest,
            nodes,
            functions,
            labels,
            by_label,
        }
    }

    pub fn label(&self, id: FunctionId) -> &str {
        self.labels.get(&id).map_or("", String::as_str)
    }

    pub fn labelled(&self, label: &str) -> Option<FunctionId> {
        self.by_label.get(label).copied()
    }

    /// The other functions that call it by name.
    pub fn callers(&self, id: FunctionId) -> &[FunctionId] {
        self.functions
            .get(&id)
            .map_or(&[], |&node| &self.nodes[node].callers)
    }

    pub fn reach(&self, id: FunctionId) -> Reach {
        let Some(&start) = self.functions.get(&id) else {
            return Reach::default();
        };
        *self.nodes[start].reach.get_or_init(|| {
            let mut reach = walk(&self.nodes, vec![start]);
            if reach.calls_pointers {
                reach.digest = digest(&(reach.digest, self.pointed_to));
            }
            reach
        })
    }
}

fn walk(nodes: &[Node], mut left: Vec<usize>) -> Reach {
    let (mut reach, mut seen) = (Reach::default(), vec![false; nodes.len()]);
    left.iter().for_each(|&start| seen[start] = true);
    while let Some(node) = left.pop().map(|at| &nodes[at]) {
        reach.digest = reach.digest.wrapping_add(node.digest);
        reach.size += 1;
        reach.calls_pointers |= node.calls_pointers;
        left.extend(
            node.uses
                .iter()
                .filter(|&&used| !std::mem::replace(&mut seen[used], true)),
        );
    }
    reach
}

fn sites<'a>(unit: &'a Unit, body: &Body) -> &'a [ucsan_program::Site] {
    let range = body.sites.start as usize..body.sites.end as usize;
    unit.sites.get(range).unwrap_or_default()
}

/// Where a function's sites lie relative to its start, which stays the same when it moves.
fn shape(unit: &Unit, body: &Body) -> Vec<(u32, u32)> {
    let start = body.position.map_or(0, |at| at.line);
    let positions = sites(unit, body)
        .iter()
        .filter_map(|site| site.positions.last());
    positions
        .map(|at| (at.line.saturating_sub(start), at.column))
        .collect()
}
