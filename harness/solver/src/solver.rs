//! The solver that the explorer holds.

use std::time::{Duration, Instant};

use fastrand::Rng;
use ucsan_runtime::abi::Op;

use crate::answer::Answer;
use crate::cache::Cache;
use crate::domain::Interval;
use crate::facts::Facts;
use crate::formula::{Error, Formula};
use crate::graph::{Byte, Expr, Graph};
use crate::path::Path;
use crate::query::{Query, Verdict};
use crate::smt::Z3;
use crate::statistics::{Statistics, Tier};
use crate::strategy::{Mode, Strategy};

/// The least time that [`Solver::minimise`] has to improve on its first answer.
const MINIMISING: Duration = Duration::from_millis(250);

/// Once the expressions of earlier paths take this many bytes, they are dropped.
const FOOTPRINT: usize = 32 << 20;

/// Whether a query respects the conditions given to [`Solver::concretise`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concretisations {
    Keep,
    Drop,
}

/// A list of entries to [look up](Solver::look_up) in. It lasts as long as an expression does.
#[derive(Clone, Copy)]
pub struct TableId(u32);

/// Builds expressions, follows one path at a time, and answers queries about that path.
///
/// Constructors simplify, and expect well-typed operands that were made since the last
/// [`begin_path`](Self::begin_path).
pub struct Solver {
    /// One bit is set for each tier in use.
    pub(crate) tiers: u32,
    timeout: Duration,
    pub(crate) graph: Graph,
    facts: Facts,
    cache: Cache,
    /// The path, and for each condition whether it is a concretisation.
    conditions: Vec<(Expr, bool)>,
    has_concretisations: bool,
    /// The path with its concretisations, and without. Each takes in new conditions when a query
    /// needs it.
    paths: [Path; 2],
    /// The terms of the facts that bore on the last query.
    relevant: Vec<Expr>,
    wants: Vec<(Expr, Interval)>,
    z3: Z3,
    concretisations_mattered: bool,
    statistics: Statistics,
}

impl Solver {
    /// A solver with an empty path and a timeout of one second. Z3 starts when first needed.
    pub fn new(mode: Mode) -> Self {
        Self {
            tiers: mode.tiers(),
            timeout: Duration::from_secs(1),
            graph: Graph::default(),
            facts: Facts::default(),
            cache: Cache::default(),
            conditions: Vec::new(),
            has_concretisations: false,
            paths: Default::default(),
            relevant: Vec::new(),
            wants: Vec::new(),
            z3: Z3::default(),
            concretisations_mattered: false,
            statistics: Statistics::default(),
        }
    }

    /// Limits the time for each query.
    pub fn set_timeout(&mut self, each_query: Duration) {
        self.timeout = each_query.min(Duration::from_secs(1 << 20));
    }

    /// Forgets the path and the current values. Earlier expressions must not be used again.
    pub fn begin_path(&mut self) {
        self.conditions.clear();
        self.has_concretisations = false;
        if self.graph.footprint() + self.facts.footprint() > FOOTPRINT {
            (self.graph, self.facts, self.cache, self.paths) = Default::default();
        }
        self.forget_values();
        self.graph.inputs.begin_path();
    }

    fn forget_values(&mut self) {
        for path in &mut self.paths {
            path.clear(&self.graph);
        }
    }

    /// The low `width` bits of `value`.
    #[inline]
    pub fn constant(&mut self, width: u32, value: u128) -> Expr {
        self.graph.constant(width, value)
    }

    /// One to sixteen little-endian input bytes, whose current value this also records.
    #[inline]
    pub fn input(&mut self, first: Byte, bytes: u32, current: u128) -> Expr {
        let input = self.graph.input(first, bytes);
        if self.graph.set_current(input, current) {
            self.forget_values();
        }
        input
    }

    /// Applies an operator for which [`Op::is_unary`] holds, for a result of `to` bits.
    #[inline]
    pub fn unary(&mut self, op: Op, a: Expr, to: u32) -> Expr {
        self.graph.unary(op, a, to)
    }

    /// Applies an operator for which [`Op::is_binary`] holds.
    #[inline]
    pub fn binary(&mut self, op: Op, a: Expr, b: Expr) -> Expr {
        self.graph.binary(op, a, b)
    }

