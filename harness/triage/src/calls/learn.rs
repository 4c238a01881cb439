//! Learns contracts by calling each function plainly, and changing one thing at a time.

use std::cmp::Ordering;
use std::time::{Duration, Instant};

use fastrand::Rng;
use itertools::Itertools;
use ucsan_drivers::c::Api;
use ucsan_drivers::c::api::{Element, Function, FunctionIndex, Shape};
use ucsan_drivers::c::contracts::{
    Effect, Failure, Role, Size, Source, choose_initialisers, set_size, usual_predecessor,
};
use ucsan_drivers::c::example::Example;
use ucsan_drivers::c::program::{Argument, Bytes, Call, Id, Maker, Program, Values};
use ucsan_runtime::abi::Code;

use super::bench::{Asked, Bench};
use super::gauge::Gauge;
use crate::fault::code_of;

/// How many plain programs are tried for a function.
const TRIES: usize = 12;
/// How many that work are kept. One may return before it has done anything.
const KEPT: usize = 4;

/// Plain programs that end with a call of one function.
#[derive(Clone)]
enum Sample {
    Works(Vec<Program>),
    /// Every try faults in that call.
    Faults(Program, Option<Code>),
    Missing,
}

struct Learner<'b, 'a> {
    bench: &'b mut Bench<'a>,
    api: &'b mut Api,
    examples: &'b [Example],
    samples: Vec<Sample>,
    /// It is seeded, so that the same code gets the same contracts.
    rng: Rng,
}

/// Gives a program that works for each function that has one. Once `limit` has passed, what is left
/// keeps the contracts that were guessed.
pub fn learn(
    bench: &mut Bench<'_>,
    api: &mut Api,
    examples: &[Example],
    limit: Duration,
) -> Vec<Program> {
    bench.deadline = Instant::now() + limit;
    give_up_on_optional_objects(api);
    let mut learner = Learner {
        bench,
        samples: vec![Sample::Missing; api.functions.len()],
        api,
        examples,
        rng: Rng::with_seed(0),
    };
    learner.sample();
    learner.each(Learner::learn_sizes);
    learner.each(Learner::learn_usual_order);
    learner.each(Learner::learn_order);
    drop_indirect_cures(learner.api);
    learner.sample();
    learner.each_working(Learner::learn_initialisers);
    choose_initialisers(learner.api);
    learner.sample();
    learner.learn_failures();
    learner.each_working(Learner::learn_ownership);
    learner.each_working(Learner::learn_nulls);
    learner.each(Learner::learn_paths);
    let programs = learner.samples.into_iter().flat_map(|sample| match sample {
        Sample::Works(programs) => programs,
        Sample::Faults(program, _) => vec![program],
        Sample::Missing => Vec::new(),
    });
    programs.collect()
}

/// A call that needs another before it cures only by bringing that one along.
fn drop_indirect_cures(api: &mut Api) {
    let needs_another: Vec<_> = api
        .functions
        .iter()
        .map(|own| own.after.is_some())
        .collect();
    for (cures, source) in api
        .functions
        .iter_mut()
        .filter_map(|own| own.after.as_mut())
    {
        if *source == Source::Behaviour && cures.iter().any(|&cure| !needs_another[cure]) {
            cures.retain(|&cure| !needs_another[cure]);
        }
    }
}

/// An object that no call makes is passed as null, unless the function is all about it.
fn give_up_on_optional_objects(api: &mut Api) {
    let maker = Maker::new(api, |_| true);
    let all = api.functions.iter().enumerate();
    let places = all
        .flat_map(|(index, own)| (1..own.parameters.len()).map(move |position| (index, position)));
    let lacking: Vec<_> = places
        .filter(|&(index, position)| maker.lacks(index, position))
        .collect();
    for (index, position) in lacking {
        let parameter = &mut api.functions[index].parameters[position];
        if parameter.ty.can_be_null() && parameter.contract.nullable.is_none() {
            parameter.contract.role = Role::Nothing;
        }
    }
}

pub(super) fn last(program: &mut Program) -> &mut Call {
    let index = program.calls.len() - 1;
    &mut program.calls[index]
}

fn returns_number(function: &Function) -> bool {
    matches!(function.result.shape, Shape::Integer(_) | Shape::Choice(_))
}

impl Learner<'_, '_> {
    fn each(&mut self, lesson: fn(&mut Self, FunctionIndex) -> Option<()>) {
        for index in 0..self.api.functions.len() {
            if !self.bench.is_late() {
                lesson(self, index);
            }
        }
    }

