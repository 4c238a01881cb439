//! Gives an expression C's meaning, in the solver's terms.

use std::collections::{BTreeMap, HashMap};

use ucsan_model::{FunctionId, Shape};
use ucsan_model::{Input, Origin};
use ucsan_runtime::abi::{Op, signed};
use ucsan_solver::{Byte, Expr, Mode, Solver};

use super::arithmetic::Number;
use super::expression::{Integer, Node, Primitive};
use super::kinds::{Kind, Place};
use crate::view::{Selection, View, bytes};

/// The error is a message for the user.
pub(super) type Outcome<T> = Result<T, String>;

pub(super) struct Lowering<'a> {
    pub view: &'a View<'a>,
    pub entry: FunctionId,
    pub solver: Solver,
    /// The view's objects, then those that expressions brought in.
    pub input: Input,
    /// The initialisers of the globals in use, by object.
    pub initial: HashMap<usize, Vec<u8>>,
    /// All that must hold.
    pub goals: Vec<Expr>,
    /// The numbers that were read, by their first byte and bit, and whether each is signed.
    pub scalars: BTreeMap<(Byte, u32), (Expr, bool)>,
    /// The pointers that were read, each with the address that it should have unless it is null.
    pub pointers: BTreeMap<Byte, (Expr, u64)>,
    enumerators: HashMap<String, i128>,
}

enum Value {
    Place(Place),
    /// The address of this place.
    Address(Place),
    Number(Number),
}

impl<'a> Lowering<'a> {
    pub fn new(view: &'a View<'a>, entry: FunctionId) -> Self {
        let mut solver = Solver::new(Mode::Auto);
        solver.set_timeout(std::time::Duration::from_secs(20));
        Self {
            view,
            entry,
            solver,
            input: view.input.clone(),
            initial: HashMap::new(),
            goals: Vec::new(),
            scalars: BTreeMap::new(),
            pointers: BTreeMap::new(),
            enumerators: HashMap::new(),
        }
    }

    /// The value that a byte has before any change.
    pub fn current(&self, object: usize, offset: i64) -> u8 {
        let stored = &self.input.objects[object];
        let initial = self
            .initial
            .get(&object)
            .filter(|_| !bytes::span(stored).contains(&offset));
        let initial = initial.and_then(|initial| initial.get(usize::try_from(offset).ok()?));
        initial
            .copied()
            .unwrap_or_else(|| bytes::byte(stored, offset))
    }

    pub fn require(&mut self, op: Op, a: Expr, b: Expr) {
        let goal = self.solver.binary(op, a, b);
        self.goals.push(goal);
    }

    pub fn condition(&mut self, node: &Node) -> Outcome<Expr> {
        let number = self.number(node)?;
        Ok(self.truth(number))
    }

    /// Makes sure that all names in the expression exist.
    pub fn check(&mut self, node: &Node) -> Outcome<()> {
        self.value(node).map(drop)
    }

    fn first_byte(&self, place: &Place) -> Byte {
        Byte {
            object: self.input.objects[place.object].key,
            offset: place.offset as i32,
        }
    }

    pub fn bytes(&mut self, place: &Place, size: u64) -> Outcome<Expr> {
        if !(1..=16).contains(&size) {
            return Err(format!("a value of {size} bytes cannot be compared"));
        }
        let current = (0..size as i64)
            .rev()
            .map(|i| self.current(place.object, place.offset + i));
        let current = current.fold(0, |value, byte| value << 8 | u128::from(byte));
        Ok(self
            .solver
            .input(self.first_byte(place), size as u32, current))
    }

    /// Reads a number, and notes that it should stay near its value.
    pub fn scalar(&mut self, place: &Place, size: u64, signed: bool) -> Outcome<Expr> {
        let first = self.first_byte(place);
        let Some((low, width)) = place.bits.filter(|&(_, width)| (1..=120).contains(&width)) else {
            let whole = self.bytes(place, size)?;
            self.scalars.entry((first, 0)).or_insert((whole, signed));
            return Ok(whole);
        };
        let size = (low + width).div_ceil(8);
        let whole = self.bytes(place, size.into())?;
        // The bits around a bit-field belong to other fields.
        for bit in (0..low).chain(low + width..8 * size) {
            let other = self.solver.extract(whole, bit, 1);
            self.scalars
                .entry((first, 128 + bit))
                .or_insert((other, false));
        }
        let field = self.solver.extract(whole, low, width);
        self.scalars.insert((first, low), (field, signed));
        Ok(field)
    }