    /// Applies a binary operator with a constant on the right.
    #[inline]
    pub fn apply(&mut self, op: Op, a: Expr, constant: u128) -> Expr {
        self.graph.apply(op, a, constant)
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

    /// Applies any operator but `Const` and `Input`, or gives `None` if the operands do not fit it
    /// or the result would not have `width` bits. Only `Extract` reads `low_bit`.
    ///
    /// The operands of a `Table` are its index and then its entries. It gives the entry that the
    /// index selects, or zero past the end. No entries make a zero byte.
    #[inline]
    pub fn operation(
        &mut self,
        op: Op,
        width: u32,
        low_bit: u32,
        operands: &[Expr],
    ) -> Option<Expr> {
        if op == Op::Table && operands.len() == 1 && width == 8 {
            return Some(self.constant(8, 0));
        }
        self.graph.checked(op, width, low_bit, operands)
    }

    /// It is none unless there are entries, and all have `width` bits.
    pub fn table_of(&mut self, width: u32, entries: &[Expr]) -> Option<TableId> {
        let fits = !entries.is_empty() && entries.iter().all(|&e| self.width(e) == width);
        fits.then(|| TableId(self.graph.table_number(entries)))
    }

    /// As [`table_of`](Self::table_of) for constants, and much quicker if the table is known.
    pub fn constant_table(
        &mut self,
        width: u32,
        values: impl ExactSizeIterator<Item = u64>,
    ) -> Option<TableId> {
        let fits = values.len() > 0 && (1..=64).contains(&width);
        fits.then(|| TableId(self.graph.constant_table(width, values)))
    }

    /// The entry that `index` selects, or zero past the end.
    pub fn look_up(&mut self, table: TableId, index: Expr) -> Expr {
        self.graph.look_up(table.0, index)
    }

    /// The number of bits in `e`.
    pub fn width(&self, e: Expr) -> u32 {
        self.graph.width(e)
    }

    /// What `e` comes to under the current values.
    pub fn value(&mut self, e: Expr) -> u128 {
        self.paths[0].current_value(&self.graph, e)
    }

    /// What `e` would come to with `changes`, which are in order, as in an [`Answer`].
    pub fn value_with(&self, e: Expr, changes: &[(Byte, u8)]) -> u128 {
        let inputs = &self.graph.inputs;
        self.graph.evaluate(e, |id| {
            let found = changes.binary_search_by_key(&inputs.name(id), |change| change.0);
            found.map_or(inputs.current(id), |index| changes[index].1)
        })
    }

    /// The bytes that `e` reads, in order.
    pub fn inputs_of(&mut self, e: Expr) -> Vec<Byte> {
        self.graph.inputs_of(e)
    }

    /// Adds a condition that is true under the current values to the path.
    #[inline]
    pub fn assume(&mut self, condition: Expr) {
        self.conditions.push((condition, false));
    }

    /// As [`assume`](Self::assume), but queries with [`Concretisations::Drop`] leave the condition out.
    pub fn concretise(&mut self, condition: Expr) {
        self.conditions.push((condition, true));
        self.has_concretisations = true;
    }

    /// Looks for values near the current ones that satisfy the path and all `goals`.
    pub fn solve(&mut self, goals: &[Expr], concretisations: Concretisations) -> Answer {
        self.concretisations_mattered = false;
        if goals.iter().any(|&e| self.graph.as_constant(e) == Some(0)) {
            let answer = Answer::Unsat;
            let time = Duration::ZERO;
            self.statistics.record(Tier::Direct, &answer, time);
            return answer;
        }
        let start = Instant::now();
        let which =
            usize::from(concretisations == Concretisations::Drop && self.has_concretisations);
        self.begin_query(goals, which);
        let mut strategy = Strategy {
            tiers: self.tiers,
            memory: self.cache.get(goals),
            timeout: self.timeout,
            z3: &mut self.z3,
        };
        let graph = &mut self.graph;
        let path = &mut self.paths[which];
        let (tier, verdict) = strategy.answer(&mut Query {
            graph,
            path,
            deadline: start + self.timeout,
            rng: Rng::with_seed(self.conditions.len() as u64),
            wild: false,
            wants: &mut self.wants,
        });

        let answer = match verdict {
            Some(Verdict::Sat) => {
                if tier as u8 >= Tier::Search as u8 {
                    self.cache.add_model(goals, path.changes(graph).collect());
                }

                let named = |(id, value)| (graph.inputs.name(id), value);
                let mut changes: Vec<_> = path.changes(graph).map(named).collect();
                changes.sort_unstable();
                Answer::Sat(changes)
            }
            Some(Verdict::Unsat) => Answer::Unsat,
            None => Answer::Unknown,
        };
        path.end_query(graph, &mut self.relevant);
        if verdict != Some(Verdict::Sat) {
            self.concretisations_mattered =
                self.relevant.iter().any(|&term| path.is_concretised(term));
            if tier as u8 >= Tier::Invert as u8 {
                let timeout = verdict.is_none().then_some(self.timeout);
                self.cache.add_failure(goals, path, &self.relevant, timeout);
            }
        }
        self.statistics.record(tier, &answer, start.elapsed());
        answer
    }

    /// Brings one of the `paths` up to date, and adds `goals` to it.
    fn begin_query(&mut self, goals: &[Expr], which: usize) {
        let graph = &mut self.graph;
        let path = &mut self.paths[which];
        for &(condition, concretised) in &self.conditions[path.conditions..] {
            if !concretised || which == 0 {
                let facts = self.facts.of(graph, condition);
                path.cover(graph);
                facts.iter().for_each(|fact| path.assume(fact, concretised));
            }
        }
        path.conditions = self.conditions.len();
        for &goal in goals {
            let facts = self.facts.of(graph, goal);
            path.cover(graph);
            facts.iter().for_each(|fact| path.add_goal(fact));
        }
        path.cover(graph);
    }

    /// Whether a concretisation had a part in the last query's failure, so that dropping them might help.
    pub fn concretisations_mattered(&self) -> bool {
        self.concretisations_mattered
    }

    /// As [`solve`](Self::solve), with the unsigned `cost` as small as a bounded effort finds.
    pub fn minimise(
        &mut self,
        goals: &[Expr],
        cost: Expr,
        concretisations: Concretisations,
    ) -> Answer {
        let mut best = self.solve(goals, concretisations);
        let mut low = 0;
        // Each step may take a whole timeout.
        let end = Instant::now() + self.timeout.max(MINIMISING);
        for _ in (0..32).take_while(|_| Instant::now() < end) {
            let Answer::Sat(changes) = &best else { break };
            let high = self.value_with(cost, changes);
            if low >= high {
                break;
            }
            let middle = (low + (high - low) / 2).min(low.saturating_mul(4));
            let below = self.graph.apply(Op::Ule, cost, middle);
            match self.solve(&[goals, &[below]].concat(), concretisations) {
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
        self.forget_values();
        formula.import(&mut self.graph, current)
    }

    /// The queries so far, by the tier that they ended on.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }
}
