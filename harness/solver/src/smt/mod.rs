//! The last tier: Z3.
//!
//! # Z3's version
//!
//! The `z3-sys` crate asks for Z3 4.13.3 or later. Debian 12 has 4.8.12, which is safe for what is used here:
//!
//! - A function that an older Z3 lacks would fail the link, and not a search.
//! - Of what the bindings fix when they are compiled, `z3-sys` knows only the numbers of `Z3_decl_kind` to
//!   differ between versions. The solver builds terms and reads numerals, and never asks for a term's kind.
//! - Each model is evaluated without Z3 before it is used, and the property tests compare Z3's refutations
//!   with those of the other tiers.

mod float;
pub(crate) mod number;
pub(crate) mod term;
mod watchdog;

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use ucsan_runtime::abi::{Op, mask};
use z3::ast::{BV, Bool};
use z3::{Params, SatResult};

use crate::graph::{ByteId, Expr, Graph};
use crate::path::Path;
use crate::refine::{Backend, Reply};
use number::number;
use term::Term;

/// The deepest term that Z3 is given. It recurses on some, and heeds no timeout while it does.
const DEPTH: u32 = 2000;
/// The most terms in one query.
const TERMS: usize = 100_000;
/// The queries after which the solver is replaced, since `pop` does not free all that it could.
const LIFETIME: u32 = 500;

/// A Z3 solver that starts when it is first needed.
#[derive(Default)]
pub(crate) struct Z3 {
    solver: Option<z3::Solver>,
    queries: u32,
}

/// Ctrl-C is the command's to handle.
fn new_solver() -> z3::Solver {
    let solver = z3::Solver::new();
    let mut params = Params::new();
    params.set_bool("ctrl_c", false);
    solver.set_params(&params);
    solver
}

impl Z3 {
    /// Opens a scope for one query.
    pub fn begin(&mut self, deadline: Instant) -> Scope<'_> {
        self.queries = (self.queries + 1) % LIFETIME;
        if self.queries == 0 {
            self.solver = None;
        }
        let solver = self.solver.get_or_insert_with(new_solver);
        solver.push();
        Scope {
            solver,
            deadline,
            terms: FxHashMap::default(),
            bytes: FxHashMap::default(),
            changes: Vec::new(),
            facts: Vec::new(),
        }
    }
}

pub(crate) struct Scope<'a> {
    solver: &'a z3::Solver,
    deadline: Instant,
    /// Each term comes with its depth.
    terms: FxHashMap<Expr, (Term, u32)>,
    bytes: FxHashMap<ByteId, BV>,
    /// For each input word, its difference from its current value.
    changes: Vec<BV>,
    facts: Vec<Expr>,
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        self.solver.pop(1);
    }
}

impl Scope<'_> {
    fn translate(&mut self, graph: &Graph, e: Expr) -> Option<Term> {
        let node = graph.node(e);
        if let Some(value) = graph.as_constant(e) {
            return Some(Term::Bits(number(node.width(), value)));
        }
        if node.op != Op::Input {
            let operands: Vec<&Term> = graph.operands(e).map(|e| &self.terms[&e].0).collect();
            let term = term::apply(node.op, node.width(), node.low_bit(), &operands);
            return Some(term);
        }
        let fresh = || BV::fresh_const("b", 8);
        let bytes = graph.bytes(e).iter();
        let bytes = bytes.map(|&id| self.bytes.entry(id).or_insert_with(fresh).clone());
        let word = bytes.reduce(|low, high| high.concat(low))?;
        let current = graph.word(e, |id| graph.inputs.current(id));
        self.changes.push(word.bvsub(number(node.width(), current)));
        Some(Term::Bits(word))
    }

    fn check_within(&self, most: Duration, assumptions: &[Bool]) -> SatResult {
        let left = self.deadline.saturating_duration_since(Instant::now());
        watchdog::within(left.min(most), || {
            self.solver.check_assumptions(assumptions)
        })
    }

    fn model(&self) -> Option<Vec<(ByteId, u8)>> {
        let model = self.solver.get_model()?;
        let byte =
            |(&id, term): (&ByteId, &BV)| Some((id, model.eval(term, true)?.as_u64()? as u8));
        self.bytes.iter().map(byte).collect()
    }

    /// A model in which no word is further than `radius` from its current value.
    fn model_within(&self, radius: u128, time: Duration) -> Option<Vec<(ByteId, u8)>> {
        let near = |change: &BV| {
            let width = change.get_size();
            let biased = change.bvadd(number(width, radius & mask(width)));
            biased.bvule(number(width, mask(width).min(2 * radius)))
        };
        let near: Vec<Bool> = self.changes.iter().map(near).collect();
        (self.check_within(time, &near) == SatResult::Sat).then(|| self.model())?
    }
}

impl Backend for Scope<'_> {
    fn add(&mut self, graph: &Graph, path: &Path, term: Expr) -> Option<()> {
        for e in graph.reachable_except(&[term], |e| self.terms.contains_key(&e)) {
            let depth = graph.operands(e).map(|e| self.terms[&e].1 + 1).max();
            if depth > Some(DEPTH) || self.terms.len() > TERMS {
                return None;
            }
            let translated = self.translate(graph, e)?;
            self.terms.insert(e, (translated, depth.unwrap_or(0)));
        }
        let translated = &self.terms[&term].0;
        let set = path.allowed(term)?;
        let width = graph.width(term);
        let bits = translated.bits();
        let within = |&(low, high): &(u64, u64)| {
            let [least, most] = [low, high].map(|end| number(width, end.into()));
            match (low, high) {
                (1, 1) if width == 1 => translated.truth(),
                (0, 0) if width == 1 => translated.truth().not(),
                _ if low == high => bits.eq(least),
                _ => Bool::and(&[bits.bvuge(least), bits.bvule(most)]),
            }
        };
        let runs: Vec<Bool> = set.runs().iter().map(within).collect();
        self.solver.assert(Bool::or(&runs));
        self.facts.push(term);
        Some(())
    }

    fn facts(&self) -> usize {
        self.facts.len()
    }

    fn check(&mut self) -> Option<Reply> {
        let start = Instant::now();
        match self.check_within(Duration::MAX, &[]) {
            SatResult::Unsat => Some(Reply::Core(self.facts.clone())),
            SatResult::Unknown => None,
            SatResult::Sat => {
                let any = self.model()?;
                let time = start.elapsed() + Duration::from_millis(5);
                let near = |radius| self.model_within(radius, time);
                let nearer = [16, 1 << 16].into_iter().find_map(near);
                Some(Reply::Model(nearer.unwrap_or(any)))
            }
        }
    }
}
