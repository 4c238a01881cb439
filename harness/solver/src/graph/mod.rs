//! The hash-consed graph of expressions.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use ucsan_runtime::abi::{Op, evaluate, mask};

/// An expression of 1 to 128 bits. Truth values are one bit wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(u32);

/// One byte of input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Byte {
    pub object: u64,
    pub offset: i32,
}

impl Byte {
    pub(crate) fn plus(self, bytes: u32) -> Self {
        Self {
            offset: self.offset.wrapping_add_unsigned(bytes),
            ..self
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub op: Op,
    width: u32,
    operands: Vec<Expr>,
    value: u128,
    first: Option<Byte>,
}

impl Node {
    pub fn width(&self) -> u32 {
        self.width
    }
    pub fn low_bit(&self) -> u32 {
        self.value as u32
    }
}

#[derive(Default)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
    known: FxHashMap<Node, Expr>,
    pub current: FxHashMap<Byte, u8>,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }
    pub fn node(&self, e: Expr) -> &Node {
        &self.nodes[e.0 as usize]
    }
    pub fn width(&self, e: Expr) -> u32 {
        self.node(e).width
    }
    pub fn operands(&self, e: Expr) -> impl Iterator<Item = Expr> {
        self.node(e).operands.iter().copied()
    }
    pub fn as_constant(&self, e: Expr) -> Option<u128> {
        (self.node(e).op == Op::Const).then(|| self.node(e).value)
    }
    pub fn first_byte(&self, e: Expr) -> Byte {
        self.node(e).first.expect("an input")
    }

    fn add(
        &mut self,
        op: Op,
        width: u32,
        operands: &[Expr],
        value: u128,
        first: Option<Byte>,
    ) -> Expr {
        let node = Node {
            op,
            width,
            operands: operands.to_vec(),
            value,
            first,
        };
        *self.known.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Expr(self.nodes.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, width: u32, value: u128) -> Expr {
        self.add(Op::Const, width, &[], value & mask(width), None)
    }
    pub fn input(&mut self, first: Byte, bytes: u32, current: u128) -> Expr {
        self.current
            .extend((0..bytes).map(|i| (first.plus(i), (current >> (8 * i)) as u8)));
        self.add(Op::Input, bytes * 8, &[], 0, Some(first))
    }
    pub fn unary(&mut self, op: Op, a: Expr, to: u32) -> Expr {
        self.add(op, to, &[a], 0, None)
    }
    pub fn binary(&mut self, op: Op, a: Expr, b: Expr) -> Expr {
        self.add(
            op,
            if op.is_comparison() { 1 } else { self.width(a) },
            &[a, b],
            0,
            None,
        )
    }
    pub fn not(&mut self, a: Expr) -> Expr {
        let ones = self.constant(self.width(a), u128::MAX);
        self.binary(Op::Xor, a, ones)
    }
    pub fn extract(&mut self, a: Expr, low: u32, width: u32) -> Expr {
        self.add(Op::Extract, width, &[a], low.into(), None)
    }
    pub fn concat(&mut self, a: Expr, b: Expr) -> Expr {
        self.add(Op::Concat, self.width(a) + self.width(b), &[a, b], 0, None)
    }
    pub fn ite(&mut self, c: Expr, a: Expr, b: Expr) -> Expr {
        self.add(Op::Ite, self.width(a), &[c, a, b], 0, None)
    }
    pub fn table(&mut self, index: Expr, entries: &[Expr]) -> Expr {
        let width = entries.first().map_or(8, |&e| self.width(e));
        self.add(Op::Table, width, &[&[index], entries].concat(), 0, None)
    }

    /// Everything that `roots` are made of, operands first.
    pub fn reachable(&self, roots: &[Expr]) -> Vec<Expr> {
        let (mut seen, mut stack) = (FxHashSet::default(), roots.to_vec());
        while let Some(e) = stack.pop() {
            if seen.insert(e) {
                stack.extend(self.operands(e));
            }
        }
        let mut order: Vec<Expr> = seen.into_iter().collect();
        order.sort_unstable();
        order
    }

    pub fn inputs_of(&self, roots: &[Expr]) -> Vec<Byte> {
        let mut bytes = Vec::new();
        for node in self.reachable(roots).into_iter().map(|e| self.node(e)) {
            if let Some(first) = node.first {
                bytes.extend((0..node.width / 8).map(|i| first.plus(i)));
            }
        }
        bytes.sort_unstable();
        bytes.dedup();
        bytes
    }

    /// The values of `roots` once `changes` are made to the current values.
    pub fn evaluate(&self, roots: &[Expr], changes: &[(Byte, u8)]) -> Vec<u128> {
        let changes: FxHashMap<Byte, u8> = changes.iter().copied().collect();
        let byte = |b| u128::from(*changes.get(&b).or(self.current.get(&b)).unwrap_or(&0));
        let mut values = FxHashMap::<Expr, u128>::default();
        for e in self.reachable(roots) {
            let node = self.node(e);
            let at = |i: usize| node.operands.get(i).map_or(0, |e| values[e]);
            let value = match node.op {
                Op::Const => node.value,
                Op::Input => (0..node.width / 8)
                    .map(|i| byte(self.first_byte(e).plus(i)) << (8 * i))
                    .sum(),
                Op::Extract => at(0) >> node.value & mask(node.width),
                Op::Concat => at(0) << self.width(node.operands[1]) | at(1),
                Op::Ite => {
                    if at(0) == 1 {
                        at(1)
                    } else {
                        at(2)
                    }
                }
                Op::Table => at(at(0).min(u32::MAX.into()) as usize + 1),
                op => evaluate(op, self.width(node.operands[0]), node.width, at(0), at(1)),
            };
            values.insert(e, value);
        }
        roots.iter().map(|e| values[e]).collect()
    }
}
