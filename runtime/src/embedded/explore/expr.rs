//! Values that may depend on input, and the expressions that they leave in the trace.
//!
//! Only the rewrites that the runtime itself relies on are made here: constants float to the top of
//! a sum, and adjacent input bytes join. The solver does the rest.

use super::{run, trace};
use crate::abi::{Loss, Op, evaluate, mask};
use crate::undefined;

/// The bits that a value has in this run, and the label of its expression if it has one.
#[derive(Clone, Copy)]
pub struct Value {
    pub bits: u128,
    pub label: u32,
    pub width: u32,
}

impl Value {
    pub const FALSE: Self = Self::constant(0, 1);
    pub const TRUE: Self = Self::constant(1, 1);
    /// A label that does not fit the bits is dropped, and that is recorded.
    #[inline]
    pub fn new(label: u32, bits: u128, width: u32) -> Self {
        let plain = Self::constant(bits, width);
        match Self::of(label) {
            None => plain,
            Some(value) if (value.bits, value.width) == (plain.bits, width) => value,
            Some(value) => value.refit(plain),
        }
    }

    /// A value that the program now depends on, which is an error if any bit is uninitialised.
    #[inline]
    pub fn used(site: u64, label: u32, bits: u128, width: u32) -> Self {
        Self::new(undefined::used(site, label), bits, width)
    }

    /// Old-style C may pass an integer of one width for another.
    #[cold]
    fn refit(self, plain: Self) -> Self {
        let resized = self.resize(plain.width);
        if resized.bits == plain.bits {
            return resized;
        }
        trace::lose(run::current_site(), Loss::Mismatch);
        plain
    }

    #[inline]
    pub const fn constant(bits: u128, width: u32) -> Self {
        Self {
            bits: bits & mask(width),
            label: 0,
            width,
        }
    }

    #[inline]
    pub const fn word(bits: u64) -> Self {
        Self::constant(bits as u128, 64)
    }

    /// A pointer, whose label may be off by a constant.
    #[inline]
    pub fn address(label: u32, bits: u64) -> Self {
        Self::of(label).map_or(Self::word(bits), |value| {
            value.resize(64).plus(bits.wrapping_sub(value.bits as u64))
        })
    }

    #[inline]
    pub fn of(label: u32) -> Option<Self> {
        trace::has(label).then(|| Self::at(label))
    }

    /// An operand of some node.
    #[inline]
    pub fn at(label: u32) -> Self {
        let node = trace::node(label);
        let label = if node.op == Op::Const as u8 { 0 } else { label };
        Self {
            bits: node.value,
            label,
            width: node.width.into(),
        }
    }

    #[inline]
    pub fn make(op: Op, width: u32, operands: [u32; 3], bits: u128) -> Self {
        Self {
            bits,
            label: trace::push(op, width, operands, bits),
            width,
        }
    }

    /// Its label, which even a constant needs in order to be an operand.
    #[inline]
    pub fn node(self) -> u32 {
        if self.label != 0 {
            self.label
        } else {
            trace::push(Op::Const, self.width, [0; 3], self.bits)
        }
    }

    #[inline]
    pub fn is_true(self) -> bool {
        self.bits != 0
    }

    #[inline]
    pub fn get(self) -> u64 {
        self.bits as u64
    }

    /// Its operator and first two operands, if it has a label and such operands.
    #[inline]
    pub fn parts(self) -> Option<(Op, Self, Self)> {
        let op = if self.label == 0 {
            Op::Const
        } else {
            trace::op(self.label)
        };
        op.is_binary().then(|| {
            let [a, b, _] = trace::node(self.label).operands;
            (op, Self::at(a), Self::at(b))
        })
    }

    /// If it is input as it came: the index of its object's record, and its offset.
    #[inline]
    pub fn as_input(self) -> Option<(u32, i32)> {
        (self.label != 0 && trace::op(self.label) == Op::Input).then(|| {
            let [record, offset, _] = trace::node(self.label).operands;
            (record, offset as i32)
        })
    }

    /// Itself as a term and a constant to add. A constant's term is zero.
    #[inline]
    pub fn split(self) -> (Self, u128) {
        match self.parts() {
            Some((Op::Add, term, constant)) if constant.label == 0 => (term, constant.bits),
            _ if self.label == 0 => (Self::constant(0, self.width), self.bits),
            _ => (self, 0),
        }
    }

    /// Itself as `term * scale + constant`.
    pub fn linear(self) -> (Self, u64, u64) {
        let (term, constant) = self.split();
        let (term, scale) = match term.parts() {
            Some((Op::Mul, x, by)) if by.label == 0 && (1..1 << 31).contains(&by.bits) => {
                (x, by.get())
            }
            Some((Op::Shl, x, by)) if by.label == 0 && by.bits < 31 => (x, 1 << by.get()),
            _ => (term, 1),
        };
        (term, scale, constant as u64)
    }

    #[inline]
    pub fn plus(self, constant: u64) -> Self {
        self.binary(Op::Add, Self::constant(constant.into(), self.width))
    }

    #[inline]
    pub fn minus(self, constant: u64) -> Self {
        self.plus(constant.wrapping_neg())
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        self.binary(Op::And, other)
    }

    #[inline]
    pub fn or(self, other: Self) -> Self {
        self.binary(Op::Or, other)
    }

    /// Applies an operator to it and a constant of its width.
    #[inline]
    pub fn with(self, op: Op, constant: u64) -> Self {
        self.binary(op, Self::constant(constant.into(), self.width))
    }

