//! Stable names for functions, and a digest of all that each can reach.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::Path;
use std::sync::OnceLock;

use ucsan_model::{Body, FunctionId, Program, SiteKind, Symbol, Unit};

/// The same in every process.
pub(crate) fn digest(value: &impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest()
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Reach {
    /// Changes with the code and the data that a function can reach.
    pub digest: u64,
    /// How many functions and globals that is.
    pub size: usize,
    calls_pointers: bool,
}

#[derive(Default)]
pub(crate) struct Graph {
    /// What each of the user's definitions adds to a [`Reach`] by itself.
    own: HashMap<Symbol, Reach>,
    reaches: HashMap<FunctionId, OnceLock<Reach>>,
    /// The digest of all that a call through a pointer can reach.
    pointed_to: u64,
    callers: HashMap<FunctionId, Vec<FunctionId>>,
    /// Names that stay the same from build to build.
    labels: HashMap<FunctionId, String>,
    by_label: HashMap<String, FunctionId>,
}

impl Graph {
    pub fn new(program: &Program) -> Self {
        let calls = program.call_graph();
        let mut graph = Self::default();
        for unit in program.units() {
            for (index, global) in (0..).zip(&unit.globals) {
                let id = ucsan_model::GlobalId::new(unit.id, index);
                if global.local || calls.owner(&global.symbol) == Some(id) {
                    let own = Reach {
                        digest: digest(&(global.hash, global.size, global.constant)),
                        size: 1,
                        calls_pointers: false,
                    };
                    graph.own.insert(Symbol::Global(id), own);
                }
            }
        }
        for (id, function) in program.entries() {
            let (Some(unit), Some(body)) = (program.unit(id.unit()), &function.body) else {
                continue;
            };
            let mut sites = unit.sites_in(body).iter();
            let own = Reach {
                digest: digest(&(&function.symbol, body.hash, shape(unit, body))),
                size: 1,
                calls_pointers: sites.any(|site| site.kind == SiteKind::Call { callee: None }),
            };
            graph.own.insert(Symbol::Function(id), own);
            graph.reaches.insert(id, OnceLock::new());
            graph.callers.insert(id, calls.callers(id).to_vec());
            let file = Path::new(&unit.source).file_name().unwrap_or_default();
            let mut label = format!("{}:{}", file.display(), function.symbol);
            while graph.by_label.contains_key(&label) {
                label.push('\'');
            }
            graph.by_label.insert(label.clone(), id);
            graph.labels.insert(id, label);
        }
        graph.add_driver_calls(program);
        graph.pointed_to = graph.sum(program, calls.address_taken()).digest;
        graph
    }

    /// Makes the driver of each safe public function a caller of the driver of each private function
    /// that it reaches. A generic function has many copies, which only their place ties together.
    fn add_driver_calls(&mut self, program: &Program) {
        let starts = program.starts();
        let drivers = starts.filter_map(|(id, _)| Some((id, program.driven(id)?.1)));
        let (public, private): (Vec<_>, Vec<_>) = drivers.partition(|(_, own)| own.public);
        if private.is_empty() {
            return;
        }
        for (caller, _) in public.into_iter().filter(|(_, own)| !own.is_unsafe) {
            let within = |used: Symbol| used.function().is_some() && used.unit() == caller.unit();
            let reached = (program.call_graph()).reachable([Symbol::Function(caller)], within);
            let place = |used: Symbol| {
                let position = program.body(used.function()?)?.position?;
                Some((
                    program.unit(used.unit())?.string(position.file),
                    position.line,
                ))
            };
            let places: HashSet<_> = reached.filter_map(place).collect();
            for (callee, own) in &private {
                if places.contains(&(&*own.file, own.line)) {
                    self.callers.entry(*callee).or_default().push(caller);
                }
            }
        }
    }

    pub fn label(&self, id: FunctionId) -> &str {
        self.labels.get(&id).map_or("", String::as_str)
    }

    pub fn labelled(&self, label: &str) -> Option<FunctionId> {
        self.by_label.get(label).copied()
    }

    /// The entries from which a search calls this one.
    pub fn callers(&self, id: FunctionId) -> &[FunctionId] {
        self.callers.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn reach(&self, program: &Program, id: FunctionId) -> Reach {
        let Some(known) = self.reaches.get(&id) else {
            return Reach::default();
        };
        *known.get_or_init(|| {
            let mut reach = self.sum(program, &[id]);
            if reach.calls_pointers {
                reach.digest = digest(&(reach.digest, self.pointed_to));
            }
            reach
        })
    }

    fn sum<'a>(
        &self,
        program: &Program,
        starts: impl IntoIterator<Item = &'a FunctionId>,
    ) -> Reach {
        let starts = starts.into_iter().copied().map(Symbol::Function);
        let is_users = |used: Symbol| program.unit(used.unit()).is_some_and(|unit| !unit.is_model);
        let mut sum = Reach::default();
        for symbol in program.call_graph().reachable(starts, is_users) {
            if let Some(own) = self.own.get(&symbol) {
                sum.digest = sum.digest.wrapping_add(own.digest);
                sum.size += own.size;
                sum.calls_pointers |= own.calls_pointers;
            }
        }
        sum
    }
}

/// Where a function's sites lie relative to its start, which stays the same when it moves.
fn shape(unit: &Unit, body: &Body) -> Vec<(u32, u32)> {
    let start = body.position.map_or(0, |at| at.line);
    let sites = unit.sites_in(body).iter();
    sites
        .filter_map(|site| site.positions.last())
        .map(|at| (at.line.saturating_sub(start), at.column))
        .collect()
}
