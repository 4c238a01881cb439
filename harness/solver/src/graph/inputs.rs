//! The expressions that load words from input bytes.

use ucsan_runtime::abi::Op;

use super::{Byte, ByteId, Expr, Graph, Operation, Reads};
use crate::domain::Range;

impl Graph {
    /// One to sixteen little-endian bytes.
    #[inline]
    pub fn input(&mut self, first: Byte, bytes: u32) -> Expr {
        match self.inputs.words.get(&(first, bytes as u8)) {
            Some(&e) => e,
            None => self.new_input(first, bytes),
        }
    }

    fn new_input(&mut self, first: Byte, bytes: u32) -> Expr {
        let ids = (0..bytes).map(|i| self.inputs.id(first.plus(i))).collect();
        let number = self.inputs.bytes_of_words.len() as u32;
        self.inputs.bytes_of_words.push(ids);
        let reads = match bytes {
            1 => Reads::Byte(Expr(self.len() as u32), 0),
            _ => Reads::More,
        };
        let node = Operation::new(Op::Input, bytes * 8, [], number);
        let e = self.push(node, Range::full(bytes * 8), reads);
        self.inputs.words.insert((first, bytes as u8), e);
        e
    }

    /// Records the value of an `Input`, and says whether that contradicts this path's earlier word.
    #[inline]
    pub fn set_current(&mut self, input: Expr, mut value: u128) -> bool {
        let inputs = &mut self.inputs;
        let mut differs = false;
        for &id in &inputs.bytes_of_words[self.nodes[input.index()].detail as usize] {
            let new = (value as u8, inputs.path);
            let old = std::mem::replace(&mut inputs.current[id as usize], new);
            differs |= old.1 == new.1 && old.0 != new.0;
            value >>= 8;
        }
        differs
    }

    /// The bytes of an `Input`, lowest first. Other nodes have none.
    #[inline]
    pub fn bytes(&self, e: Expr) -> &[ByteId] {
        let node = &self.nodes[e.index()];
        match node.op {
            Op::Input => &self.inputs.bytes_of_words[node.detail as usize],
            _ => &[],
        }
    }

    /// The value of an `Input` whose bytes have the values that `byte` gives.
    #[inline]
    pub fn word(&self, input: Expr, byte: impl Fn(ByteId) -> u8) -> u128 {
        let bytes = self.bytes(input).iter().rev();
        bytes.fold(0, |word, &id| word << 8 | u128::from(byte(id)))
    }

    /// The lowest byte of an `Input`.
    pub fn first_byte(&self, input: Expr) -> Byte {
        self.inputs.name(self.bytes(input)[0])
    }

    /// The bytes that `e` reads, in order.
    pub fn inputs_of(&self, e: Expr) -> Vec<Byte> {
        let ids = self.reachable(&[e]).into_iter().flat_map(|e| self.bytes(e));
        let mut bytes: Vec<Byte> = ids.map(|&id| self.inputs.name(id)).collect();
        bytes.sort_unstable();
        bytes.dedup();
        bytes
    }
}
