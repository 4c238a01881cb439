//! Random programs, kept as written so that the solver's simplifications can be checked on them.

use fastrand::Rng;
use ucsan_runtime::abi::{Op, evaluate, mask};
use z3::ast::BV;

use crate::smt::number::number;
use crate::smt::term::{Term, apply};
use crate::{Byte, Expr, Solver};

pub const INPUT_BYTES: usize = 32;
pub type Input = [u8; INPUT_BYTES];

/// The kinds of operator that a program is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    Any,
    Linear,
    Bitwise,
    Float,
}

#[derive(Debug)]
pub struct Step {
    op: Op,
    pub width: u32,
    operands: Vec<usize>,
    /// A constant's value, an input's offset or an extraction's lowest bit.
    detail: u128,
}

pub struct Program {
    pub steps: Vec<Step>,
    pub rng: Rng,
    pub flavour: Flavour,
    /// The width of most values.
    usual: u32,
}

impl Program {
    pub fn new(seed: u64, flavour: Flavour) -> Self {
        let mut rng = Rng::with_seed(seed);
        let widths = [32, 64, 8, 16];
        let usual = widths[rng.usize(..if flavour == Flavour::Float { 2 } else { 4 })];
        Self {
            steps: Vec::new(),
            rng,
            flavour,
            usual,
        }
    }

    pub fn input(&mut self) -> Input {
        let mut input = [0; INPUT_BYTES];
        for word in input.chunks_mut(self.usual as usize / 8) {
            word.copy_from_slice(&self.number(self.usual).to_le_bytes()[..word.len()]);
        }
        input
    }

