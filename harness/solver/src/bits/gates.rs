//! A circuit of shared gates, of which only those that a fact needs become clauses.

use std::ops::Not;
use std::time::Instant;

use batsat::{Callbacks, Lit, SolverInterface, SolverOpts, lbool};
use rustc_hash::FxHashMap;

/// The output of a gate, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Bit(u32);

pub(super) const FALSE: Bit = Bit(0);
pub(super) const TRUE: Bit = Bit(1);

impl Not for Bit {
    type Output = Self;
    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

impl Bit {
    pub fn constant(value: bool) -> Self {
        Self(value.into())
    }

    fn gate(self) -> usize {
        self.0 as usize >> 1
    }

    fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    fn flipped_if(self, flip: bool) -> Self {
        Self(self.0 ^ u32::from(flip))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Free,
    And,
    Xor,
    Choice,
    Majority,
}

#[derive(Clone, Copy)]
struct Gate {
    kind: Kind,
    inputs: [Bit; 3],
    /// The output under the current values, which the solver tries first.
    value: bool,
    literal: Option<Lit>,
}

/// Stops the solver at a deadline, or after a number of conflicts.
struct Limit {
    deadline: Instant,
    conflicts: u32,
}

impl Callbacks for Limit {
    fn on_new_clause(&mut self, _: &[Lit], kind: batsat::ClauseKind) {
        if matches!(kind, batsat::ClauseKind::Learnt) {
            self.conflicts = self.conflicts.saturating_sub(1);
            if self.conflicts.is_multiple_of(16) && Instant::now() > self.deadline {
                self.conflicts = 0;
            }
        }
    }

    fn stop(&self) -> bool {
        self.conflicts == 0
    }
}

pub(super) struct Circuit {
    gates: Vec<Gate>,
    known: FxHashMap<(Kind, [Bit; 3]), Bit>,
    solver: batsat::Solver<Limit>,
    clause: Vec<Lit>,
}

impl Circuit {
    pub fn new(deadline: Instant) -> Self {
        let limit = Limit {
            deadline,
            conflicts: 0,
        };
        let mut circuit = Self {
            gates: Vec::with_capacity(256),
            known: FxHashMap::with_capacity_and_hasher(200, Default::default()),
            solver: batsat::Solver::new(SolverOpts::default(), limit),
            clause: Vec::new(),
        };
        let never = circuit.free(false);
        let never = circuit.literal(never);
        circuit.add_clause(&[!never]);
        circuit
    }

    pub fn allow(&mut self, conflicts: u32) {
        self.solver.cb_mut().conflicts = conflicts;
    }

    pub fn len(&self) -> usize {
        self.gates.len()
    }

    pub fn free(&mut self, value: bool) -> Bit {
        self.push(Kind::Free, [FALSE; 3], value)
    }

    fn push(&mut self, kind: Kind, inputs: [Bit; 3], value: bool) -> Bit {
        self.gates.push(Gate {
            kind,
            inputs,
            value,
            literal: None,
        });
        Bit(2 * (self.gates.len() as u32 - 1))
    }

    fn gate(&mut self, kind: Kind, inputs: [Bit; 3]) -> Bit {
        if let Some(&bit) = self.known.get(&(kind, inputs)) {
            return bit;
        }
        let [a, b, c] = inputs.map(|bit| self.gates[bit.gate()].value != bit.is_negated());
        let value = match kind {
            Kind::Free | Kind::And => a && b,
            Kind::Xor => a != b,
            Kind::Choice => (a && b) || (!a && c),
            Kind::Majority => (a && b) || (c && a != b),
        };
        let bit = self.push(kind, inputs, value);
        self.known.insert((kind, inputs), bit);
        bit
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (a, b) if a == FALSE || a == !b => FALSE,
            (a, b) if a == TRUE || a == b => b,
            (a, b) => self.gate(Kind::And, [a, b, FALSE]),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let flip = a.is_negated() != b.is_negated();
        let a = Bit(a.0 & !1);
        let b = Bit(b.0 & !1);
        let plain = match (a.min(b), a.max(b)) {
            (a, b) if a == b => FALSE,
            (FALSE, b) => b,
            (a, b) => self.gate(Kind::Xor, [a, b, FALSE]),
        };
        plain.flipped_if(flip)
    }