    #[inline]
    pub fn binary(self, op: Op, other: Self) -> Self {
        let width = if op.is_comparison() { 1 } else { self.width };
        let bits = evaluate(op, self.width, width, self.bits, other.bits);
        if self.label | other.label == 0 {
            return Self::constant(bits, width);
        }
        self.simplified(op, other)
            .unwrap_or_else(|| Self::make(op, width, [self.node(), other.node(), 0], bits))
    }

    #[inline]
    fn simplified(self, op: Op, other: Self) -> Option<Self> {
        let width = self.width;
        let add = |term: Self, constant: u128| {
            let constant = Self::constant(constant, width);
            let bits = term.bits.wrapping_add(constant.bits) & mask(width);
            match (term.label, constant.bits) {
                (0, _) => Self::constant(bits, width),
                (_, 0) => term,
                _ => Self::make(Op::Add, width, [term.label, constant.node(), 0], bits),
            }
        };
        match op {
            Op::Add | Op::Sub => {
                let ((x, a), (y, b)) = (self.split(), other.split());
                let term = match (op, x.parts()) {
                    _ if y.label == 0 => x,
                    (Op::Add, _) if x.label == 0 => y,
                    (Op::Sub, _) if x.label == y.label => Self::constant(0, width),
                    (Op::Sub, Some((Op::Add, first, rest))) if first.label == y.label => rest,
                    _ => {
                        let operands = [x.node(), y.label, 0];
                        let bits = evaluate(op, width, width, x.bits, y.bits);
                        Self::make(op, width, operands, bits)
                    }
                };
                Some(add(term, evaluate(op, width, width, a, b)))
            }
            Op::Mul | Op::And | Op::Or if self.label == 0 => Some(other.binary(op, self)),
            _ if other.label != 0 => None,
            Op::Mul | Op::And if other.bits == 0 => Some(other),
            Op::Or if other.bits == mask(width) => Some(other),
            Op::And if other.bits == mask(width) => Some(self),
            Op::Mul if other.bits == 1 => Some(self),
            Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr if other.bits == 0 => Some(self),
            _ => None,
        }
    }

    #[inline]
    pub fn unary(self, op: Op, to: u32) -> Self {
        let bits = evaluate(op, self.width, to, self.bits, 0);
        match op {
            _ if self.label == 0 => Self::constant(bits, to),
            Op::ZExt | Op::SExt if to == self.width => self,
            _ => Self::make(op, to, [self.label, 0, 0], bits),
        }
    }

    /// Truncates it, or extends it with zeros.
    #[inline]
    pub fn resize(self, to: u32) -> Self {
        if to <= self.width {
            self.extract(0, to)
        } else {
            self.unary(Op::ZExt, to)
        }
    }

    #[inline]
    pub fn extract(self, low: u32, width: u32) -> Self {
        let bits = self.bits >> low & mask(width);
        if self.label == 0 {
            return Self::constant(bits, width);
        }
        if width == self.width {
            return self;
        }
        match self.as_input() {
            Some((record, offset)) if (low | width).is_multiple_of(8) => {
                Self::input(record, offset + low as i32 / 8, width, bits)
            }
            _ => Self::make(Op::Extract, width, [self.label, low, 0], bits),
        }
    }

    #[inline]
    pub fn input(record: u32, offset: i32, width: u32, bits: u128) -> Self {
        Self::make(Op::Input, width, [record, offset as u32, 0], bits)
    }

    /// Its bits above those of `low`.
    pub fn concat(self, low: Self) -> Self {
        let (width, bits) = (self.width + low.width, self.bits << low.width | low.bits);
        match (self.as_input(), low.as_input()) {
            _ if self.label | low.label == 0 => Self::constant(bits, width),
            (Some(high), Some((record, offset)))
                if high == (record, offset + low.width as i32 / 8) =>
            {
                Self::input(record, offset, width, bits)
            }
            _ => Self::make(Op::Concat, width, [self.node(), low.node(), 0], bits),
        }
    }

    /// If it is true, then `a`, else `b`.
    pub fn ite(self, a: Self, b: Self) -> Self {
        let chosen = if self.is_true() { a } else { b };
        if self.label == 0 || (a.label, a.bits) == (b.label, b.bits) {
            return chosen;
        }
        let operands = [self.label, a.node(), b.node()];
        Self::make(Op::Ite, a.width, operands, chosen.bits)
    }

    /// A number that it cannot exceed, whatever the input.
    pub fn upper_bound(self) -> u128 {
        self.bound(6)
    }

    fn bound(self, effort: u32) -> u128 {
        let all = mask(self.width);
        if self.label == 0 {
            return self.bits;
        }
        let Some(effort) = effort.checked_sub(1) else {
            return all;
        };
        let operand = |i: usize| Self::at(trace::node(self.label).operands[i]);
        let (a, b) = (|| operand(0).bound(effort), || operand(1).bound(effort));
        let bound = match trace::op(self.label) {
            Op::ZExt => Some(a()),
            Op::Extract => Some(a() >> trace::node(self.label).operands[1]),
            Op::SExt => Some(a()).filter(|&a| a <= mask(operand(0).width - 1)),
            Op::And => Some(a().min(b())),
            Op::Or | Op::Xor => Some(mask(128 - (a() | b()).leading_zeros())),
            Op::Add => a().checked_add(b()),
            Op::Mul => a().checked_mul(b()),
            Op::Ite => Some(b().max(operand(2).bound(effort))),
            Op::Shl if operand(1).label == 0 && b() < 64 => a().checked_mul(1 << b()),
            Op::LShr if operand(1).label == 0 => Some(a() >> b().min(127)),
            Op::AShr if operand(1).label == 0 && a() <= all >> 1 => Some(a() >> b().min(127)),
            Op::URem if operand(1).label == 0 => b().checked_sub(1),
            _ => None,
        };
        bound.map_or(all, |bound| bound.min(all))
    }
}
