//! Works out which calls lead to which objects, and makes whole programs of them.

use fastrand::Rng;

use super::draft::Draft;
use super::fit::{Scope, accepts, takes_zeroed};
use super::{Argument, Call, Leaf, MOST_CALLS, Made, Program};
use crate::c::api::{Api, Function, FunctionIndex, Parameter, Shape};
use crate::c::contracts::{Effect, Role};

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
    pub(super) costs: Vec<Option<usize>>,
    /// For each parameter of each function, the functions that make something for it.
    pub(super) suppliers: Vec<Vec<Vec<FunctionIndex>>>,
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

pub(super) fn has_result(function: &Function) -> bool {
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
            if function.is_destructor() {
                maker.destructors.push(index);
            }
        }
        let source =
            |&index: &usize| std::cmp::Reverse(api.functions[index].parameters[0].contract.source);
        maker.destructors.sort_by_key(source);
        maker
    }

    /// Doubles the share of new calls that some functions get.
    pub fn favour(&mut self, is_target: impl Fn(&Function) -> bool) {
        let lots = self.lots.iter().copied();
        let more: Vec<_> = lots
            .filter(|&at| is_target(&self.api.functions[at]))
            .collect();
        self.lots.extend(more);
    }

    pub(super) fn cheapest(&self, among: &[FunctionIndex]) -> Option<usize> {
        among.iter().filter_map(|&index| self.costs[index]).min()
    }

    fn cost(&self, index: FunctionIndex) -> Option<usize> {
        let mut cost = 1;
        if let Some(earlier) = self.api.functions[index].predecessors() {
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
    /// object away or needs a file. It frees only what was made from no other object, or by one of
    /// the `givers`, whose results are the caller's. `allows` judges the calls before those frees.
    pub fn for_harness(
        &self,
        mut program: Program,
        givers: &[FunctionIndex],
        allows: impl Fn(&Program) -> bool,
    ) -> Option<Program> {
        self.reopen(&mut program);
        let api = self.api;
        let moves = |call: &Call| {
            let parameters = &api.functions[call.function].parameters;
            call.taken()
                .any(|(index, _)| parameters[index].contract.role != Role::Object(Effect::Uses))
        };
        let opens_file = |leaf: &Leaf<'_>| match (leaf.argument, &leaf.parameter.ty.shape) {
            (Argument::Bytes(_), Shape::Stream | Shape::Integer(_)) => true,
            _ => leaf.parameter.contract.names_file.is_some(),
        };
        if !allows(&program)
            || program.calls.iter().any(moves)
            || program.leaves(api).iter().any(opens_file)
        {
            return None;
        }
        let (open, count) = (program.clone(), program.calls.len());
        self.close(&mut program);
        let is_owned = |call: &Call| {
            let mut origins = call.taken().filter_map(|(_, id)| open.origin(api, id));
            origins.all(|(at, made)| {
                made.through.is_some()
                    || givers.contains(&made.maker)
                    || open.calls[at].taken().next().is_none()
            })
        };
        let closings: Vec<_> = program.calls.drain(count..).filter(is_owned).collect();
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
