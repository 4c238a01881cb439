//! Which functions and globals of a program use which others.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;

use crate::ids::{FunctionId, GlobalId};
use crate::unit::{SiteKind, Unit};

/// A function or a global as one unit names it, so a declaration or a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    Function(FunctionId),
    Global(GlobalId),
}

/// An edge leads from a body or an initialiser to each symbol that it mentions, and from a
/// declaration to the definition that the linker chose. A copy of a function that the linker
/// dropped counts as a declaration.
#[derive(Debug, Default)]
pub struct CallGraph {
    nodes: IndexMap<Symbol, Node>,
    address_taken: BTreeSet<FunctionId>,
    /// For each name that all units can see, the global that stands for it.
    owners: HashMap<String, GlobalId>,
}

/// The numbers are indices in [`CallGraph::nodes`].
#[derive(Debug, Default)]
struct Node {
    uses: Vec<usize>,
    users: Vec<usize>,
    callers: Vec<FunctionId>,
}

impl Symbol {
    pub fn function(self) -> Option<FunctionId> {
        match self {
            Self::Function(id) => Some(id),
            Self::Global(_) => None,
        }
    }

    pub fn global(self) -> Option<GlobalId> {
        match self {
            Self::Function(_) => None,
            Self::Global(id) => Some(id),
        }
    }

    /// The id of the unit that names it.
    pub fn unit(self) -> u64 {
        match self {
            Self::Function(id) => id.unit(),
            Self::Global(id) => id.unit(),
        }
    }
}

impl CallGraph {
    /// `definition` gives the function that the linker chose for a unit's use of one.
    pub(crate) fn new(
        units: &[Unit],
        definition: impl Fn(FunctionId) -> Option<FunctionId>,
    ) -> Self {
        let mut graph = Self {
            owners: owners(units),
            ..Self::default()
        };
        for unit in units {
            let functions = (0..unit.functions.len() as u32).map(|at| function(unit, at));
            let globals = (0..unit.globals.len() as u32).map(|at| global(unit, at));
            for symbol in functions.chain(globals) {
                graph.nodes.insert(symbol, Node::default());
            }
        }
        for unit in units {
            graph.add_edges(unit, &definition);
            if !unit.is_model {
                graph.add_calls(unit, &definition);
            }
        }
        graph
    }

    fn add_edges(&mut self, unit: &Unit, definition: impl Fn(FunctionId) -> Option<FunctionId>) {
        let mentions = |functions: &[u32], globals: &[u32]| -> Vec<Symbol> {
            let functions = functions.iter().map(|&index| function(unit, index));
            let globals = globals.iter().map(|&index| global(unit, index));
            functions.chain(globals).collect()
        };
        for (index, own) in (0..).zip(&unit.functions) {
            let id = FunctionId::new(unit.id, index);
            let used = match (definition(id), &own.body) {
                (Some(chosen), _) if chosen != id => vec![Symbol::Function(chosen)],
                (_, Some(body)) => mentions(&body.uses_functions, &body.uses_globals),
                (_, None) => Vec::new(),
            };
            self.link(Symbol::Function(id), used);
        }
        for (index, own) in (0..).zip(&unit.globals) {
            let mut used = mentions(&own.uses_functions, &own.uses_globals);
            if !own.local {
                used.extend(self.owner(&own.symbol).map(Symbol::Global));
            }
            self.link(global(unit, index), used);
        }
    }

    fn link(&mut self, from: Symbol, used: Vec<Symbol>) {
        let from = self.nodes.entry(from).index();
        for symbol in used {
            if let Some(to) = self.nodes.get_index_of(&symbol) {
                self.nodes[from].uses.push(to);
                self.nodes[to].users.push(from);
            }
        }
    }