    fn working(&self, index: FunctionIndex) -> Vec<Program> {
        match &self.samples[index] {
            Sample::Works(programs) => programs.clone(),
            _ => Vec::new(),
        }
    }

    /// Every function's first sample comes before any second one.
    fn each_working(&mut self, lesson: fn(&mut Self, FunctionIndex, Program) -> Option<()>) {
        for (round, index) in (0..KEPT).cartesian_product(0..self.api.functions.len()) {
            if let Some(sample) = self.working(index).into_iter().nth(round)
                && !self.bench.is_late()
            {
                lesson(self, index, sample);
            }
        }
    }

    /// Finds samples for each function whose own no longer work under the contracts.
    fn sample(&mut self) {
        let api = &*self.api;
        let maker = Maker::new(api, |_| true);
        for (index, sample) in self.samples.iter_mut().enumerate() {
            let is_whole = |program: &mut Program| {
                let before = program.calls.len();
                program.fit(api);
                program.calls.len() == before
            };
            if let Sample::Works(programs) = sample
                && programs.iter_mut().all(is_whole)
            {
                continue;
            }
            *sample = Sample::Missing;
            let mut working = Vec::new();
            let tries =
                (0..TRIES).filter_map(|_| maker.program_for(index, Values::Plain, &mut self.rng));
            for program in tries.unique() {
                if self.bench.is_late() || working.len() == KEPT {
                    break;
                }
                match self.bench.ask(api, &program, 0) {
                    Asked::Answer(answer) if answer.was_made => working.push(program),
                    Asked::Fault(fault)
                        if self
                            .bench
                            .ask_after(api, &program, program.calls.len() - 1, 0)
                            .is_some() =>
                    {
                        *sample = Sample::Faults(program, code_of(&fault));
                    }
                    _ => {}
                }
            }
            if !working.is_empty() {
                *sample = Sample::Works(working);
            }
        }
    }

    /// A function that always fails on its own needs the calls that its tests always make before it.
    fn learn_usual_order(&mut self, mut index: FunctionIndex) -> Option<()> {
        let is_failing = matches!(self.samples[index], Sample::Faults(..));
        let mut chain = vec![index];
        while let Some(earlier) = usual_predecessor(self.api, self.examples, index)
            .filter(|earlier| is_failing && !chain.contains(earlier))
        {
            let after = &mut self.api.functions[index].after;
            after.take_if(|(_, source)| *source <= Source::Callers);
            after.get_or_insert((vec![earlier], Source::Callers));
            chain.push(earlier);
            index = earlier;
        }
        Some(())
    }

