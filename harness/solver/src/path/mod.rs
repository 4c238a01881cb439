//! What is known on one path: its facts, and the value of each node beneath them.
//!
//! A query adds its goals to the facts for a while, and tries changes to the input. A change is
//! evaluated upwards from the bytes that it touches, so facts about other bytes cost nothing.

mod bounds;
mod trial;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ucsan_runtime::abi::Op;

use crate::domain::{Range, Set};
use crate::facts::Fact;
use crate::graph::{ByteId, Expr, Graph};

#[derive(Clone, Copy, Default)]
struct NodeState {
    value: u128,
    /// One more than the index in `links` of the newest watched node that uses this one.
    users: u32,
    /// One more than the index in `facts` of the fact about this node.
    fact: u32,
    /// The index in `ranges` of this node's bounds, if the entry there is this node's.
    range: u32,
    /// The step of the trial in which the value last changed, or zero.
    moved: u32,
    /// The last walk that came by.
    visited: u32,
    valued: bool,
    /// Whether a trial keeps the value up to date.
    watched: bool,
    queued: bool,
    suspect: bool,
    relevant: bool,
}

#[derive(Clone, Copy, Default)]
struct ByteState {
    /// One more than the index in `links` of the newest watched node that reads this byte.
    users: u32,
    /// The value in this trial, if it has been given one.
    tried: Option<u8>,
}

/// An entry in a list of users.
#[derive(Clone, Copy)]
struct Link {
    user: Expr,
    next: u32,
}

struct PathFact {
    fact: Fact,
    concretised: bool,
}

#[derive(Default)]
pub(crate) struct Path {
    /// How many of the solver's conditions are among the facts.
    pub conditions: usize,
    nodes: Vec<NodeState>,
    bytes: Vec<ByteState>,
    links: Vec<Link>,
    /// There is at most one fact for each term.
    facts: Vec<PathFact>,
    valued: Vec<Expr>,
    watched: Vec<Expr>,
    /// How many `facts`, and how many `watched` nodes, belong to the path and not to a query.
    own_facts: usize,
    own_watched: usize,
    /// How many `facts` have watched terms.
    watched_facts: usize,
    stack: Vec<Expr>,

    /// The sets that the query's goals have narrowed, as they were before.
    narrowed: Vec<(usize, Set)>,
    /// The terms of the facts that bear on the query so far, those of its goals first.
    relevant: Vec<Expr>,
    goals: usize,
    ranges: Vec<(Expr, Range)>,
    /// Whether the relevant facts have been found to contradict each other.
    pub refuted: bool,

    tried: Vec<ByteId>,
    /// The nodes that the trial has changed, with their values before it.
    moved: Vec<(Expr, u128)>,
    queue: BinaryHeap<Reverse<Expr>>,
    /// Terms whose facts may be false in the trial. All others' are true.
    suspects: Vec<Expr>,
    step: u32,
    walk: u32,
    /// This counts evaluations, so that a search can bound its effort.
    pub work: u64,
}

impl Path {
    /// Forgets all facts and values.
    pub fn clear(&mut self, graph: &Graph) {
        for e in self.valued.drain(..) {
            self.nodes[e.index()] = NodeState::default();
            for &id in graph.bytes(e) {
                self.bytes[id as usize].users = 0;
            }
        }
        for known in self.facts.drain(..) {
            self.nodes[known.fact.term.index()].fact = 0;
        }
        self.links.clear();
        self.watched.clear();
        (self.conditions, self.own_facts, self.own_watched) = (0, 0, 0);
        self.watched_facts = 0;
    }

    /// Makes room for every node of `graph`.
    #[inline]
    pub fn cover(&mut self, graph: &Graph) {
        if self.nodes.len() < graph.len() {
            self.nodes.resize(graph.len(), NodeState::default());
            self.bytes.resize(graph.inputs.len(), ByteState::default());
        }
    }

    #[inline]
    fn known(&self, term: Expr) -> Option<&PathFact> {
        let number = self.nodes[term.index()].fact.checked_sub(1)?;
        Some(&self.facts[number as usize])
    }

    /// The values that the facts allow `term`, if there is one about it.
    #[inline]
    pub fn allowed(&self, term: Expr) -> Option<&Set> {
        self.known(term).map(|known| &known.fact.set)
    }

    /// Whether a concretisation has narrowed the fact about `term`.
    pub fn is_concretised(&self, term: Expr) -> bool {
        self.known(term).is_some_and(|known| known.concretised)
    }

    /// Adds a fact to the path.
    #[inline]
    pub fn assume(&mut self, fact: &Fact, concretised: bool) {
        self.restrict(fact, concretised);
        self.own_facts = self.facts.len();
    }

    #[inline]
    fn restrict(&mut self, fact: &Fact, concretised: bool) {
        let number = &mut self.nodes[fact.term.index()].fact;
        if *number == 0 {
            let fact = fact.clone();
            self.facts.push(PathFact { fact, concretised });
            *number = self.facts.len() as u32;
        } else {
            let known = &mut self.facts[*number as usize - 1];
            known.concretised |= concretised && !known.fact.set.is_subset(&fact.set);
            known.fact.set.intersect(&fact.set);
        }
    }

