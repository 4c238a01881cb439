//! The hash-consed graph of expressions.
//!
//! It outlives a path, so a run that repeats an earlier one's operations pays one look-up for each.
//! An expression's number is greater than those of its operands.

mod arithmetic;
mod bytes;
mod checked;
mod compare;
mod expr;
mod inputs;
mod meaning;
mod shape;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use ucsan_runtime::abi::{Op, mask};

use crate::domain::{NARROW, Range, ones};
pub use bytes::Byte;
pub(crate) use bytes::ByteId;
use bytes::Inputs;
pub use expr::Expr;

/// How many rewrites may be in progress at once, which bounds the stack.
const REWRITE_DEPTH: u32 = 24;
/// How many rewrites one operation may cause.
const REWRITE_FUEL: u32 = 400;

/// One operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operation {
    pub op: Op,
    width: u8,
    arity: u8,
    /// The first `arity` are operands. A `Table`'s entries are not among them.
    pub args: [Expr; 3],
    /// The lowest bit of an `Extract`; the number of a `Const`, `Input` or `Table` in its own list.
    detail: u32,
}

impl Hash for Operation {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [a, b, c] = self.args.map(|e| u64::from(e.0));
        let kind = (self.op as u64) << 8 | u64::from(self.width);
        state.write_u64(a << 32 | b);
        state.write_u64((c ^ u64::from(self.detail)) << 16 | kind);
    }
}

impl Operation {
    #[inline]
    fn new<const N: usize>(op: Op, width: u32, operands: [Expr; N], detail: u32) -> Self {
        Self {
            op,
            width: width as u8,
            arity: N as u8,
            args: std::array::from_fn(|i| operands.get(i).copied().unwrap_or_default()),
            detail,
        }
    }

    pub fn width(&self) -> u32 {
        self.width.into()
    }

    pub fn operands(&self) -> &[Expr] {
        &self.args[..self.arity.into()]
    }

    pub fn low_bit(&self) -> u32 {
        self.detail
    }
}

/// What an expression reads.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reads {
    Nothing,
    /// Only this one-byte `Input`, through this many levels of narrow operations.
    Byte(Expr, u8),
    More,
}

/// The value of an expression for each value of the only byte that it reads.
type Tabulation = [u64; 256];
type Tabulations = FxHashMap<Expr, Box<Tabulation>>;

struct Table {
    entries: Arc<[Expr]>,
    /// The entries that are not constants, once each.
    variable: Vec<Expr>,
    /// This range holds every entry.
    range: Range,
}

#[derive(Default)]
pub(crate) struct Graph {
    nodes: Vec<Operation>,
    /// For each node, what holds whatever the input.
    ranges: Vec<Range>,
    reads: Vec<Reads>,
    /// What each operation that was asked for simplifies to.
    results: FxHashMap<Operation, Expr>,
    constants: Vec<u128>,
    narrow_constants: FxHashMap<(u64, u8), Expr>,
    wide_constants: FxHashMap<(u128, u8), Expr>,
    tables: Vec<Table>,
    table_numbers: FxHashMap<Arc<[Expr]>, u32>,
    /// The tables that were given as numbers, by those numbers followed by their width.
    constant_tables: FxHashMap<Box<[u64]>, u32>,
    table_entries: usize,
    tabulations: Tabulations,
    pub inputs: Inputs,
    depth: u32,
    fuel: u32,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Roughly the bytes that the graph and the tables indexed by it take.
    pub fn footprint(&self) -> usize {
        let tabulations = self.tabulations.len() * size_of::<Tabulation>();
        self.len() * 200 + self.results.len() * 48 + self.table_entries * 8 + tabulations
    }

    #[inline]
    pub fn node(&self, e: Expr) -> Operation {
        self.nodes[e.index()]
    }

    #[inline]
    pub fn width(&self, e: Expr) -> u32 {
        self.node(e).width()
    }

    pub fn is_narrow(&self, e: Expr) -> bool {
        self.width(e) <= NARROW
    }

    /// The greatest value of a narrow expression's width.
    pub fn max(&self, e: Expr) -> u64 {
        ones(self.width(e))
    }

    /// What a narrow expression can be, whatever the input.
    #[inline]
    pub fn range(&self, e: Expr) -> Range {
        self.ranges[e.index()]
    }

    /// All operands in order, with a table's entries after its index.
    pub fn operands(&self, e: Expr) -> impl Iterator<Item = Expr> {
        let node = &self.nodes[e.index()];
        let direct = node.operands();
        direct.iter().chain(self.entries(*node)).copied()
    }

