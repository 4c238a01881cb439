//! What a node computes: from values, from ranges, and for each value of a single byte.

use rustc_hash::FxHashMap;
use ucsan_runtime::abi::{Op, evaluate, mask};

use super::{ByteId, Expr, Graph, Operation, Reads, Tabulation, Tabulations};
use crate::domain::{NARROW, Range, ones};

/// The deepest expression that is tabulated, which bounds the stack.
const TABULATED_DEPTH: u8 = 40;
/// The most entries of a table that are looked at for its range.
const JOINED_ENTRIES: u64 = 64;

impl Graph {
    /// The value of any node but an `Input`, given those of its [`sources`](Self::sources).
    #[inline]
    pub fn compute(&self, node: Operation, value: impl Fn(Expr) -> u128) -> u128 {
        let [a, b, c] = node.args;
        match node.op {
            Op::Const => self.constants[node.detail as usize],
            Op::Extract => value(a) >> node.low_bit() & mask(node.width()),
            Op::Concat => value(a) << self.width(b) | value(b),
            Op::Ite => value(if value(a) == 1 { b } else { c }),
            Op::Table => {
                let index = usize::try_from(value(a)).unwrap_or(usize::MAX);
                let entry = self.entries(node).get(index);
                entry.map_or(0, |&e| self.as_constant(e).unwrap_or_else(|| value(e)))
            }
            op => {
                let second = if node.arity == 2 { value(b) } else { 0 };
                evaluate(op, self.width(a), node.width(), value(a), second)
            }
        }
    }

    /// The value of `root`, worked out afresh, when each input byte has the value that `byte` gives.
    pub fn evaluate(&self, root: Expr, byte: impl Fn(ByteId) -> u8) -> u128 {
        let mut values = FxHashMap::default();
        for e in self.reachable(&[root]) {
            let value = match self.node(e) {
                node if node.op == Op::Input => self.word(e, &byte),
                node => self.compute(node, |e| values[&e]),
            };
            values.insert(e, value);
        }
        values[&root]
    }

    /// The range of a node with operands, given theirs.
    pub fn transfer(&self, node: Operation, mut range: impl FnMut(Expr) -> Range) -> Range {
        let [a, b, c] = node.args;
        let max = ones(node.width());
        if node.width() > NARROW || !self.is_narrow(a) {
            return Range::full(node.width());
        }
        match node.op {
            Op::ZExt | Op::SExt => range(a).extend(node.op == Op::SExt, max),
            Op::Extract => range(a).extract(node.low_bit(), max),
            Op::Concat => range(a).concat(range(b)),
            Op::Ite => match range(a).single() {
                Some(truth) => range(if truth == 1 { b } else { c }),
                None => range(b).join(range(c)),
            },
            Op::Table => {
                let table = &self.tables[node.detail as usize];
                let zero = Range::point(0, max);
                let (low, high) = range(a).interval.unsigned();
                let last = table.entries.len() as u64 - 1;
                let inside = match high.min(last).checked_sub(low) {
                    None => zero,
                    Some(0) => range(table.entries[low as usize]),
                    Some(JOINED_ENTRIES..) => table.range,
                    Some(span) => self.join(&table.entries[low as usize..][..=span as usize]),
                };
                if high > last {
                    inside.join(zero)
                } else {
                    inside
                }
            }
            op if op.is_binary() => range(a).binary(op, range(b)),
            _ => Range::full(node.width()),
        }
    }

    /// A range that holds those of one or more `entries`.
    pub(super) fn join(&self, entries: &[Expr]) -> Range {
        let ranges = entries.iter().map(|&e| self.range(e));
        let first = self.range(entries[0]);
        let points = Range::of(ranges.clone().filter_map(Range::single), first.max());
        let others = ranges.filter(|range| range.single().is_none());
        others.fold(points.unwrap_or(first), Range::join)
    }

    pub(super) fn reads_of(&self, node: Operation) -> Reads {
        let direct = node.operands().iter();
        let mut reads = Reads::Nothing;
        for &e in direct.chain(self.entries(node)) {
            reads = match (reads, self.reads[e.index()]) {
                _ if !self.is_narrow(e) || node.width() > NARROW => return Reads::More,
                (_, Reads::Nothing) => reads,
                (_, Reads::More | Reads::Byte(_, TABULATED_DEPTH)) => return Reads::More,
                (Reads::Byte(first, _), Reads::Byte(byte, _)) if first != byte => {
                    return Reads::More;
                }
                (Reads::Byte(_, most), Reads::Byte(byte, depth)) => {
                    Reads::Byte(byte, most.max(depth + 1))
                }
                (_, Reads::Byte(byte, depth)) => Reads::Byte(byte, depth + 1),
            };
        }
        match reads {
            Reads::Nothing => Reads::More,
            _ => reads,
        }
    }

    /// The one-byte `Input` that is all that `e` reads, if `e` can be tabulated.
    #[inline]
    pub fn sole_byte(&self, e: Expr) -> Option<Expr> {
        match self.reads[e.index()] {
            Reads::Byte(byte, _) => Some(byte),
            _ => None,
        }
    }