    fn load(&mut self, place: &Place) -> Outcome<Number> {
        let size = place.kind.size();
        let (is_float, signed) = match (&place.kind, place.kind.shape()) {
            (kind, _) if kind.pointee().is_some() => {
                self.within_extent(place, 8)?;
                let (value, (_, address)) = (self.bytes(place, 8)?, self.candidate(place)?);
                self.pointers
                    .insert(self.first_byte(place), (value, address));
                return Ok(Number::Integer(value, Integer::ADDRESS));
            }
            (Kind::Primitive(Primitive::Integer(ty)), _) => (false, ty.signed),
            (Kind::Primitive(Primitive::Float(_)), _) => (true, false),
            (_, Some(Shape::Float)) if size == 4 || size == 8 => (true, false),
            (_, Some(Shape::Integer { signed, .. } | Shape::Enum { signed, .. })) => {
                (false, signed)
            }
            (_, Some(Shape::Bool)) => (false, false),
            (Kind::Declared(ty), _) => {
                return Err(format!(
                    "`{}` is not a number; name a part of it",
                    ty.name()
                ));
            }
            _ => return Err("`void` has no value".into()),
        };
        self.within_extent(place, place.bits.map_or(size, |_| 1))?;
        let value = self.scalar(place, size, signed)?;
        let ty = Integer::new(self.solver.width(value), signed);
        Ok(if is_float {
            Number::Float(value)
        } else {
            Number::Integer(value, ty)
        })
    }

    fn number(&mut self, node: &Node) -> Outcome<Number> {
        let value = self.value(node)?;
        self.number_of(value)
    }

    fn number_of(&mut self, value: Value) -> Outcome<Number> {
        match value {
            Value::Number(number) => Ok(number),
            Value::Place(place) => self.load(&place),
            Value::Address(place) => {
                let start = self.address_of(place.object);
                let start =
                    start.ok_or("only objects behind pointers have an address in a seed")?;
                let address = start.wrapping_add_signed(place.offset);
                Ok(Number::Integer(
                    self.solver.constant(64, address.into()),
                    Integer::ADDRESS,
                ))
            }
        }
    }

    fn constant(&mut self, node: &Node) -> Outcome<i128> {
        match self.number(node)? {
            Number::Integer(value, ty) if self.solver.inputs_of(value).is_empty() => {
                let bits = self.solver.value(value);
                Ok(if ty.signed {
                    signed(bits, ty.bits)
                } else {
                    bits as i128
                })
            }
            _ => Err("an index, or what is added to a pointer, must be a constant integer".into()),
        }
    }

    fn is_pointer(value: &Value) -> bool {
        match value {
            Value::Address(_) => true,
            Value::Place(place) => {
                place.kind.pointee().is_some()
                    || matches!(place.kind.shape(), Some(Shape::Array { .. }))
            }
            Value::Number(_) => false,
        }
    }

    /// The element at `index` of a pointer or array.
    fn element(&mut self, value: Value, index: i128) -> Outcome<Place> {
        let first = match value {
            Value::Address(place) => place,
            Value::Place(place) => match (place.kind.pointee(), place.kind.shape()) {
                (Some(kind), _) => self.follow(&place, kind)?,
                (
                    _,
                    Some(Shape::Array {
                        count: Some(count @ 2..),
                        ..
                    }),
                ) if !(0..count.into()).contains(&index) => {
                    return Err(format!("the index {index} is outside an array of {count}"));
                }
                (_, Some(Shape::Array { element, .. })) => Place {
                    kind: Kind::Declared(element),
                    ..place
                },
                (_, Some(Shape::Record { .. })) => {
                    return Err("a struct is not a pointer; write `.` after it".into());
                }
                _ => return Err("a number cannot be dereferenced or indexed".into()),
            },
            Value::Number(_) => {
                return Err("only a pointer in the input can be dereferenced".into());
            }
        };
        let step = first.kind.size();
        first.shifted(index.saturating_mul(step.into()))
    }

    /// As a value: a reference stands for its object, and what a call wrote for a pointer to that.
    fn named(&mut self, place: Place) -> Outcome<Value> {
        Ok(Value::Place(match place.kind.shape() {
            Some(Shape::Pointer {
                to,
                reference: true,
            }) => self.follow(&place, Kind::Declared(to))?,
            Some(Shape::Enum { enumerators, .. }) => {
                self.enumerators.extend(enumerators);
                place
            }
            _ => place,
        }))
    }

