//! Inserts new calls into a program, and chooses their arguments.

use fastrand::Rng;

use super::fit::{Scope, accepts, takes_zeroed};
use super::make::{Maker, Values, has_result};
use super::{Argument, Bytes, Call, Id, MOST_CALLS, MOST_OBJECTS, Made, Program};
use crate::c::api::{Function, FunctionIndex, Kind, Parameter, Shape};
use crate::c::contracts::{Role, Size};

/// A place in a program at which calls are being inserted.
pub(super) struct Draft<'d> {
    pub maker: &'d Maker<'d>,
    pub program: &'d mut Program,
    /// The index that the next call gets.
    pub at: usize,
    pub values: Values,
    pub rng: &'d mut Rng,
    /// A bit for each id that is in use.
    pub ids: u64,
    /// How many calls wait for the one that is being made.
    pub depth: usize,
}

impl Draft<'_> {
    pub fn new_id(&mut self) -> Option<Id> {
        let id = self.ids.trailing_ones() as Id;
        (id < MOST_OBJECTS).then(|| {
            self.ids |= 1 << id;
            id
        })
    }

    pub fn reserve(&mut self, id: Id) {
        self.ids |= 1 << id;
    }

    /// Inserts a call after those that it needs, and gives its index.
    pub fn add(&mut self, index: FunctionIndex) -> Option<usize> {
        let function = &self.maker.api.functions[index];
        if self.program.calls.len() + self.depth >= MOST_CALLS || !self.maker.can_call(index) {
            return None;
        }
        self.depth += 1;
        if let Some(earlier) = function.predecessors()
            && !self.program.calls[..self.at]
                .iter()
                .any(|call| earlier.contains(&call.function))
        {
            self.add_one_of(earlier)?;
        }
        let mut arguments = Vec::new();
        for position in 0..function.parameters.len() {
            let argument = self.argument(index, position, &arguments)?;
            arguments.push(argument);
        }
        self.depth -= 1;
        let result = if has_result(function) {
            self.new_id()
        } else {
            None
        };
        let call = Call {
            function: index,
            arguments,
            result,
        };
        self.program.calls.insert(self.at, call);
        self.at += 1;
        let at = self.at - 1;
        self.point_cursors(at);
        Some(at)
    }

    /// A stream that has just been initialised is of no use without its input and output.
    fn point_cursors(&mut self, at: usize) -> Option<()> {
        let api = self.maker.api;
        let call = &self.program.calls[at];
        let function = &api.functions[call.function];
        let made = call.made(api).find(|made| {
            made.through
                .is_some_and(|index| function.parameters[index].contract.role == Role::Initialises)
        })?;
        let sets_it =
            |own: &Function| own.kind == Kind::Cursors && accepts(api, &own.parameters[0], &made);
        let setter = api
            .functions
            .iter()
            .position(sets_it)
            .filter(|_| self.depth > 0)?;
        let added = self.add(setter)?;
        self.program.calls[added].arguments[0] = Argument::Object(made.id);
        Some(())
    }

    /// The deeper a call is needed, the likelier it is one of the cheapest.
    fn add_one_of(&mut self, among: &[FunctionIndex]) -> Option<usize> {
        let maker = self.maker;
        let least = maker.cheapest(among)?;
        let slack = if self.values == Values::Any && self.depth < 3 {
            self.rng.usize(..3)
        } else {
            0
        };
        let is_cheap =
            |index: &usize| maker.costs[*index].is_some_and(|cost| cost <= least + slack);
        let cheap: Vec<_> = among.iter().copied().filter(is_cheap).collect();
        let chosen = self.rng.choice(cheap)?;
        self.add(chosen)
    }

    /// `earlier` are the arguments before it.
    pub fn argument(
        &mut self,
        function: FunctionIndex,
        position: usize,
        earlier: &[Argument],
    ) -> Option<Argument> {
        let maker = self.maker;
        let parameter = &maker.api.functions[function].parameters[position];
        if !matches!(parameter.contract.role, Role::Object(_)) {
            return self.value(parameter);
        }
        let suppliers = &maker.suppliers[function][position];
        let is_zeroed = takes_zeroed(maker.api, parameter);
        let has_none = !is_zeroed && maker.cheapest(suppliers).is_none();
        if parameter.contract.may_be_null() && (has_none || self.is_unusual()) {
            return Some(Argument::Null);
        }
        let scope = Scope::after(maker.api, &self.program.calls[..self.at]);
        let is_fit = |made: &&Made| {
            accepts(maker.api, parameter, made) && !earlier.contains(&Argument::Object(made.id))
        };
        let known: Vec<_> = scope.iter().filter(is_fit).collect();
        if let Some(made) = self.rng.choice(known).filter(|_| !self.is_unusual()) {
            return Some(Argument::Object(made.id));
        }
        if is_zeroed {
            return Some(Argument::New {
                id: self.new_id()?,
                is_zeroed,
            });
        }
        let at = self.add_one_of(suppliers)?;
        let mut made = self.program.calls[at].made(maker.api);
        Some(Argument::Object(
            made.find(|made| accepts(maker.api, parameter, made))?.id,
        ))
    }

    /// A string that the library lends, from a call that is inserted for it.
    pub fn lent_text(
        &mut self,
        function: FunctionIndex,
        position: usize,
        from: Id,
    ) -> Option<Argument> {
        let maker = self.maker;
        let (_, object) = self.program.origin(maker.api, from)?;
        let lends = |&index: &usize| matches!(&maker.api.functions[index].parameters[..], [only] if accepts(maker.api, only, &object));
        let lenders: Vec<_> = maker.suppliers[function][position]
            .iter()
            .copied()
            .filter(lends)
            .collect();
        let call = Call {
            function: self.rng.choice(lenders)?,
            arguments: vec![Argument::Object(from)],
            result: Some(self.new_id()?),
        };
        let lent = call.result.map(Argument::Object);
        self.program.calls.insert(self.at, call);
        self.at += 1;
        lent
    }

    fn is_unusual(&mut self) -> bool {
        self.values == Values::Any && self.rng.u8(..12) == 0
    }

    /// An argument that needs no earlier call.
    pub fn value(&mut self, parameter: &Parameter) -> Option<Argument> {
        let contract = &parameter.contract;
        if contract.may_be_null() && self.is_unusual() {
            return Some(Argument::Null);
        }
        Some(match (&contract.role, &parameter.ty.shape) {
            (Role::Number | Role::Within(..) | Role::Length, shape) => {
                Argument::Number(self.number(shape))
            }
            (Role::String | Role::Buffer(_) | Role::Stream, _) => {
                Argument::Bytes(self.bytes(parameter))
            }
            (Role::Strings(_), _) => {
                Argument::Strings((0..self.rng.usize(1..4)).map(|_| self.text()).collect())
            }
            (Role::Initialises, _)
            | (Role::Output, Shape::PointerToPointer { class: Some(_), .. }) => Argument::New {
                id: self.new_id()?,
                is_zeroed: true,
            },
            (Role::Output | Role::End(_), _) => Argument::Implied,
            (Role::Record, &Shape::Object { class, .. }) => {
                let fields = self.maker.api.classes[class].fields.iter();
                Argument::Record(
                    fields
                        .map(|field| self.field(field))
                        .collect::<Option<_>>()?,
                )
            }
            (Role::Callback, _) if self.is_unusual() => Argument::Callback(self.rng.i8(-1..=1)),
            (Role::Callback, _) => Argument::Callback(0),
            _ => Argument::Null,
        })
    }

    /// Most numbers in a struct of options are meant to be zero.
    fn field(&mut self, field: &Parameter) -> Option<Argument> {
        if field.contract.role == Role::Number && !self.is_unusual() {
            return Some(Argument::Number(0));
        }
        self.value(field)
    }

    pub fn number(&mut self, shape: &Shape) -> i64 {
        let rng = &mut *self.rng;
        let kind = if self.values == Values::Plain {
            0
        } else {
            rng.u8(..16)
        };
        let constants = &self.maker.api.constants;
        let integer = match kind {
            0..4 => rng.i64(0..3),
            4..7 => rng.i64(0..17),
            7..10 => rng.choice(constants).copied().unwrap_or(1),
            10 | 11 => rng.i64(-16..64),
            12 => -1,
            13 => rng.i64(0..5000),
            14 => (1i64 << rng.u32(..33)) + rng.i64(-1..=1),
            _ => rng.i64(..) >> rng.u32(..64),
        };
        match shape {
            Shape::Choice(all) => all[rng.usize(..all.len())].1,
            Shape::Float if kind == 15 => rng.i64(..),
            Shape::Float if kind == 12 => {
                [f64::NAN, f64::INFINITY, -0.5][rng.usize(..3)].to_bits() as i64
            }
            Shape::Float => (integer as f64).to_bits() as i64,
            _ => integer,
        }
    }

    fn text(&mut self) -> Vec<u8> {
        match self.values {
            Values::Plain => [&b"a"[..], b"1", b""][self.rng.usize(..5).saturating_sub(2)].to_vec(),
            Values::Any if self.rng.bool() => vec![self.rng.u8(b'a'..=b'c')],
            Values::Any => (0..self.rng.usize(..9))
                .map(|_| self.rng.u8(b' '..=b'~'))
                .collect(),
        }
    }

    fn bytes(&mut self, parameter: &Parameter) -> Bytes {
        if parameter.may_be_room() && self.values == Values::Any && self.rng.bool() {
            return Bytes::room();
        }
        let is_room = parameter.ty.data().is_some_and(|data| !data.is_const)
            && matches!(
                parameter.contract.role,
                Role::Buffer(Size::Product { .. } | Size::Ranged)
            );
        let padding = match self.values {
            // Some names mean something themselves, so a path is not always that of our file.
            _ if parameter.contract.names_file.is_some() => self.is_unusual().into(),
            _ if !is_room => 0,
            Values::Plain => 256,
            Values::Any => self.room(),
        };
        Bytes {
            data: self.text(),
            padding,
        }
    }

    /// A size for an output buffer. Small ones test the bounds, and large ones let the work go on.
    pub fn room(&mut self) -> usize {
        let bits = [0, 2, 4, 6, 8, 10, 10, 13][self.rng.usize(..8)];
        self.rng.usize(..1 << bits)
    }
}