    /// A string is a path if the function opens the file that it names.
    fn learn_paths(&mut self, index: FunctionIndex) -> Option<()> {
        let sample = self.working(index).into_iter().next()?;
        for position in 0..self.api.functions[index].parameters.len() {
            let mut program = sample.clone();
            let contract = &self.api.functions[index].parameters[position].contract;
            let is_open = contract.role == Role::String && contract.names_file.is_none();
            let has_opened = |bench: &mut Bench<'_>, api: &Api, program: &Program| {
                let answer = bench.ask(api, program, 0).made();
                answer.is_some_and(|answer| answer.has_opened_file)
            };
            if !is_open {
                continue;
            }
            let is_opened_anyway = has_opened(self.bench, self.api, &program);
            self.api.functions[index].parameters[position]
                .contract
                .names_file = Some(Source::Behaviour);
            last(&mut program).arguments[position] = Argument::Bytes(Bytes::default());
            if is_opened_anyway || !has_opened(self.bench, self.api, &program) {
                self.api.functions[index].parameters[position]
                    .contract
                    .names_file = None;
            }
        }
        Some(())
    }

    /// If a function always fails for want of something, the calls that cure that have to come first.
    fn learn_order(&mut self, index: FunctionIndex) -> Option<()> {
        let api = &*self.api;
        let Sample::Faults(program, code) = &self.samples[index] else {
            return None;
        };
        let is_lack = matches!(
            code,
            Some(Code::NullDereference | Code::Abort | Code::Signal | Code::DivisionByZero)
        );
        if !is_lack || api.functions[index].after.is_some() {
            return None;
        }
        let maker = Maker::new(api, |_| true);
        let object = api.functions[index]
            .parameters
            .first()
            .and_then(|own| own.ty.class());
        let prepares = |other: &Function| match other.parameters.first() {
            None => other.is_declared() && other.result.class().is_none(),
            Some(first) => {
                let is_used = first.contract.role == Role::Object(Effect::Uses);
                is_used && first.ty.is_mutable_object() && first.ty.class() == object
            }
        };
        let mut cures = Vec::new();
        for other in api
            .functions
            .iter()
            .positions(prepares)
            .filter(|&other| other != index)
        {
            let Some(longer) = maker.with_call_before_last(program, other, &mut self.rng) else {
                continue;
            };
            if !self.bench.is_late() && self.bench.ask(api, &longer, 0).made().is_some() {
                cures.push(other);
            }
        }
        if !cures.is_empty() {
            self.api.functions[index].after = Some((cures, Source::Behaviour));
        }
        Some(())
    }

    /// A function that fills in a struct without reading it makes that struct usable.
    fn learn_initialisers(&mut self, index: FunctionIndex, sample: Program) -> Option<()> {
        for position in 0..self.api.functions[index].parameters.len() {
            let function = &self.api.functions[index];
            let parameter = &function.parameters[position];
            let is_callers = parameter
                .ty
                .class()
                .is_some_and(|class| self.api.classes[class].is_callers);
            // Beside an initialiser that is named as one, a function that only writes is a setter.
            let is_named = parameter.contract.initialisers.iter().any(|&other| {
                let first = &self.api.functions[other].parameters[0].contract;
                first.role == Role::Initialises && first.source != Source::Behaviour
            });
            let is_open = parameter.contract.source == Source::Position && function.is_declared();
            if !is_callers
                || !parameter.ty.is_mutable_object()
                || !is_open
                || position == 0 && is_named
            {
                continue;
            }
            let mut program = sample.clone();
            let id = unused_id(self.api, &program)?;
            last(&mut program).arguments[position] = Argument::New {
                id,
                is_zeroed: false,
            };
            let answer = self.bench.ask(self.api, &program, id).made();
            if answer.is_some_and(|answer| answer.is_written && (!answer.is_connected || is_named))
            {
                let contract = &mut self.api.functions[index].parameters[position].contract;
                contract.adopt(Role::Initialises, Source::Behaviour);
            }
        }
        Some(())
    }

    /// A library has one way to say that a call has failed, which its successful calls show.
    fn learn_failures(&mut self) {
        let mut balance = 0;
        for index in 0..self.api.functions.len() {
            let Some(mut program) = self
                .working(index)
                .pop()
                .filter(|_| returns_number(&self.api.functions[index]))
            else {
                continue;
            };
            let output = last(&mut program).made(self.api).next();
            let answer = output.and_then(|made| self.bench.ask(self.api, &program, made.id).made());
            let is_opaque = output
                .and_then(|made| made.class)
                .is_some_and(|class| !self.api.classes[class].is_callers);
            if let Some(answer) =
                answer.filter(|answer| answer.is_alive && (answer.is_written || is_opaque))
            {
                balance += match answer.result {
                    Ordering::Greater => 1,
                    Ordering::Equal => -1,
                    Ordering::Less => 0,
                };
            }
        }
        let classes = 0..self.api.classes.len();
        let linked: Vec<_> = classes.filter(|&own| self.api.is_linked(own)).collect();
        for function in &mut self.api.functions {
            let has_output = function.parameters.iter().any(|own| match own.ty.shape {
                Shape::Object { class, .. } if linked.contains(&class) => true,
                Shape::PointerToPointer { class, .. } => class.is_some(),
                _ => own.contract.role == Role::Initialises,
            });
            let is_bool = ["bool", "_Bool"].contains(&&*function.result.spelling);
            let failure = match balance.cmp(&0) {
                _ if is_bool => (Failure::NotPositive, Source::Type),
                Ordering::Greater => (Failure::NotPositive, Source::Behaviour),
                Ordering::Less => (Failure::Nonzero, Source::Behaviour),
                Ordering::Equal => (Failure::Negative, Source::Position),
            };
            if has_output && returns_number(function) {
                function.failure.get_or_insert(failure);
            }
        }
    }

    fn learn_ownership(&mut self, index: FunctionIndex, mut program: Program) -> Option<()> {
        let count = program.calls.len();
        for (position, id) in Vec::from_iter(last(&mut program).taken()) {
            let contract = &self.api.functions[index].parameters[position].contract;
            if !matches!(contract.role, Role::Object(_)) {
                continue;
            }
            let is_used = contract.role == Role::Object(Effect::Uses);
            let before = self.bench.ask_after(self.api, &program, count - 1, id)?;
            let after = self.bench.ask(self.api, &program, id).made()?;
            let effect = match (after.is_alive, after.is_owned) {
                _ if !before.is_owned || !is_used => continue,
                (false, _) => Effect::Frees,
                (true, false) => Effect::Keeps,
                (true, true) => continue,
            };
            let contract = &mut self.api.functions[index].parameters[position].contract;
            contract.adopt(Role::Object(effect), Source::Behaviour);
        }
        Some(())
    }

    /// A pointer may be null if no sample faults with that.
    fn learn_nulls(&mut self, index: FunctionIndex, sample: Program) -> Option<()> {
        for position in 0..self.api.functions[index].parameters.len() {
            let function = &mut self.api.functions[index];
            let is_declared = function.is_declared();
            let parameter = &mut function.parameters[position];
            let so_far = parameter.contract.nullable;
            let is_known = so_far.is_some_and(|own| own != (true, Source::Behaviour))
                || matches!(parameter.contract.role, Role::Nothing | Role::End(_));
            if is_known || !is_declared || !parameter.ty.can_be_null() || parameter.name == "this" {
                continue;
            }
            parameter.contract.nullable = Some((true, Source::Behaviour));
            let mut program = sample.clone();
            last(&mut program).arguments[position] = Argument::Null;
            program.fit(self.api);
            let nullable = match self.bench.ask(self.api, &program, 0) {
                Asked::Answer(answer) if answer.was_made => Some((true, Source::Behaviour)),
                Asked::Fault(_) => Some((false, Source::Behaviour)),
                _ => so_far,
            };
            self.api.functions[index].parameters[position]
                .contract
                .nullable = nullable;
        }
        Some(())
    }

    /// Measures how much of each doubtful buffer a call needs, and looks for a formula in its numbers.
    fn learn_sizes(&mut self, index: FunctionIndex) -> Option<()> {
        let (program, overflows) = match self.samples[index].clone() {
            Sample::Works(mut programs) => (programs.swap_remove(0), false),
            Sample::Faults(program, code) => (program, code == Some(Code::OutOfBounds)),
            Sample::Missing => return None,
        };
        for position in 0..self.api.functions[index].parameters.len() {
            let parameters = &self.api.functions[index].parameters;
            let (contract, data) = (
                &parameters[position].contract,
                parameters[position].ty.data(),
            );
            let Some(data) =
                data.filter(|data| !data.is_reference && contract.source < Source::Callers)
            else {
                continue;
            };
            let is_free = |other: &usize| parameters[*other].contract.role == Role::Number;
            let (own, is_const) = (contract.role.clone(), data.is_const);
            let is_text =
                is_const && data.element == Element::Char && contract.source == Source::Position;
            let numbers = parameters
                .iter()
                .positions(|own| own.ty.integer().is_some());
            // What a call writes often depends on its input, and not only on the length of that.
            let numbers: Vec<_> = numbers
                .filter(|other| is_const || is_free(other) || counts(&own, *other))
                .collect();
            let is_candidate = matches!(
                own,
                Role::Buffer(Size::Unknown | Size::Product { .. }) | Role::String | Role::Output
            );
            if !is_candidate || numbers.is_empty() && !overflows {
                continue;
            }
            let mut gauge = Gauge {
                bench: self.bench,
                api: self.api,
                program: &program,
                position,
                numbers,
            };
            let learnt = gauge.formula();
            let is_too_small = overflows || learnt.is_some() && gauge.overflows();
            let parameters = &mut self.api.functions[index].parameters;
            match (learnt, own) {
                (Some(size), Role::Buffer(guessed)) if size == guessed => {
                    parameters[position].contract.source = Source::Behaviour;
                }
                // A call may use less than it is told that there is.
                (Some(_), Role::Buffer(Size::Product { .. })) if !is_too_small => {}
                (Some(size), _) => {
                    set_size(parameters, position, size, Source::Behaviour);
                }
                // The number beside a name counts something else.
                (None, Role::Buffer(Size::Product { .. })) if overflows && is_text => {
                    set_size(parameters, position, Size::Unknown, Source::Behaviour);
                    parameters[position].contract.role = Role::String;
                }
                (None, Role::Output) if overflows => {
                    parameters[position]
                        .contract
                        .adopt(Role::Buffer(Size::Unknown), Source::Behaviour);
                }
                (None, _) => {}
            }
        }
        Some(())
    }
}

fn counts(role: &Role, number: usize) -> bool {
    matches!(role, Role::Buffer(Size::Product { factors, .. }) if factors.contains(&number))
}

fn unused_id(api: &Api, program: &Program) -> Option<Id> {
    (0..64).find(|&id| program.origin(api, id).is_none())
}