    /// The operands, but for a table's constant and repeated entries.
    #[inline]
    pub fn sources(&self, e: Expr) -> impl Iterator<Item = Expr> {
        let node = &self.nodes[e.index()];
        let entries = match node.op {
            Op::Table => &self.tables[node.detail as usize].variable[..],
            _ => &[],
        };
        let direct = node.operands();
        direct.iter().chain(entries).copied()
    }

    /// A table's entries. Other nodes have none.
    pub fn entries(&self, node: Operation) -> &[Expr] {
        match node.op {
            Op::Table => &self.tables[node.detail as usize].entries,
            _ => &[],
        }
    }

    #[inline]
    pub fn as_constant(&self, e: Expr) -> Option<u128> {
        let node = &self.nodes[e.index()];
        (node.op == Op::Const).then(|| self.constants[node.detail as usize])
    }

    #[inline]
    pub fn is_constant(&self, e: Expr) -> bool {
        self.node(e).op == Op::Const
    }

    /// The first two operands of `e`, if its operator is `op`.
    pub fn operands_if(&self, e: Expr, op: Op) -> Option<(Expr, Expr)> {
        let node = self.node(e);
        (node.op == op).then_some((node.args[0], node.args[1]))
    }

    /// The operands of `e`, if its operator is `op` and the second is a constant.
    pub fn with_constant(&self, e: Expr, op: Op) -> Option<(Expr, u128)> {
        let (a, b) = self.operands_if(e, op)?;
        Some((a, self.as_constant(b)?))
    }

    /// Whether no bit can be set in both, so that `|`, `^` and `+` agree.
    pub fn are_disjoint(&self, a: Expr, b: Expr) -> bool {
        self.is_narrow(a) && self.range(a).may & self.range(b).may == 0
    }

    #[inline]
    pub fn constant(&mut self, width: u32, value: u128) -> Expr {
        let value = value & mask(width);
        let known = match u64::try_from(value) {
            Ok(value) => self.narrow_constants.get(&(value, width as u8)),
            Err(_) => self.wide_constants.get(&(value, width as u8)),
        };
        match known {
            Some(&e) => e,
            None => self.new_constant(width, value),
        }
    }

    fn new_constant(&mut self, width: u32, value: u128) -> Expr {
        let node = Operation::new(Op::Const, width, [], self.constants.len() as u32);
        self.constants.push(value);
        let range = match width {
            ..=NARROW => Range::point(value as u64, ones(width)),
            _ => Range::full(width),
        };
        let e = self.push(node, range, Reads::Nothing);
        match u64::try_from(value) {
            Ok(value) => self.narrow_constants.insert((value, width as u8), e),
            Err(_) => self.wide_constants.insert((value, width as u8), e),
        };
        e
    }

    pub fn unary(&mut self, op: Op, a: Expr, to: u32) -> Expr {
        self.build(Operation::new(op, to, [a], 0))
    }

    #[inline]
    pub fn binary(&mut self, op: Op, a: Expr, b: Expr) -> Expr {
        let width = if op.is_comparison() { 1 } else { self.width(a) };
        self.build(Operation::new(op, width, [a, b], 0))
    }

    /// Applies a binary operator with a constant on the right.
    pub fn apply(&mut self, op: Op, a: Expr, b: u128) -> Expr {
        let b = self.constant(self.width(a), b);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Expr) -> Expr {
        self.apply(Op::Xor, a, u128::MAX)
    }

    pub fn extract(&mut self, a: Expr, low: u32, width: u32) -> Expr {
        self.build(Operation::new(Op::Extract, width, [a], low))
    }

    pub fn concat(&mut self, high: Expr, low: Expr) -> Expr {
        let width = self.width(high) + self.width(low);
        self.build(Operation::new(Op::Concat, width, [high, low], 0))
    }

    pub fn ite(&mut self, c: Expr, a: Expr, b: Expr) -> Expr {
        self.build(Operation::new(Op::Ite, self.width(a), [c, a, b], 0))
    }

    /// The entry that `index` selects, or zero past the end. There must be at least one entry.
    pub fn table(&mut self, index: Expr, entries: &[Expr]) -> Expr {
        let number = self.table_number(entries);
        self.look_up(number, index)
    }

    /// Names a list of at least one entry, so that each look-up need not go through it.
    pub fn table_number(&mut self, entries: &[Expr]) -> u32 {
        let number = self.table_numbers.get(entries).copied();
        number.unwrap_or_else(|| self.new_table(entries))
    }

