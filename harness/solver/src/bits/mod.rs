//! Facts as a circuit, for a small SAT solver that tries the current values first.
//!
//! The result of floating-point arithmetic is left free. A refutation still holds, and a solution
//! that depends on it fails when it is evaluated.

mod gates;
mod words;

use std::time::Instant;

use batsat::Lit;
use rustc_hash::FxHashMap;
use ucsan_runtime::abi::Op;

use crate::domain::{Interval, Range};
use crate::graph::{ByteId, Expr, Graph};
use crate::path::Path;
use crate::refine::{Backend, Reply};
use gates::{Bit, Circuit, FALSE};
use words::{Word, constant};

/// The largest circuit.
const GATES: usize = 400_000;

pub(crate) struct Bits {
    circuit: Circuit,
    words: FxHashMap<Expr, Word>,
    bytes: FxHashMap<ByteId, [Bit; 8]>,
    terms: Vec<Expr>,
    /// For each of `terms`, that its fact holds.
    assumptions: Vec<Lit>,
    /// The inputs whose facts shaped the circuit, and so are part of every refutation.
    built_in: Vec<Expr>,
}

impl Bits {
    /// A solver that gives up at `deadline`.
    pub fn new(deadline: Instant) -> Self {
        Self {
            circuit: Circuit::new(deadline),
            words: FxHashMap::default(),
            bytes: FxHashMap::default(),
            terms: Vec::new(),
            assumptions: Vec::new(),
            built_in: Vec::new(),
        }
    }

    /// Lets the solver go on until it has met this many more conflicts.
    pub fn allow(&mut self, conflicts: u32) -> &mut Self {
        self.circuit.allow(conflicts);
        self
    }

    /// The word of a node whose operands have theirs.
    fn translate(&mut self, graph: &Graph, path: &Path, e: Expr) -> Word {
        let node = graph.node(e);
        let circuit = &mut self.circuit;
        let width = node.width() as usize;
        let operand = |i: usize| &self.words[&node.args[i]][..];
        let word = match node.op {
            Op::Const => graph.as_constant(e).map(|value| constant(value, width)),
            Op::Input => {
                // Bits that the path has fixed make much of the circuit above them constant.
                let allowed = path.allowed(e);
                let hull = allowed.and_then(|set| set.clip(Interval::full(set.max)));
                let known = hull.map(Range::from);
                let known = known.filter(|range| range.must != 0 || range.may != range.max());
                self.built_in.extend(known.map(|_| e));
                let byte = |(low, &id): (usize, &ByteId)| {
                    let fresh = |i: usize| match known.and_then(|range| range.bit(8 * low + i)) {
                        Some(value) => Bit::constant(value),
                        None => circuit.free(graph.inputs.current(id) >> i & 1 == 1),
                    };
                    let entry = self.bytes.entry(id);
                    *entry.or_insert_with(|| std::array::from_fn(fresh))
                };
                Some(graph.bytes(e).iter().enumerate().flat_map(byte).collect())
            }
            Op::ZExt | Op::SExt => {
                let mut word = operand(0).to_vec();
                let sign = word[word.len() - 1];
                let fill = if node.op == Op::SExt { sign } else { FALSE };
                word.resize(width, fill);
                Some(word)
            }
            Op::Extract => Some(operand(0)[node.low_bit() as usize..][..width].to_vec()),
            Op::Concat => Some([operand(1), operand(0)].concat()),
            Op::Ite => Some(circuit.select(operand(0)[0], operand(1), operand(2))),
            Op::Table => {
                let entries = graph.entries(node).iter();
                let entries: Vec<&[Bit]> = entries.map(|e| &self.words[e][..]).collect();
                Some(circuit.table(operand(0), &entries, width))
            }
            op if op.is_binary() => circuit.binary(op, operand(0), operand(1)),
            _ => None,
        };
        let free = |i| circuit.free(path.value(e) >> i & 1 == 1);
        let mut word = word.unwrap_or_else(|| (0..width).map(free).collect());
        if graph.is_narrow(e) {
            let range = graph.range(e);
            for (i, bit) in word.iter_mut().enumerate() {
                *bit = range.bit(i).map_or(*bit, Bit::constant);
            }
        }
        word
    }
}

impl Backend for Bits {
    fn add(&mut self, graph: &Graph, path: &Path, term: Expr) -> Option<()> {
        for e in graph.reachable_except(&[term], |e| self.words.contains_key(&e)) {
            if self.circuit.len() + self.words.len() > GATES {
                return None;
            }
            let word = self.translate(graph, path, e);
            self.words.insert(e, word);
        }
        let holds = self.circuit.member(&self.words[&term], path.allowed(term)?);
        self.assumptions.push(self.circuit.literal(holds));
        self.terms.push(term);
        Some(())
    }

    fn facts(&self) -> usize {
        self.terms.len()
    }

    fn check(&mut self) -> Option<Reply> {
        Some(if self.circuit.solve(&self.assumptions)? {
            let push = |byte, &bit: &Bit| byte << 1 | u8::from(self.circuit.solution(bit));
            let byte = |(&id, bits): (&ByteId, &[Bit; 8])| (id, bits.iter().rev().fold(0, push));
            Reply::Model(self.bytes.iter().map(byte).collect())
        } else {
            let facts = self.terms.iter().zip(&self.assumptions);
            let needed = facts.filter(|&(_, &literal)| self.circuit.needed(literal));
            let terms = needed.map(|(term, _)| term).chain(&self.built_in);
            Reply::Core(terms.copied().collect())
        })
    }
}
