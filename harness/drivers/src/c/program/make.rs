//! Makes calls, with the earlier calls that they need.

use fastrand::Rng;

use super::fit::{Scope, accepts, takes_zeroed};
use super::{Argument, Bytes, Call, Id, MOST_CALLS, MOST_OBJECTS, Made, Program};
use crate::c::api::{Api, Function, FunctionIndex, Kind, Parameter, Shape};
use crate::c::contracts::{Effect, Role, Size};

/// How the numbers and data of new calls are chosen.
#[derive(Clone, Copy, PartialEq)]
pub enum Values {
    /// As a caller would who tries the function out: small numbers, short text and no null.
    Plain,
    Any,
}

/// Knows which calls lead to which objects.
pub struct Maker<'a> {
    pub(super) api: &'a Api,
    /// For each function, the least number of calls that a program needs to make it.
    costs: Vec<Option<usize>>,
    /// For each parameter of each function, the functions that make something for it.
    suppliers: Vec<Vec<Vec<FunctionIndex>>>,
    /// The functions that can be called, each as often as it should be chosen.
    pub(super) lots: Vec<FunctionIndex>,
    /// Those that take one object and free it, the best known first.
    destructors: Vec<FunctionIndex>,
}

/// All that a function can make, with no meaningful ids.
fn products(api: &Api, index: FunctionIndex) -> Vec<Made> {
    let function = &api.functions[index];
    let new = |parameter: &Parameter| match (&parameter.contract.role, &parameter.ty.shape) {
        (Role::Initialises, _) | (Role::Output, Shape::PointerToPointer { class: Some(_), .. }) => {
            Argument::New {
                id: 0,
                is_zeroed: true,
            }
        }
        _ => Argument::Null,
    };
    let call = Call {
        function: index,
        arguments: function.parameters.iter().map(new).collect(),
        result: has_result(function).then_some(0),
    };
    call.made(api).collect()
}

fn has_result(function: &Function) -> bool {
    function.result.class().is_some() || function.lends_text()
}

impl<'a> Maker<'a> {
    /// New calls go more often to the functions that `is_wanted`.
    pub fn new(api: &'a Api, is_wanted: impl Fn(&Function) -> bool) -> Self {
        let all = 0..api.functions.len();
        let products: Vec<Made> = all.clone().flat_map(|index| products(api, index)).collect();
        let suppliers_of = |parameter: &Parameter| {
            let fitting = products.iter().filter(|made| accepts(api, parameter, made));
            fitting.map(|made| made.maker).collect()
        };
        let suppliers = api.functions.iter();
        let mut maker = Self {
            api,
            costs: vec![None; api.functions.len()],
            suppliers: suppliers
                .map(|own| own.parameters.iter().map(suppliers_of).collect())
                .collect(),
            lots: Vec::new(),
            destructors: Vec::new(),
        };
        loop {
            let costs: Vec<_> = all.clone().map(|index| maker.cost(index)).collect();
            if std::mem::replace(&mut maker.costs, costs) == maker.costs {
                break;
            }
        }
        for index in all.filter(|&index| maker.costs[index].is_some()) {
            let function = &api.functions[index];
            let mut weight = if function.is_deprecated { 1 } else { 2 };
            weight *= if is_wanted(function) { 4 } else { 1 };
            maker.lots.extend(vec![index; weight]);
            if matches!(&function.parameters[..], [only] if only.contract.role == Role::Object(Effect::Frees))
            {
                maker.destructors.push(index);
            }
        }
        let source =
            |&index: &usize| std::cmp::Reverse(api.functions[index].parameters[0].contract.source);
        maker.destructors.sort_by_key(source);
        maker
    }

    fn cheapest(&self, among: &[FunctionIndex]) -> Option<usize> {
        among.iter().filter_map(|&index| self.costs[index]).min()
    }

    fn cost(&self, index: FunctionIndex) -> Option<usize> {
        let mut cost = 1;
        if let Some((earlier, _)) = &self.api.functions[index].after {
            cost += self.cheapest(earlier)?;
        }
        for position in 0..self.api.functions[index].parameters.len() {
            cost += self.cost_of_argument(index, position)?;
        }
        (cost <= MOST_CALLS / 2).then_some(cost)
    }

    fn cost_of_argument(&self, index: FunctionIndex, position: usize) -> Option<usize> {
        let parameter = &self.api.functions[index].parameters[position];
        if !matches!(parameter.contract.role, Role::Object(_)) || takes_zeroed(self.api, parameter)
        {
            return Some(0);
        }
        let null = parameter.contract.may_be_null().then_some(0);
        self.cheapest(&self.suppliers[index][position]).or(null)
    }

    pub fn can_call(&self, index: FunctionIndex) -> bool {
        self.costs[index].is_some()
    }

    /// Whether no program can make the object for a parameter.
    pub fn lacks(&self, index: FunctionIndex, position: usize) -> bool {
        self.cost_of_argument(index, position).is_none()
    }