    /// The same for constants, which are made only the first time. There must be at least one.
    pub fn constant_table(&mut self, width: u32, values: impl Iterator<Item = u64>) -> u32 {
        let key: Box<[u64]> = values.chain([width.into()]).collect();
        if let Some(&number) = self.constant_tables.get(&key) {
            return number;
        }
        let values = key[..key.len() - 1].iter();
        let entries: Vec<Expr> = values
            .map(|&value| self.constant(width, value.into()))
            .collect();
        let number = self.table_number(&entries);
        self.table_entries += key.len();
        self.constant_tables.insert(key, number);
        number
    }

    pub fn look_up(&mut self, number: u32, index: Expr) -> Expr {
        let width = self.width(self.tables[number as usize].entries[0]);
        self.build(Operation::new(Op::Table, width, [index], number))
    }

    fn new_table(&mut self, entries: &[Expr]) -> u32 {
        let mut variable = entries.to_vec();
        variable.retain(|&e| !self.is_constant(e));
        variable.sort_unstable();
        variable.dedup();
        variable.shrink_to_fit();
        let range = self.join(entries);
        let number = self.tables.len() as u32;
        let entries = Arc::<[Expr]>::from(entries);
        self.table_entries += entries.len();
        self.table_numbers.insert(entries.clone(), number);
        self.tables.push(Table {
            entries,
            variable,
            range,
        });
        number
    }

    #[inline]
    fn build(&mut self, node: Operation) -> Expr {
        match self.results.get(&node) {
            Some(&e) => e,
            None => self.simplify(node),
        }
    }

    fn simplify(&mut self, node: Operation) -> Expr {
        if self.depth == 0 {
            self.fuel = REWRITE_FUEL;
        }
        let range = self.transfer(node, |e| self.range(e));
        let mut direct = node.operands().iter();
        let result = if let Some(value) = range.single() {
            Some(self.constant(node.width(), value.into()))
        } else if node.op != Op::Table && direct.all(|&e| self.is_constant(e)) {
            let value = self.compute(node, |e| self.as_constant(e).unwrap_or(0));
            Some(self.constant(node.width(), value))
        } else if self.depth < REWRITE_DEPTH && self.fuel > 0 {
            (self.depth, self.fuel) = (self.depth + 1, self.fuel - 1);
            let result = self.rewrite(node);
            self.depth -= 1;
            result
        } else {
            None
        };
        let e = result.unwrap_or_else(|| self.push(node, range, self.reads_of(node)));
        self.results.insert(node, e);
        e
    }

    /// A simpler expression with the same meaning.
    fn rewrite(&mut self, node: Operation) -> Option<Expr> {
        use Op::*;
        let [a, b, c] = node.args;
        match node.op {
            Add | Mul | And | Or | Xor | Eq | Ne
                if (self.is_constant(a), a) > (self.is_constant(b), b) =>
            {
                Some(self.binary(node.op, b, a))
            }
            Add | Sub | Mul | UDiv | SDiv | URem | SRem => self.rewrite_arithmetic(node.op, a, b),
            And | Or | Xor => self.rewrite_bitwise(node.op, a, b),
            Shl | LShr | AShr => self.rewrite_shift(node.op, a, b),
            Eq | Ne | Ult | Ule | Slt | Sle => self.rewrite_comparison(node.op, a, b),
            ZExt | SExt => self.rewrite_extension(node.op, a, node.width()),
            Extract => self.rewrite_extract(a, node.low_bit(), node.width()),
            Concat => self.rewrite_concat(a, b),
            Ite => self.rewrite_ite(a, b, c),
            Table => {
                let index = usize::try_from(self.as_constant(a)?).unwrap_or(usize::MAX);
                let entry = self.entries(node).get(index).copied();
                Some(entry.unwrap_or_else(|| self.constant(node.width(), 0)))
            }
            _ => None,
        }
    }

    fn push(&mut self, node: Operation, range: Range, reads: Reads) -> Expr {
        self.nodes.push(node);
        self.ranges.push(range);
        self.reads.push(reads);
        Expr(self.nodes.len() as u32 - 1)
    }

    /// Everything that `roots` are made of, operands first.
    pub fn reachable(&self, roots: &[Expr]) -> Vec<Expr> {
        self.reachable_except(roots, |_| false)
    }

    /// Everything that `roots` are made of, without going into what is `done`.
    pub fn reachable_except(&self, roots: &[Expr], done: impl Fn(Expr) -> bool) -> Vec<Expr> {
        let mut seen = FxHashSet::default();
        let mut stack = roots.to_vec();
        while let Some(e) = stack.pop() {
            if !done(e) && seen.insert(e) {
                stack.extend(self.operands(e));
            }
        }
        let mut order: Vec<Expr> = seen.into_iter().collect();
        order.sort_unstable();
        order
    }
}