    /// As [`tabulate`](Self::tabulate), but the result is kept for next time.
    pub fn tabulation(&mut self, e: Expr) -> &Tabulation {
        if !self.tabulations.contains_key(&e) {
            self.tabulations.insert(e, self.tabulate(e));
        }
        &self.tabulations[&e]
    }

    /// The value of `e` for each value of its [`sole_byte`](Self::sole_byte).
    pub fn tabulate(&self, e: Expr) -> Box<Tabulation> {
        self.tabulate_with(e, &mut FxHashMap::default())
    }

    /// The commonest operators on one variable operand, in loops that the compiler can vectorise.
    fn tabulate_simple(&self, node: Operation, operand: &Tabulation) -> Option<Box<Tabulation>> {
        fn map(operand: &Tabulation, max: u64, apply: impl Fn(u64) -> u64) -> Box<Tabulation> {
            let mut table = Box::new(*operand);
            for value in table.iter_mut() {
                *value = apply(*value) & max;
            }
            table
        }
        let max = ones(node.width());
        let sign = 1 << (self.width(node.args[0]) - 1);
        let k = self.as_constant(node.args[1]).map(|k| k as u64);
        Some(match (node.op, k) {
            (Op::ZExt, _) => map(operand, max, |x| x),
            (Op::SExt, _) => map(operand, max, |x| (x ^ sign).wrapping_sub(sign)),
            (Op::Extract, _) => map(operand, max, |x| x >> node.low_bit()),
            (Op::And, Some(k)) => map(operand, max, |x| x & k),
            (Op::Or, Some(k)) => map(operand, max, |x| x | k),
            (Op::Xor, Some(k)) => map(operand, max, |x| x ^ k),
            (Op::Add, Some(k)) => map(operand, max, |x| x.wrapping_add(k)),
            (Op::Shl, Some(k @ ..64)) => map(operand, max, |x| x << k),
            (Op::LShr, Some(k @ ..64)) => map(operand, max, |x| x >> k),
            (Op::Table, _) if self.tables[node.detail as usize].variable.is_empty() => {
                let entries = self.entries(node);
                let entry = |x| entries.get(x as usize).map_or(0, |&e| self.range(e).must);
                map(operand, max, entry)
            }
            _ => return None,
        })
    }

    /// The same for the commonest operators on two operands, of which either may be a constant.
    fn tabulate_binary(
        &self,
        node: Operation,
        operands: [Option<&Tabulation>; 2],
    ) -> Option<Box<Tabulation>> {
        fn zip(
            mut left: Box<Tabulation>,
            right: &Tabulation,
            apply: impl Fn(u64, u64) -> u64,
        ) -> Box<Tabulation> {
            for (x, &y) in left.iter_mut().zip(right) {
                *x = apply(*x, y);
            }
            left
        }
        if !node.op.is_binary() {
            return None;
        }
        let [left, right] = [0, 1].map(|side| match operands[side] {
            Some(table) => *table,
            None => [self.range(node.args[side]).must; 256],
        });
        let left = Box::new(left);
        let max = ones(node.width());
        let sign = 1 << (self.width(node.args[0]) - 1);
        Some(match node.op {
            Op::Eq => zip(left, &right, |x, y| (x == y).into()),
            Op::Ne => zip(left, &right, |x, y| (x != y).into()),
            Op::Ult => zip(left, &right, |x, y| (x < y).into()),
            Op::Ule => zip(left, &right, |x, y| (x <= y).into()),
            Op::Slt => zip(left, &right, |x, y| (x ^ sign < y ^ sign).into()),
            Op::Sle => zip(left, &right, |x, y| (x ^ sign <= y ^ sign).into()),
            Op::And => zip(left, &right, |x, y| x & y),
            Op::Or => zip(left, &right, |x, y| x | y),
            Op::Xor => zip(left, &right, |x, y| x ^ y),
            Op::Add => zip(left, &right, |x, y| x.wrapping_add(y) & max),
            Op::Sub => zip(left, &right, |x, y| x.wrapping_sub(y) & max),
            Op::Mul => zip(left, &right, |x, y| x.wrapping_mul(y) & max),
            _ => return None,
        })
    }

    fn tabulate_with(&self, e: Expr, done: &mut Tabulations) -> Box<Tabulation> {
        let node = self.node(e);
        if node.op == Op::Input {
            return Box::new(std::array::from_fn(|byte| byte as u64));
        }
        for source in self.sources(e).filter(|&e| !self.is_constant(e)) {
            if !done.contains_key(&source) && !self.tabulations.contains_key(&source) {
                let table = self.tabulate_with(source, done);
                done.insert(source, table);
            }
        }
        let find = |e| done.get(&e).or_else(|| self.tabulations.get(&e));
        let first = find(node.args[0]);
        let second = find(node.args[1]);
        if let Some(first) = first
            && let Some(table) = self.tabulate_simple(node, first)
        {
            return table;
        }
        if let Some(table) =
            self.tabulate_binary(node, [first, second].map(|table| table.map(Box::as_ref)))
        {
            return table;
        }
        Box::new(std::array::from_fn(|byte| {
            let value = |e: Expr| {
                let table = match e {
                    _ if e == node.args[0] => first,
                    _ if e == node.args[1] => second,
                    _ => find(e),
                };
                table.map_or(self.range(e).must, |table| table[byte]).into()
            };
            self.compute(node, value) as u64
        }))
    }
}