    /// If `c`, then `a`, else `b`.
    pub fn choice(&mut self, c: Bit, a: Bit, b: Bit) -> Bit {
        match (c, a, b) {
            _ if c == TRUE || a == b => a,
            (FALSE, ..) => b,
            (_, TRUE, _) => self.or(c, b),
            (_, FALSE, _) => self.and(!c, b),
            (_, _, TRUE) => self.or(!c, a),
            (_, _, FALSE) => self.and(c, a),
            _ if a == !b => self.xor(c, b),
            _ => self.gate(Kind::Choice, [c, a, b]),
        }
    }

    pub fn majority(&mut self, a: Bit, b: Bit, c: Bit) -> Bit {
        let mut inputs = [a, b, c];
        inputs.sort_unstable();
        match inputs {
            [a, b, c] if a == b || b == c => b,
            [a, b, c] if a == !b => c,
            [a, b, c] if b == !c => a,
            [FALSE, b, c] => self.and(b, c),
            [TRUE, b, c] => self.or(b, c),
            [a, ..] => {
                let flip = a.is_negated();
                let inputs = inputs.map(|bit| bit.flipped_if(flip));
                self.gate(Kind::Majority, inputs).flipped_if(flip)
            }
        }
    }

    fn add_clause(&mut self, literals: &[Lit]) {
        self.clause.clear();
        self.clause.extend(literals);
        self.solver.add_clause_reuse(&mut self.clause);
    }

    fn known_literal(&self, bit: Bit) -> Option<Lit> {
        let literal = self.gates[bit.gate()].literal?;
        Some(if bit.is_negated() { !literal } else { literal })
    }

    /// The solver's name for `bit`. This gives it the clauses of all gates beneath.
    pub fn literal(&mut self, bit: Bit) -> Lit {
        let mut stack = vec![bit];
        loop {
            if let Some(literal) = self.known_literal(bit) {
                return literal;
            }
            let Some(top) = stack.pop().filter(|&top| self.known_literal(top).is_none()) else {
                continue;
            };
            let gate = self.gates[top.gate()];
            let operands = gate.inputs.map(|input| self.known_literal(input));
            if gate.kind != Kind::Free && operands.contains(&None) {
                stack.push(top);
                stack.extend(gate.inputs);
                continue;
            }
            let out = Lit::new(self.solver.new_var(lbool::new(gate.value), true), true);
            self.gates[top.gate()].literal = Some(out);
            self.define(gate.kind, operands.map(|known| known.unwrap_or(out)), out);
        }
    }

    fn define(&mut self, kind: Kind, [a, b, c]: [Lit; 3], out: Lit) {
        let clauses: &[&[Lit]] = match kind {
            Kind::Free => &[],
            Kind::And => &[&[a, !out], &[b, !out], &[!a, !b, out]],
            Kind::Xor => &[&[a, b, !out], &[!a, !b, !out], &[a, !b, out], &[!a, b, out]],
            Kind::Choice => &[&[!a, !b, out], &[!a, b, !out], &[a, !c, out], &[a, c, !out]],
            Kind::Majority => &[
                &[a, b, !out],
                &[a, c, !out],
                &[b, c, !out],
                &[!a, !b, out],
                &[!a, !c, out],
                &[!b, !c, out],
            ],
        };
        clauses.iter().for_each(|clause| self.add_clause(clause));
    }

    /// Whether all `assumptions` can be true, unless the limit is reached.
    pub fn solve(&mut self, assumptions: &[Lit]) -> Option<bool> {
        let result = self.solver.solve_limited(assumptions);
        (result != lbool::UNDEF).then_some(result == lbool::TRUE)
    }

    /// After a refutation, whether it needed `assumption`.
    pub fn needed(&self, assumption: Lit) -> bool {
        self.solver.unsat_core_contains_var(assumption.var())
    }

    /// After a solution, the value of a free bit. One that no fact reads keeps its current value.
    pub fn solution(&self, bit: Bit) -> bool {
        match self.known_literal(bit) {
            Some(literal) => self.solver.value_lit(literal) == lbool::TRUE,
            None => self.gates[bit.gate()].value,
        }
    }
}
