//! C's conversions and operators. Signed arithmetic wraps.

use ucsan_runtime::abi::Op;
use ucsan_solver::Expr;

use super::error::{ConstraintError, Result};
use super::expression::{Integer, Primitive};
use super::state::Lowering;

#[derive(Clone, Copy)]
pub(super) enum Number {
    Integer(Expr, Integer),
    Float(Expr),
}

impl Number {
    fn bits(self) -> Expr {
        let (Self::Integer(bits, _) | Self::Float(bits)) = self;
        bits
    }

    fn with(self, bits: Expr) -> Self {
        match self {
            Self::Integer(_, ty) => Self::Integer(bits, ty),
            Self::Float(_) => Self::Float(bits),
        }
    }
}

fn promoted(ty: Integer) -> Integer {
    match ty.bits {
        ..32 => Integer::INT,
        bits => Integer::new(bits.next_power_of_two(), ty.signed),
    }
}

impl Lowering<'_> {
    pub fn convert(&mut self, number: Number, to: Primitive) -> Result<Number> {
        match to {
            Primitive::Void => Err(ConstraintError::Void.into()),
            Primitive::Integer(ty) => Ok(self.make_integer(number, ty)),
            Primitive::Float(width) => Ok(self.make_float(number, width)),
        }
    }

    fn make_integer(&mut self, number: Number, to: Integer) -> Number {
        let solver = &mut self.solver;
        let bits = match number {
            Number::Float(bits) => {
                solver.unary(if to.signed { Op::FToS } else { Op::FToU }, bits, to.bits)
            }
            Number::Integer(bits, from) if from.bits == to.bits => bits,
            Number::Integer(bits, from) if from.bits > to.bits => solver.extract(bits, 0, to.bits),
            Number::Integer(bits, from) => {
                solver.unary(if from.signed { Op::SExt } else { Op::ZExt }, bits, to.bits)
            }
        };
        Number::Integer(bits, to)
    }

    fn make_float(&mut self, number: Number, width: u32) -> Number {
        let op = match number {
            Number::Float(bits) if self.solver.width(bits) == width => return number,
            Number::Float(_) => Op::FToF,
            Number::Integer(_, Integer { signed: true, .. }) => Op::SToF,
            Number::Integer(..) => Op::UToF,
        };
        Number::Float(self.solver.unary(op, number.bits(), width))
    }

    /// The usual arithmetic conversions.
    fn balance(&mut self, a: Number, b: Number) -> (Number, Number) {
        if let (Number::Integer(_, x), Number::Integer(_, y)) = (a, b) {
            let (x, y) = (promoted(x), promoted(y));
            let ty = std::cmp::max_by_key(x, y, |ty| (ty.bits, !ty.signed));
            return (self.make_integer(a, ty), self.make_integer(b, ty));
        }
        let is_double = |n| matches!(n, Number::Float(bits) if self.solver.width(bits) == 64);
        let width = if is_double(a) || is_double(b) { 64 } else { 32 };
        (self.make_float(a, width), self.make_float(b, width))
    }

    /// One bit: whether the number is not zero.
    pub fn truth(&mut self, number: Number) -> Expr {
        let zero = self.solver.constant(self.solver.width(number.bits()), 0);
        let op = match number {
            Number::Float(_) => Op::FEq,
            Number::Integer(..) => Op::Eq,
        };
        let is_zero = self.solver.binary(op, number.bits(), zero);
        self.solver.not(is_zero)
    }

    fn of_truth(&mut self, bit: Expr, wanted: bool) -> Number {
        let bit = if wanted { bit } else { self.solver.not(bit) };
        Number::Integer(self.solver.unary(Op::ZExt, bit, 32), Integer::INT)
    }

    pub fn choose(&mut self, condition: Expr, then: Number, otherwise: Number) -> Number {
        let (a, b) = self.balance(then, otherwise);
        a.with(self.solver.ite(condition, a.bits(), b.bits()))
    }

    pub fn unary(&mut self, symbol: char, number: Number) -> Result<Number> {
        let minus_one = Number::Integer(self.solver.constant(32, u32::MAX.into()), Integer::INT);
        match symbol {
            '-' => self.combine("*", number, minus_one),
            '~' => self.combine("^", number, minus_one),
            _ => {
                let truth = self.truth(number);
                Ok(self.of_truth(truth, false))
            }
        }
    }

    pub fn combine(&mut self, symbol: &str, a: Number, b: Number) -> Result<Number> {
        let (a, b) = match (symbol, a) {
            ("&&" | "||", _) => {
                let (a, b) = (self.truth(a), self.truth(b));
                let op = if symbol == "&&" { Op::And } else { Op::Or };
                let both = self.solver.binary(op, a, b);
                return Ok(self.of_truth(both, true));
            }
            (">", _) => return self.combine("<", b, a),
            (">=", _) => return self.combine("<=", b, a),
            ("<<" | ">>", Number::Integer(_, ty)) => (
                self.make_integer(a, promoted(ty)),
                self.make_integer(b, promoted(ty)),
            ),
            _ => self.balance(a, b),
        };
        // For unsigned, signed and floating-point operands.
        let (unsigned, signed, float) = match symbol {
            "+" => (Op::Add, Op::Add, Some(Op::FAdd)),
            "-" => (Op::Sub, Op::Sub, Some(Op::FSub)),
            "*" => (Op::Mul, Op::Mul, Some(Op::FMul)),
            "/" => (Op::UDiv, Op::SDiv, Some(Op::FDiv)),
            "%" => (Op::URem, Op::SRem, None),
            "&" => (Op::And, Op::And, None),
            "|" => (Op::Or, Op::Or, None),
            "^" => (Op::Xor, Op::Xor, None),
            "<<" => (Op::Shl, Op::Shl, None),
            ">>" => (Op::LShr, Op::AShr, None),
            "<" => (Op::Ult, Op::Slt, Some(Op::FLt)),
            "<=" => (Op::Ule, Op::Sle, Some(Op::FLe)),
            _ => (Op::Eq, Op::Eq, Some(Op::FEq)),
        };
        let op = match a {
            Number::Integer(_, ty) if ty.signed => signed,
            Number::Integer(..) => unsigned,
            Number::Float(_) => float.ok_or(ConstraintError::NeedsIntegers)?,
        };
        if matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem) {
            let divisor = self.truth(b);
            self.goals.push(divisor);
        }
        let result = self.solver.binary(op, a.bits(), b.bits());
        if op.is_comparison() {
            return Ok(self.of_truth(result, symbol != "!="));
        }
        Ok(a.with(result))
    }
}