    /// Sorts what a unit mentions into what it calls by name and what it takes the address of.
    fn add_calls(&mut self, unit: &Unit, definition: impl Fn(FunctionId) -> Option<FunctionId>) {
        let chosen = |&index: &u32| definition(FunctionId::new(unit.id, index));
        let stored = unit.globals.iter().flat_map(|own| &own.uses_functions);
        self.address_taken.extend(stored.filter_map(chosen));
        for (index, own) in (0..).zip(&unit.functions) {
            let Some(body) = &own.body else { continue };
            let sites = unit.sites_in(body).iter();
            let called: BTreeSet<u32> = sites
                .filter_map(|site| match site.kind {
                    SiteKind::Call { callee } => callee,
                    _ => None,
                })
                .collect();
            let taken = body.uses_functions.iter().filter(|at| !called.contains(at));
            self.address_taken.extend(taken.filter_map(chosen));

            let caller = FunctionId::new(unit.id, index);
            if chosen(&index) != Some(caller) {
                continue;
            }
            for callee in called.iter().filter_map(chosen) {
                if callee != caller {
                    self.nodes[&Symbol::Function(callee)].callers.push(caller);
                }
            }
        }
    }

    /// `starts`, and all that they use however indirectly, each once. The walk only steps to a
    /// symbol for which `follow` holds, and goes no further than the iterator is driven.
    pub fn reachable(
        &self,
        starts: impl IntoIterator<Item = Symbol>,
        follow: impl FnMut(Symbol) -> bool,
    ) -> impl Iterator<Item = Symbol> {
        self.walk(starts, |node| &node.uses, follow)
    }

    /// As [`Self::reachable`], against the edges: `ends`, and all that use them.
    pub fn reaching(
        &self,
        ends: impl IntoIterator<Item = Symbol>,
        follow: impl FnMut(Symbol) -> bool,
    ) -> impl Iterator<Item = Symbol> {
        self.walk(ends, |node| &node.users, follow)
    }

    fn walk(
        &self,
        starts: impl IntoIterator<Item = Symbol>,
        edges: fn(&Node) -> &Vec<usize>,
        mut follow: impl FnMut(Symbol) -> bool,
    ) -> impl Iterator<Item = Symbol> {
        let mut seen = vec![false; self.nodes.len()];
        let mut left = Vec::new();
        for symbol in starts {
            if let Some(start) = self.nodes.get_index_of(&symbol)
                && !std::mem::replace(&mut seen[start], true)
            {
                left.push(start);
            }
        }
        std::iter::from_fn(move || {
            let (&symbol, node) = self.nodes.get_index(left.pop()?)?;
            for &next in edges(node) {
                if !seen[next] && follow(self.nodes.keys()[next]) {
                    seen[next] = true;
                    left.push(next);
                }
            }
            Some(symbol)
        })
    }

    /// The symbols that have an edge to this one.
    pub fn users(&self, symbol: Symbol) -> impl Iterator<Item = Symbol> {
        let users = self.nodes.get(&symbol).map_or(&[][..], |node| &node.users);
        users.iter().map(|&user| self.nodes.keys()[user])
    }

    /// The user's other functions that call this definition by name, in link order.
    pub fn callers(&self, id: FunctionId) -> &[FunctionId] {
        let node = self.nodes.get(&Symbol::Function(id));
        node.map_or(&[], |node| &node.callers)
    }

    /// The definitions that the user's code or data mention other than by calling them.
    pub fn address_taken(&self) -> &BTreeSet<FunctionId> {
        &self.address_taken
    }

    /// The global that stands for a name which all units can see: its definition, or else the
    /// declaration that takes it to be largest.
    pub fn owner(&self, symbol: &str) -> Option<GlobalId> {
        self.owners.get(symbol).copied()
    }
}

fn function(unit: &Unit, index: u32) -> Symbol {
    Symbol::Function(FunctionId::new(unit.id, index))
}

fn global(unit: &Unit, index: u32) -> Symbol {
    Symbol::Global(GlobalId::new(unit.id, index))
}

fn owners(units: &[Unit]) -> HashMap<String, GlobalId> {
    let mut best = HashMap::<&str, (u64, GlobalId)>::new();
    for unit in units {
        for (index, own) in (0..).zip(&unit.globals).filter(|(_, own)| !own.local) {
            let rank = if own.defined { u64::MAX } else { own.size };
            if best.get(&*own.symbol).is_none_or(|known| rank > known.0) {
                best.insert(&own.symbol, (rank, GlobalId::new(unit.id, index)));
            }
        }
    }
    let named = |(symbol, (_, id)): (&str, (u64, GlobalId))| (symbol.to_owned(), id);
    best.into_iter().map(named).collect()
}
