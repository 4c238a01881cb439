//! The solver that the explorer holds.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use ucsan_runtime::abi::Op;

use crate::graph::{Byte, Expr, Graph};
use crate::{Error, Formula, Rung, Statistics, smt};

/// Which rungs of the ladder are used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// All of them.
    #[default]
    Auto,
    /// Only slicing and Z3.
    Z3,
    /// All but Z3, so more answers are [`Answer::Unknown`].
    Fast,
}

/// The answer to a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The bytes that must change, in order, with their new values. This has been evaluated.
    Sat(Vec<(Byte, u8)>),
    /// It is proved that no values will do.
    Unsat,
    /// The time or the rungs ran out.
    Unknown,
}

/// Whether a query respects the conditions given to [`Solver::pin`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pins {
    Keep,
    Drop,
}

/// Builds expressions, follows one path at a time, and answers queries about that path.
///
/// Constructors simplify, and expect well-typed operands that were made since the last
/// [`begin_path`](Self::begin_path).
pub struct Solver {
    mode: Mode,
    timeout: Duration,
    graph: Graph,
    path: Vec<(Expr, bool)>,
    z3: Option<z3::Solver>,
    pins_mattered: bool,
    statistics: Statistics,
}

impl Solver {
    /// A solver with an empty path and a timeout of one second. Z3 starts when first needed.
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            timeout: Duration::from_secs(1),
            graph: Graph::default(),
            path: Vec::new(),
            z3: None,
            pins_mattered: false,
            statistics: Statistics::default(),
        }
    }

    /// Limits the time for each query.
    pub fn set_timeout(&mut self, each_query: Duration) {
        self.timeout = each_query;
    }

    /// Forgets the path and the current values. Earlier expressions must not be used again.
    pub fn begin_path(&mut self) {
        self.path.clear();
        self.graph.current.clear();
        if self.graph.len() > 200_000 {
            self.graph = Graph::default();
        }
    }

    /// The low `width` bits of `value`.
    pub fn constant(&mut self, width: u32, value: u128) -> Expr {
        self.graph.constant(width, value)
    }

    /// One to sixteen little-endian input bytes, whose current value this also records.
    pub fn input(&mut self, first: Byte, bytes: u32, current: u128) -> Expr {
        self.graph.input(first, bytes, current)
    }

    /// Applies an operator for which [`Op::is_unary`] holds, for a result of `to` bits.
    pub fn unary(&mut self, op: Op, a: Expr, to: u32) -> Expr {
        self.graph.unary(op, a, to)
    }

    /// Applies an operator for which [`Op::is_binary`] holds.
    pub fn binary(&mut self, op: Op, a: Expr, b: Expr) -> Expr {
        self.graph.binary(op, a, b)
    }

    /// Flips every bit.
    pub fn not(&mut self, a: Expr) -> Expr {
        self.graph.not(a)
    }

    /// The `width` bits of `a` from `low_bit` upwards.
    pub fn extract(&mut self, a: Expr, low_bit: u32, width: u32) -> Expr {
        self.graph.extract(a, low_bit, width)
    }

    /// The bits of `high` above those of `low`.
    pub fn concat(&mut self, high: Expr, low: Expr) -> Expr {
        self.graph.concat(high, low)
    }

    /// If `c`, then `a`, else `b`.
    pub fn ite(&mut self, c: Expr, a: Expr, b: Expr) -> Expr {
        self.graph.ite(c, a, b)
    }

    /// The entry that `index` selects, or zero past the end. No entries make a zero byte.
    pub fn table(&mut self, index: Expr, entries: &[Expr]) -> Expr {
        if entries.is_empty() {
            return self.graph.constant(8, 0);
        }
        self.graph.table(index, entries)
    }

    /// The number of bits in `e`.
    pub fn width(&self, e: Expr) -> u32 {
        self.graph.width(e)
    }

    /// What `e` comes to under the current values.
    pub fn value(&mut self, e: Expr) -> u128 {
        self.graph.evaluate(&[e], &[])[0]
    }

    /// The bytes that `e` reads, in order.
    pub fn inputs_of(&mut self, e: Expr) -> Vec<Byte> {
        self.graph.inputs_of(&[e])
    }

    /// Adds a condition that is true under the current values to the path.
    pub fn assume(&mut self, condition: Expr) {
        self.path.push((condition, false));
    }

    /// As [`assume`](Self::assume), but queries with [`Pins::Drop`] leave the condition out.
    pub fn pin(&mut self, condition: Expr) {
        self.path.push((condition, true));
    }

    /// Looks for values near the current ones that satisfy the path and all `goals`.
    pub fn solve(&mut self, goals: &[Expr], pins: Pins) -> Answer {
        let start = Instant::now();
        let mut bytes: FxHashSet<Byte> = self.graph.inputs_of(goals).into_iter().collect();
        let mut rest: Vec<_> = self
            .path
            .iter()
            .map(|&(e, pin)| (e, pin, self.graph.inputs_of(&[e])))
            .collect();
        let mut slice = goals.to_vec();
        self.pins_mattered = false;
        loop {
            let before = slice.len();
            rest.retain(|(e, pin, inputs)| {
                let shares = inputs.iter().any(|byte| bytes.contains(byte));
                self.pins_mattered |= shares && *pin;
                if shares && (!pin || pins == Pins::Keep) {
                    bytes.extend(inputs);
                    slice.push(*e);
                }
                !shares
            });
            if slice.len() == before {
                break;
            }
        }
        let holds =
            |changes: &[(Byte, u8)]| self.graph.evaluate(&slice, changes).iter().all(|&v| v == 1);
        let mut answer = match self.mode {
            _ if holds(&[]) => Answer::Sat(Vec::new()),
            Mode::Fast => Answer::Unknown,
            _ => smt::solve(
                self.z3.get_or_insert_with(z3::Solver::new),
                &self.graph,
                &slice,
                self.timeout,
            ),
        };
        if let Answer::Sat(changes) = &mut answer {
            changes.retain(|(byte, value)| self.graph.current.get(byte).unwrap_or(&0) != value);
            changes.sort_unstable();
            for i in (0..changes.len()).rev() {
                let change = changes.remove(i);
                if !holds(changes) {
                    changes.insert(i, change);
                }
            }
            if !holds(changes) {
                answer = Answer::Unknown;
            }
        }
        self.statistics.record(Rung::Z3, &answer, start.elapsed());
        answer
    }

    /// Whether a pin shared inputs with the last query, so that dropping pins might help.
    pub fn pins_mattered(&self) -> bool {
        self.pins_mattered
    }

    /// As [`solve`](Self::solve), with the unsigned `cost` as small as a bounded effort finds.
    pub fn minimise(&mut self, goals: &[Expr], cost: Expr, pins: Pins) -> Answer {
        let (mut best, mut low) = (self.solve(goals, pins), 0);
        for _ in 0..32 {
            let Answer::Sat(changes) = &best else { break };
            let high = self.graph.evaluate(&[cost], changes)[0];
            if low >= high {
                break;
            }
            let middle = (low + (high - low) / 2).min(low.saturating_mul(4));
            let bound = self.constant(self.width(cost), middle);
            let below = self.binary(Op::Ule, cost, bound);
            match self.solve(&[goals, &[below]].concat(), pins) {
                better @ Answer::Sat(_) => best = better,
                _ => low = middle + 1,
            }
        }
        best
    }

    /// Copies `roots` and all that they are made of out of the graph.
    pub fn export(&self, roots: &[Expr]) -> Formula {
        Formula::export(&self.graph, roots)
    }

    /// Builds the roots of `formula`, and records the `current` values of the bytes in it.
    pub fn import(
        &mut self,
        formula: &Formula,
        current: &dyn Fn(Byte) -> u8,
    ) -> Result<Vec<Expr>, Error> {
        formula.import(&mut self.graph, current)
    }

    /// The queries so far, by the rung that they ended on.
    pub fn statistics(&self) -> Statistics {
        self.statistics.clone()
    }
}