    /// A copy of a program with a plain call of one more function before its last.
    pub fn with_call_before_last(
        &self,
        program: &Program,
        function: FunctionIndex,
        rng: &mut Rng,
    ) -> Option<Program> {
        let mut longer = program.clone();
        let at = longer.calls.len().checked_sub(1)?;
        let added = self
            .draft(&mut longer, at, Values::Plain, rng)
            .add(function)?;
        let object = program.calls[at]
            .arguments
            .first()
            .filter(|own| matches!(own, Argument::Object(_)));
        if let Some((first, object)) = longer.calls[added].arguments.first_mut().zip(object) {
            *first = object.clone();
        }
        let count = longer.calls.len();
        longer.fit(self.api);
        (longer.calls.len() == count).then_some(longer)
    }

    /// An argument that needs no earlier call, and that could stand anywhere in a program.
    pub fn plain_value(
        &self,
        program: &Program,
        parameter: &Parameter,
        rng: &mut Rng,
    ) -> Option<Argument> {
        self.draft(&mut program.clone(), 0, Values::Plain, rng)
            .value(parameter)
    }

    /// The program as it can run with no track of ownership, on any data: it is none if it gives an
    /// object away, and it frees only what was made from no other object.
    pub fn for_harness(&self, mut program: Program) -> Option<Program> {
        self.reopen(&mut program);
        let api = self.api;
        let moves = |call: &Call| {
            let parameters = &api.functions[call.function].parameters;
            call.taken()
                .any(|(index, _)| parameters[index].contract.role != Role::Object(Effect::Uses))
        };
        if program.calls.iter().any(moves) {
            return None;
        }
        let (open, count) = (program.clone(), program.calls.len());
        self.close(&mut program);
        let is_independent = |call: &Call| {
            let origins = call.taken().filter_map(|(_, id)| open.origin(api, id));
            origins
                .into_iter()
                .all(|(at, made)| made.through.is_some() || open.calls[at].taken().next().is_none())
        };
        let closings: Vec<_> = program
            .calls
            .drain(count..)
            .filter(is_independent)
            .collect();
        program.calls.extend(closings);
        Some(program)
    }

    /// A program that ends with a call of this function.
    pub fn program_for(
        &self,
        function: FunctionIndex,
        values: Values,
        rng: &mut Rng,
    ) -> Option<Program> {
        let mut program = Program::default();
        let mut draft = self.draft(&mut program, 0, values, rng);
        draft.add(function)?;
        program.fit(self.api);
        let is_whole = program.calls.last()?.function == function;
        is_whole.then_some(program)
    }

    pub(super) fn draft<'d>(
        &'d self,
        program: &'d mut Program,
        at: usize,
        values: Values,
        rng: &'d mut Rng,
    ) -> Draft<'d> {
        let made = program.calls.iter().flat_map(|call| call.made(self.api));
        Draft {
            ids: made.fold(0, |ids, made| ids | 1 << made.id),
            maker: self,
            program,
            at,
            values,
            rng,
            depth: 0,
        }
    }

    /// Frees what is left at the end, as a caller would.
    pub fn close(&self, program: &mut Program) {
        let scope = Scope::after(self.api, &program.calls);
        let calls = program.calls.iter().rev();
        let made = calls.flat_map(|call| call.made(self.api));
        let closings = made
            .filter(|made| scope.iter().any(|own| own == made))
            .filter_map(|made| {
                let takes_it = |&&index: &&usize| {
                    accepts(self.api, &self.api.functions[index].parameters[0], &made)
                };
                Some(Call {
                    function: *self.destructors.iter().find(takes_it)?,
                    arguments: vec![Argument::Object(made.id)],
                    result: None,
                })
            });
        let closings: Vec<_> = closings.collect();
        program.calls.extend(closings);
    }

    /// Takes away what [`Self::close`] has added, so that more calls can follow.
    pub(super) fn reopen(&self, program: &mut Program) {
        let is_closing = |call: &mut Call| {
            self.destructors.contains(&call.function)
                && matches!(call.arguments[..], [Argument::Object(_)])
        };
        while program.calls.pop_if(is_closing).is_some() {}
    }
}

/// A place in a program at which calls are being inserted.
pub(super) struct Draft<'d> {
    maker: &'d Maker<'d>,
    pub program: &'d mut Program,
    /// The index that the next call gets.
    pub at: usize,
    values: Values,
    pub rng: &'d mut Rng,
    /// A bit for each id that is in use.
    ids: u64,
    /// How many calls wait for the one that is being made.
    depth: usize,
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
        if let Some((earlier, _)) = &function.after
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
        let is_room = parameter.ty.data().is_some_and(|data| !data.is_const)
            && matches!(
                parameter.contract.role,
                Role::Buffer(Size::Product { .. } | Size::Ranged)
            );
        let padding = match self.values {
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
