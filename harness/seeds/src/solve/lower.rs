//! Gives an expression C's meaning, in the solver's terms.

use ucsan_model::{Shape, Type};
use ucsan_runtime::abi::signed;
use ucsan_solver::Expr;

use super::arithmetic::Number;
use super::error::{ConstraintError, Result};
use super::expression::{Integer, Primitive, Syntax};
use super::kinds::{Kind, Lvalue};
use super::state::Lowering;
use crate::view::Selection;

enum Value {
    Lvalue(Lvalue),
    /// The address of this lvalue.
    Address(Lvalue),
    Number(Number),
}

impl Lowering<'_> {
    pub fn condition(&mut self, syntax: &Syntax) -> Result<Expr> {
        let number = self.number(syntax)?;
        Ok(self.truth(number))
    }

    /// Makes sure that all names in the expression exist.
    pub fn check(&mut self, syntax: &Syntax) -> Result<()> {
        self.value(syntax).map(drop)
    }

    fn load(&mut self, lvalue: &Lvalue) -> Result<Number> {
        let size = lvalue.kind.size();
        if lvalue.kind.pointee().is_some() {
            self.within_extent(lvalue, 8)?;
            let value = self.bytes(lvalue, 8)?;
            let (_, address) = self.candidate(lvalue)?;
            self.pointers
                .insert(self.first_byte(lvalue), (value, address));
            return Ok(Number::Integer(value, Integer::ADDRESS));
        }
        let (is_float, signed) = match &lvalue.kind {
            Kind::Primitive(Primitive::Integer(ty)) => (false, ty.signed),
            Kind::Primitive(Primitive::Float(_)) => (true, false),
            Kind::Declared(ty) => match ty.shape() {
                Shape::Float if size == 4 || size == 8 => (true, false),
                Shape::Integer { signed, .. } | Shape::Enum { signed, .. } => (false, signed),
                Shape::Bool => (false, false),
                _ => return Err(ConstraintError::NotANumber(ty.name()).into()),
            },
            _ => return Err(ConstraintError::Void.into()),
        };
        self.within_extent(lvalue, lvalue.bits.map_or(size, |_| 1))?;
        let value = self.scalar(lvalue, size, signed)?;
        if is_float {
            return Ok(Number::Float(value));
        }
        let ty = Integer::new(self.solver.width(value), signed);
        Ok(Number::Integer(value, ty))
    }

    fn number(&mut self, syntax: &Syntax) -> Result<Number> {
        let value = self.value(syntax)?;
        self.number_of(value)
    }

    fn number_of(&mut self, value: Value) -> Result<Number> {
        match value {
            Value::Number(number) => Ok(number),
            Value::Lvalue(lvalue) => self.load(&lvalue),
            Value::Address(lvalue) => {
                let start = self.input.objects[lvalue.object].address();
                let start = start.ok_or(ConstraintError::NoAddress)?;
                let address = start.wrapping_add_signed(lvalue.offset);
                let address = self.solver.constant(64, address.into());
                Ok(Number::Integer(address, Integer::ADDRESS))
            }
        }
    }

    fn constant(&mut self, syntax: &Syntax) -> Result<i128> {
        match self.number(syntax)? {
            Number::Integer(value, ty) if self.solver.inputs_of(value).is_empty() => {
                let bits = self.solver.value(value);
                if ty.signed {
                    return Ok(signed(bits, ty.bits));
                }
                Ok(bits as i128)
            }
            _ => Err(ConstraintError::VariableIndex.into()),
        }
    }

    fn is_pointer(value: &Value) -> bool {
        match value {
            Value::Address(_) => true,
            Value::Lvalue(lvalue) => lvalue.kind.pointee().is_some() || lvalue.kind.is_array(),
            Value::Number(_) => false,
        }
    }

    /// The element at `index` of a pointer or array.
    fn element(&mut self, value: Value, index: i128) -> Result<Lvalue> {
        let first = match value {
            Value::Address(lvalue) => lvalue,
            Value::Lvalue(lvalue) => match (lvalue.kind.pointee(), lvalue.kind.shape()) {
                (Some(kind), _) => self.follow(&lvalue, kind)?,
                (_, Some(Shape::Array { element, count })) => {
                    if let Some(count @ 2..) = count
                        && !(0..count.into()).contains(&index)
                    {
                        return Err(ConstraintError::OutsideArray { index, count }.into());
                    }
                    lvalue.retyped(Kind::Declared(element))
                }
                (_, Some(Shape::Record { .. })) => {
                    return Err(ConstraintError::DereferencedRecord.into());
                }
                _ => return Err(ConstraintError::DereferencedNumber.into()),
            },
            Value::Number(_) => return Err(ConstraintError::DereferencedResult.into()),
        };
        let step = first.kind.size();
        first.shifted(index.saturating_mul(step.into()))
    }

    /// As a value: a reference stands for its object, and what a call wrote for a pointer to that.
    fn named(&mut self, lvalue: Lvalue) -> Result<Value> {
        Ok(Value::Lvalue(match lvalue.kind.shape() {
            Some(Shape::Pointer { to, reference }) if reference => {
                self.follow(&lvalue, Kind::Declared(to))?
            }
            Some(Shape::Enum { enumerators, .. }) => {
                self.enumerators.extend(enumerators);
                lvalue
            }
            _ => lvalue,
        }))
    }

    /// The value of a keyword such as `NULL`, or of a constant of an enum in the input.
    fn named_constant(&self, name: &str) -> Option<i128> {
        let view = self.view;
        let last = name.rsplit("::").next().unwrap_or(name);
        let parameters = view.parameters().map(|p| p.ty.clone());
        let leaves = (0..view.objects.len()).flat_map(|index| view.leaves(index, Selection::All));
        let mut types = parameters.chain(leaves.filter_map(|leaf| leaf.ty));
        let in_enum = |ty: Type| match ty.shape() {
            Shape::Enum { enumerators, .. } => Some(enumerators.iter().find(|(n, _)| n == last)?.1),
            _ => None,
        };
        match name {
            "NULL" | "nullptr" | "false" => Some(0),
            "true" => Some(1),
            _ => (self.enumerators.get(last).copied()).or_else(|| types.find_map(in_enum)),
        }
    }

    fn name(&mut self, name: &str) -> Result<Value> {
        if let Some(lvalue) = self.root(name) {
            return self.named(lvalue);
        }
        if let Some(constant) = self.named_constant(name) {
            let ty = i32::try_from(constant).map_or(Integer::LONG, |_| Integer::INT);
            return self.value(&Syntax::Integer(constant as u128, ty));
        }
        let this = Syntax::Unary('*', Syntax::Name("this".into()).into());
        let member =
            (name != "this").then(|| self.value(&Syntax::Member(this.into(), name.into())).ok());
        member.flatten().ok_or_else(|| self.unknown(name))
    }

    fn value(&mut self, syntax: &Syntax) -> Result<Value> {
        let number = match syntax {
            &Syntax::Integer(value, ty) => {
                Number::Integer(self.solver.constant(ty.bits, value), ty)
            }
            Syntax::Real(value) => Number::Float(self.solver.constant(64, value.to_bits().into())),
            Syntax::Binary(symbol, left, right) => return self.binary(symbol, left, right),
            &Syntax::Unary(symbol @ ('-' | '~' | '!'), ref operand) => {
                let operand = self.number(operand)?;
                self.unary(symbol, operand)?
            }
            Syntax::Conditional(parts) => {
                let condition = self.condition(&parts[0])?;
                let (then, otherwise) = (self.number(&parts[1])?, self.number(&parts[2])?);
                self.choose(condition, then, otherwise)
            }
            Syntax::Cast(to, 0, operand) => {
                let operand = self.number(operand)?;
                self.convert(operand, *to)?
            }
            _ => return self.lvalue(syntax),
        };
        Ok(Value::Number(number))
    }

    fn binary(&mut self, symbol: &str, left: &Syntax, right: &Syntax) -> Result<Value> {
        let left = self.value(left)?;
        if !(Self::is_pointer(&left) && matches!(symbol, "+" | "-")) {
            let (left, right) = (self.number_of(left)?, self.number(right)?);
            return self.combine(symbol, left, right).map(Value::Number);
        }
        let sign = if symbol == "-" { -1 } else { 1 };
        let index = self.constant(right)?.saturating_mul(sign);
        let first = Value::Address(self.element(left, 0)?);
        self.element(first, index).map(Value::Address)
    }

    /// The expressions that name a part of the input, or its address.
    fn lvalue(&mut self, syntax: &Syntax) -> Result<Value> {
        let lvalue = match syntax {
            Syntax::Name(name) => return self.name(name),
            Syntax::Call(name, number) => self.call(name, *number)?,
            Syntax::Member(record, name) => match self.dotted(record, name) {
                Some(lvalue) if self.input.objects[lvalue.object].is_output() => {
                    return Ok(Value::Address(lvalue));
                }
                Some(lvalue) => lvalue,
                None => match self.value(record)? {
                    Value::Lvalue(record) => self.member(record, name)?,
                    _ => return Err(ConstraintError::FieldOfNumber(name.clone()).into()),
                },
            },
            Syntax::Index(array, index) => {
                let (array, index) = (self.value(array)?, self.constant(index)?);
                self.element(array, index)?
            }
            Syntax::Unary('*', pointer) => {
                let pointer = self.value(pointer)?;
                self.element(pointer, 0)?
            }
            Syntax::Unary(_, operand) => match self.value(operand)? {
                Value::Lvalue(lvalue) if lvalue.bits.is_none() => {
                    return Ok(Value::Address(lvalue));
                }
                _ => return Err(ConstraintError::NotAddressable.into()),
            },
            Syntax::Cast(to, pointers, operand) => {
                let kind =
                    (1..*pointers).fold(Kind::Primitive(*to), |kind, _| Kind::Pointer(kind.into()));
                return Ok(match self.value(operand)? {
                    Value::Lvalue(lvalue) if lvalue.kind.size() == 8 && !lvalue.kind.is_array() => {
                        let kind = Kind::Pointer(kind.into());
                        Value::Lvalue(Lvalue::new(lvalue.object, lvalue.offset, kind))
                    }
                    value if Self::is_pointer(&value) => {
                        Value::Address(self.element(value, 0)?.retyped(kind))
                    }
                    value => value,
                });
            }
            _ => return self.value(syntax),
        };
        self.named(lvalue)
    }
}