    fn number(&mut self, width: u32) -> u128 {
        let float = [
            0.0,
            -0.0,
            1.0,
            -2.5,
            100.0,
            1e-40,
            3e38,
            f64::INFINITY,
            f64::NAN,
        ];
        let float = self.pick(&float);
        let bit = 1u128 << self.rng.u32(..width);
        let value = match self.rng.u8(..10) {
            ..8 if self.flavour == Flavour::Float && width == 32 => (float as f32).to_bits().into(),
            ..8 if self.flavour == Flavour::Float && width == 64 => float.to_bits().into(),
            0..4 => self.rng.u128(..9),
            4 => self.rng.u128(..300),
            5 => self.rng.u128(..4).wrapping_neg(),
            6 => bit,
            7 => bit - 1,
            8 => (mask(width) >> 1) + self.rng.u128(..2),
            _ => self.rng.u128(..),
        };
        value & mask(width)
    }

    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.rng.usize(..from.len())]
    }

    fn push(&mut self, op: Op, width: u32, operands: &[usize], detail: u128) -> usize {
        self.steps.push(Step {
            op,
            width,
            operands: operands.to_vec(),
            detail,
        });
        self.steps.len() - 1
    }

    /// A step of one bit.
    pub fn condition(&mut self, depth: u32) -> usize {
        use Op::*;
        if depth > 1 && self.rng.u8(..6) == 0 {
            let operands = [self.condition(depth - 1), self.condition(depth - 1)];
            let op = self.pick(&[And, Or, Or, Xor]);
            return self.push(op, 1, &operands, 0);
        }
        if depth > 0 && self.flavour != Flavour::Float && self.rng.u8(..16) == 0 {
            return self.overflow(depth - 1);
        }
        let op = match self.flavour {
            Flavour::Float if self.rng.u8(..6) > 0 => self.pick(&[FEq, FLt, FLe]),
            _ => self.pick(&[Eq, Ne, Ult, Ule, Slt, Sle]),
        };
        let depths = [depth, self.rng.u32(..=depth)];
        let mut operands = depths.map(|depth| self.value(self.usual, depth));
        self.rng.shuffle(&mut operands);
        self.push(op, 1, &operands, 0)
    }

    /// Whether a sum or a product overflows, in the way that the pass asks.
    fn overflow(&mut self, depth: u32) -> usize {
        use Op::*;
        let width = self.usual;
        let x = self.value(width, depth);
        let k = self.number(width);
        let y = if self.rng.bool() {
            self.push(Const, width, &[], k)
        } else {
            self.value(width, depth)
        };
        if self.rng.bool() {
            let product = self.push(Mul, width, &[x, y], 0);
            let kind = self.pick(&[ZExt, SExt]);
            let [x, y, product] = [x, y, product].map(|e| self.push(kind, 2 * width, &[e], 0));
            let wide = self.push(Mul, 2 * width, &[x, y], 0);
            return self.push(Ne, 1, &[wide, product], 0);
        }
        let sum = self.push(Add, width, &[x, y], 0);
        let zero = self.push(Const, width, &[], 0);
        let flips = [x, y].map(|e| self.push(Xor, width, &[sum, e], 0));
        let both = self.push(And, width, &flips, 0);
        let (op, operands) = self.pick(&[(Slt, [both, zero]), (Ult, [sum, x])]);
        self.push(op, 1, &operands, 0)
    }

    fn leaf(&mut self, width: u32) -> usize {
        if width.is_multiple_of(8) && self.rng.u8(..5) < 3 {
            let offset = self.rng.u32(..3) * width.min(64) / 8;
            return self.push(Op::Input, width, &[], offset.into());
        }
        let value = self.number(width);
        self.push(Op::Const, width, &[], value)
    }

    /// A step of `width` bits, which is often one that has been used before.
    pub fn value(&mut self, width: u32, depth: u32) -> usize {
        use Op::*;
        let earlier = (0..self.steps.len()).filter(|&i| self.steps[i].width == width);
        let earlier: Vec<usize> = earlier.collect();
        if !earlier.is_empty() && self.rng.u8(..4) == 0 {
            return self.pick(&earlier);
        }
        if depth == 0 || self.rng.u8(..6) == 0 {
            return self.leaf(width);
        }
        let depth = depth - 1;
        let op = self.pick(match self.flavour {
            Flavour::Linear => &[
                Add, Add, Add, Sub, Sub, Mul, Shl, ZExt, SExt, UDiv, URem, Ite, Extract,
            ],
            Flavour::Bitwise => &[
                And, Or, Or, Xor, Add, Shl, LShr, AShr, ZExt, SExt, Extract, Concat,
            ],
            Flavour::Float => &[
                FAdd, FSub, FMul, FDiv, FSqrt, FToS, FToU, SToF, UToF, FToF, Ite,
            ],
            Flavour::Any => &Op::ALL[Add as usize..=Table as usize],
        });
        let other = self.pick(&[1, 5, 8, 8, 16, 32, 64, 128]);
        let (operands, detail) = match op {
            ZExt | SExt if other < width => (vec![self.value(other, depth)], 0),
            Extract if other > width => {
                let low = self.rng.u32(..=other - width) & self.pick(&[0, !7, !0]);
                (vec![self.value(other, depth)], low.into())
            }
            Concat if other < width => (
                vec![self.value(width - other, depth), self.value(other, depth)],
                0,
            ),
            Ite => {
                let condition = self.condition(depth);
                let [a, b] = [(); 2].map(|()| self.value(width, depth));
                (vec![condition, a, b], 0)
            }
            Table => {
                let index = self.value(other, depth);
                let entries = (0..self.rng.u8(1..7)).map(|_| self.leaf(width));
                ([index].into_iter().chain(entries).collect(), 0)
            }
            FSqrt => (vec![self.value(width, depth)], 0),
            FToS | FToU | SToF | UToF | FToF => {
                let from = self.pick(&[32, 64]);
                (vec![self.value(from, depth)], 0)
            }
            _ if op.is_comparison() && width == 1 => return self.condition(depth),
            _ if op.is_binary() && !op.is_comparison() => {
                let small = matches!(op, Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr);
                let second = if small && (width > 8 || self.rng.bool()) && self.rng.u8(..12) > 0 {
                    let value = self.rng.u128(..18) & mask(width);
                    self.push(Const, width, &[], value)
                } else {
                    self.value(width, depth)
                };
                (vec![self.value(width, depth), second], 0)
            }
            _ => return self.value(width, depth),
        };
        self.push(op, width, &operands, detail)
    }

    /// The value of every step.
    pub fn run(&self, input: &Input) -> Vec<u128> {
        let mut values: Vec<u128> = Vec::new();
        for step in &self.steps {
            let at = |i: usize| step.operands.get(i).map_or(0, |&operand| values[operand]);
            let width = |i: usize| self.steps[step.operands[i]].width;
            values.push(match step.op {
                Op::Const => step.detail,
                Op::Input => word(input, step),
                Op::Extract => at(0) >> step.detail & mask(step.width),
                Op::Concat => at(0) << width(1) | at(1),
                Op::Ite => at(2 - at(0) as usize),
                Op::Table => at(at(0).min(100) as usize + 1),
                op => evaluate(op, width(0), step.width, at(0), at(1)),
            });
        }
        values
    }

    /// Starts a path, and gives each step's expression.
    pub fn build(&self, solver: &mut Solver, input: &Input) -> Vec<Expr> {
        solver.begin_path();
        let mut built: Vec<Expr> = Vec::new();
        for step in &self.steps {
            let operands: Vec<Expr> = step.operands.iter().map(|&i| built[i]).collect();
            built.push(match step.op {
                Op::Const => solver.constant(step.width, step.detail),
                Op::Input => {
                    let first = Byte::new(0, step.detail as i32);
                    solver.input(first, step.width / 8, word(input, step))
                }
                op => solver
                    .operation(op, step.width, step.detail as u32, &operands)
                    .expect("every step is well-typed"),
            });
        }
        built
    }

    /// Each step as a Z3 term over `bytes`.
    pub fn terms(&self, bytes: &[BV]) -> Vec<Term> {
        let mut terms: Vec<Term> = Vec::new();
        for step in &self.steps {
            let operands: Vec<&Term> = step.operands.iter().map(|&i| &terms[i]).collect();
            terms.push(match step.op {
                Op::Const => Term::Bits(number(step.width, step.detail)),
                Op::Input => {
                    let bytes = bytes[step.detail as usize..][..step.width as usize / 8].iter();
                    Term::Bits(bytes.cloned().reduce(|low, high| high.concat(low)).unwrap())
                }
                op => apply(op, step.width, step.detail as u32, &operands),
            });
        }
        terms
    }
}

fn word(input: &Input, step: &Step) -> u128 {
    let bytes = &input[step.detail as usize..][..step.width as usize / 8];
    let push = |word, &byte: &u8| word << 8 | u128::from(byte);
    bytes.iter().rev().fold(0, push)
}