    fn name(&mut self, name: &str) -> Outcome<Value> {
        if let Some(place) = self.root(name) {
            return self.named(place);
        }
        let (view, last) = (self.view, name.rsplit("::").next().unwrap_or(name));
        let parameters = view
            .signature
            .iter()
            .flat_map(|s| &s.parameters)
            .map(|p| p.ty.clone());
        let leaves = (0..view.objects.len()).flat_map(|index| view.leaves(index, Selection::All));
        let declared = || {
            parameters
                .chain(leaves.filter_map(|leaf| leaf.ty))
                .find_map(|ty| match ty.shape() {
                    Shape::Enum { enumerators, .. } => {
                        enumerators.into_iter().find(|(n, _)| n == last)
                    }
                    _ => None,
                })
        };
        let constant = match name {
            "NULL" | "nullptr" | "false" => Some(0),
            "true" => Some(1),
            _ => self
                .enumerators
                .get(last)
                .copied()
                .or_else(|| Some(declared()?.1)),
        };
        if let Some(constant) = constant {
            let ty = if i32::try_from(constant).is_ok() {
                Integer::INT
            } else {
                Integer::LONG
            };
            return self.value(&Node::Integer(constant as u128, ty));
        }
        let this = Node::Unary('*', Node::Name("this".into()).into());
        let member =
            (name != "this").then(|| self.value(&Node::Member(this.into(), name.into())).ok());
        member.flatten().ok_or_else(|| self.unknown(name))
    }

    fn value(&mut self, node: &Node) -> Outcome<Value> {
        let number = match node {
            &Node::Integer(value, ty) => Number::Integer(self.solver.constant(ty.bits, value), ty),
            Node::Real(value) => Number::Float(self.solver.constant(64, value.to_bits().into())),
            Node::Binary(symbol, left, right) => return self.binary(symbol, left, right),
            &Node::Unary(symbol @ ('-' | '~' | '!'), ref operand) => {
                let operand = self.number(operand)?;
                self.unary(symbol, operand)?
            }
            Node::Conditional(parts) => {
                let condition = self.condition(&parts[0])?;
                let (then, otherwise) = (self.number(&parts[1])?, self.number(&parts[2])?);
                self.choose(condition, then, otherwise)
            }
            Node::Cast(to, 0, operand) => {
                let operand = self.number(operand)?;
                self.convert(operand, *to).ok_or("`void` has no value")?
            }
            _ => return self.place(node),
        };
        Ok(Value::Number(number))
    }

    fn binary(&mut self, symbol: &str, left: &Node, right: &Node) -> Outcome<Value> {
        let left = self.value(left)?;
        if !(Self::is_pointer(&left) && matches!(symbol, "+" | "-")) {
            let (left, right) = (self.number_of(left)?, self.number(right)?);
            return self.combine(symbol, left, right).map(Value::Number);
        }
        let index = self.constant(right)?;
        let index = if symbol == "-" {
            index.saturating_neg()
        } else {
            index
        };
        let first = self.element(left, 0)?;
        self.element(Value::Address(first), index)
            .map(Value::Address)
    }

    /// The expressions that name a part of the input, or its address.
    fn place(&mut self, node: &Node) -> Outcome<Value> {
        let place = match node {
            Node::Name(name) => return self.name(name),
            Node::Call(name, number) => self.call(name, *number)?,
            Node::Member(record, name) => match self.dotted(record, name) {
                Some(place)
                    if matches!(
                        self.input.objects[place.object].origin,
                        Origin::Output { .. }
                    ) =>
                {
                    return Ok(Value::Address(place));
                }
                Some(place) => place,
                None => match self.value(record)? {
                    Value::Place(record) => self.member(record, name)?,
                    _ => return Err(format!("what precedes `.{name}` is not a struct")),
                },
            },
            Node::Index(array, index) => {
                let (array, index) = (self.value(array)?, self.constant(index)?);
                self.element(array, index)?
            }
            Node::Unary('*', pointer) => {
                let pointer = self.value(pointer)?;
                self.element(pointer, 0)?
            }
            Node::Unary(_, operand) => match self.value(operand)? {
                Value::Place(place) if place.bits.is_none() => return Ok(Value::Address(place)),
                _ => return Err("`&` needs a variable, or a field that is no bit-field".into()),
            },
            Node::Cast(to, pointers, operand) => {
                let kind =
                    (1..*pointers).fold(Kind::Primitive(*to), |kind, _| Kind::Pointer(kind.into()));
                return Ok(match self.value(operand)? {
                    Value::Place(place)
                        if place.kind.size() == 8
                            && !matches!(place.kind.shape(), Some(Shape::Array { .. })) =>
                    {
                        Value::Place(Place {
                            kind: Kind::Pointer(kind.into()),
                            bits: None,
                            ..place
                        })
                    }
                    value if Self::is_pointer(&value) => Value::Address(Place {
                        kind,
                        ..self.element(value, 0)?
                    }),
                    value => value,
                });
            }
            _ => return self.value(node),
        };
        self.named(place)
    }
}