    /// Adds a fact until [`end_query`](Self::end_query).
    pub fn add_goal(&mut self, fact: &Fact) {
        let state = self.nodes[fact.term.index()];
        if state.fact != 0 && !state.relevant {
            let index = state.fact as usize - 1;
            let before = self.facts[index].fact.set.clone();
            self.narrowed.push((index, before));
        }
        self.restrict(fact, false);
        self.mark_relevant(fact.term);
        self.goals = self.relevant.len();
        self.refuted |= self.allowed(fact.term).is_some_and(Set::is_empty);
    }

    /// The terms of the query's goals.
    pub fn goals(&self) -> &[Expr] {
        &self.relevant[..self.goals]
    }

    /// The terms of the facts that have been looked at for this query, oldest first.
    pub fn relevant(&self) -> &[Expr] {
        &self.relevant
    }

    /// Notes that the fact about `term` bears on the query, and says whether that is news.
    #[inline]
    pub fn mark_relevant(&mut self, term: Expr) -> bool {
        let new = !std::mem::replace(&mut self.nodes[term.index()].relevant, true);
        if new {
            self.relevant.push(term);
        }
        new
    }

    /// Leaves only the goals and `terms` relevant.
    pub fn narrow_relevant(&mut self, terms: &[Expr]) {
        for e in self.relevant.drain(self.goals..) {
            self.nodes[e.index()].relevant = false;
        }
        for &term in terms {
            self.mark_relevant(term);
        }
    }

    /// Takes back the goals and the trial, and leaves in `relevant` what bore on the query.
    pub fn end_query(&mut self, graph: &Graph, relevant: &mut Vec<Expr>) {
        self.rewind();
        for (index, set) in self.narrowed.drain(..) {
            self.facts[index].fact.set = set;
        }
        for known in self.facts.drain(self.own_facts..) {
            self.nodes[known.fact.term.index()].fact = 0;
        }
        let mut kept = self.links.len();
        for e in self.watched.drain(self.own_watched..) {
            self.nodes[e.index()].watched = false;
            let mut unlink = |users: &mut u32| {
                *users = self.links[*users as usize - 1].next;
                kept -= 1;
            };
            for &id in graph.bytes(e) {
                unlink(&mut self.bytes[id as usize].users);
            }
            for source in graph.sources(e).filter(|&e| !graph.is_constant(e)) {
                unlink(&mut self.nodes[source.index()].users);
            }
        }
        self.links.truncate(kept);
        for e in &self.relevant {
            self.nodes[e.index()].relevant = false;
        }
        std::mem::swap(&mut self.relevant, relevant);
        self.relevant.clear();
        self.ranges.clear();
        (self.goals, self.refuted) = (0, false);
    }

    /// Gets ready for trials: evaluates every term, and notes which goals are false.
    pub fn watch_facts(&mut self, graph: &Graph) {
        for index in self.watched_facts..self.own_facts {
            self.evaluate::<true>(graph, self.facts[index].fact.term);
        }
        (self.watched_facts, self.own_watched) = (self.own_facts, self.watched.len());
        for index in 0..self.goals {
            self.evaluate::<true>(graph, self.relevant[index]);
        }
        self.undo();
    }

    /// The value of `e` under the current values. There must be no trial in progress.
    pub fn current_value(&mut self, graph: &Graph, e: Expr) -> u128 {
        self.cover(graph);
        self.evaluate::<false>(graph, e);
        self.value(e)
    }

    /// The value in this trial of a node beneath a fact.
    #[inline]
    pub fn value(&self, e: Expr) -> u128 {
        self.nodes[e.index()].value
    }

    #[inline]
    fn compute(&self, graph: &Graph, e: Expr) -> u128 {
        match graph.node(e) {
            node if node.op == Op::Input => graph.word(e, |id| self.byte(graph, id)),
            node => graph.compute(node, |e| self.value(e)),
        }
    }

    fn evaluate<const WATCH: bool>(&mut self, graph: &Graph, root: Expr) {
        let done = |state: &NodeState| if WATCH { state.watched } else { state.valued };
        self.stack.push(root);
        while let Some(&e) = self.stack.last() {
            if done(&self.nodes[e.index()]) {
                self.stack.pop();
                continue;
            }
            let height = self.stack.len();
            for source in graph.sources(e) {
                if !done(&self.nodes[source.index()]) {
                    self.stack.push(source);
                }
            }
            if self.stack.len() > height {
                continue;
            }
            self.stack.pop();
            if !self.nodes[e.index()].valued {
                self.nodes[e.index()].value = self.compute(graph, e);
                self.nodes[e.index()].valued = true;
                self.valued.push(e);
            }
            if WATCH {
                self.watch(graph, e);
            }
        }
    }

    #[inline]
    fn watch(&mut self, graph: &Graph, user: Expr) {
        self.nodes[user.index()].watched = true;
        self.watched.push(user);
        let mut link = |users: &mut u32| {
            self.links.push(Link { user, next: *users });
            *users = self.links.len() as u32;
        };
        for &id in graph.bytes(user) {
            link(&mut self.bytes[id as usize].users);
        }
        for source in graph.sources(user).filter(|&e| !graph.is_constant(e)) {
            link(&mut self.nodes[source.index()].users);
        }
    }
}
