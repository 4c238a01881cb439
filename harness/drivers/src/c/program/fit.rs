//! Makes a program keep the contracts, after any change to it or to them.

use ucsan_model::naming;

use super::{Argument, Bytes, Call, MOST_OBJECTS, Made, Program};
use crate::c::api::{Api, Element, Parameter, Shape};
use crate::c::contracts::{Effect, Role, Size};

/// The room behind the data of a buffer whose size is not known.
pub(super) const AMPLE: usize = 4096;
/// No buffer is larger, in bytes.
pub(super) const LARGEST: usize = 1 << 17;
/// The greatest value of the second and later factors of a size.
const LARGEST_FACTOR: i64 = 16;
/// As many fields or strings as the runtime has room for.
pub(super) const MOST_MEMBERS: usize = 24;

/// What the calls so far have made and not freed.
pub(super) struct Scope([Option<Made>; MOST_OBJECTS as usize]);

impl Scope {
    /// After these calls.
    pub fn after(api: &Api, calls: &[Call]) -> Self {
        let mut scope = Self([None; _]);
        calls.iter().for_each(|call| scope.step(api, call));
        scope
    }

    fn step(&mut self, api: &Api, call: &Call) {
        let parameters = &api.functions[call.function].parameters;
        for (index, id) in call.taken() {
            if parameters[index].contract.role == Role::Object(Effect::Frees) {
                self.0[usize::from(id)] = None;
            }
        }
        for made in call.made(api) {
            let role = made.through.map(|index| &parameters[index].contract.role);
            self.0[usize::from(made.id)] =
                (role != Some(&Role::Object(Effect::Frees))).then_some(made);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Made> {
        self.0.iter().flatten()
    }
}

/// Whether a parameter can be given what a call has made.
pub(super) fn accepts(api: &Api, parameter: &Parameter, made: &Made) -> bool {
    let contract = &parameter.contract;
    match (&contract.role, parameter.ty.class(), made.class) {
        (Role::Object(effect), Some(wanted), Some(class)) => {
            // To delete an object as one of its base is right only with a virtual destructor.
            let is_deleted = *effect == Effect::Frees && parameter.name == "this";
            (class == wanted || !is_deleted && api.converts(class, wanted))
                && !(made.is_const && parameter.ty.is_mutable_object())
                && (contract.initialisers.is_empty() || contract.initialisers.contains(&made.maker))
        }
        (Role::String, _, None) => parameter.ty.data().is_some_and(|data| data.is_const),
        _ => false,
    }
}

/// Whether a parameter takes a struct of the caller's that needs no more than zeros.
pub(super) fn takes_zeroed(api: &Api, parameter: &Parameter) -> bool {
    let contract = &parameter.contract;
    matches!(contract.role, Role::Object(_))
        && contract.initialisers.is_empty()
        && parameter
            .ty
            .class()
            .is_some_and(|class| api.classes[class].is_callers)
}

impl Program {
    /// Drops the calls that lack something, and makes sizes and lengths agree.
    pub fn fit(&mut self, api: &Api) {
        let mut scope = Scope::after(api, &[]);
        let mut called = Vec::with_capacity(self.calls.len());
        let mut ids = 0u64;
        self.calls.retain_mut(|call| {
            let function = &api.functions[call.function];
            let is_due = (function.predecessors())
                .is_none_or(|earlier| earlier.iter().any(|one| called.contains(one)));
            if function.result.class().is_none() && !function.lends_text() {
                call.result = None;
            }
            if !is_due || !fit_all(api, &scope, &function.parameters, &mut call.arguments) {
                return false;
            }
            let mut is_new = true;
            for made in call.made(api) {
                is_new &= ids >> made.id & 1 == 0;
                ids |= 1 << made.id;
            }
            if is_new {
                scope.step(api, call);
                called.push(call.function);
            }
            is_new
        });
    }
}

fn fit_all(api: &Api, scope: &Scope, parameters: &[Parameter], arguments: &mut [Argument]) -> bool {
    let mut pairs = parameters.iter().zip(arguments.iter_mut());
    let fits = pairs.all(|(parameter, argument)| fit_one(api, scope, parameter, argument));
    if fits {
        fit_sizes(parameters, arguments);
    }
    fits
}

fn cut_at_zero(text: &mut Vec<u8>) {
    text.truncate(
        text.iter()
            .position(|&byte| byte == 0)
            .unwrap_or(text.len()),
    );
}

/// It says whether the argument could be made to fit.
fn fit_one(api: &Api, scope: &Scope, parameter: &Parameter, argument: &mut Argument) -> bool {
    let (shape, role) = (&parameter.ty.shape, &parameter.contract.role);
    match (role, &mut *argument) {
        (Role::Nothing, _) if parameter.ty.can_be_null() => *argument = Argument::Null,
        (Role::Nothing, _) => *argument = Argument::Number(0),
        (_, Argument::Null) if parameter.contract.may_be_null() => {}
        (Role::Number, Argument::Number(number)) => match shape {
            Shape::Integer(integer) => *number = integer.wrap(*number),
            Shape::Choice(all) if is_set_of_flags(parameter, all) => {
                *number &= all.iter().fold(0, |bits, (_, value)| bits | value);
            }
            Shape::Choice(all) if all.iter().all(|(_, value)| value != number) => {
                *number = all[*number as usize % all.len()].1;
            }
            _ => {}
        },
        (&Role::Within(least, greatest), Argument::Number(number)) => {
            *number = (*number).clamp(least, greatest);
        }
        (Role::Length | Role::SameAs(_), Argument::Number(_)) => {}
        (Role::Number | Role::Within(..) | Role::Length | Role::SameAs(_), _) => {
            *argument = Argument::Number(0);
            return fit_one(api, scope, parameter, argument);
        }
        (Role::End(_), _) => *argument = Argument::Implied,
        (Role::Output, Argument::New { .. })
            if matches!(shape, Shape::PointerToPointer { class: Some(_), .. }) => {}
        (Role::Output, _) if parameter.ty.data().is_some() => *argument = Argument::Number(0),
        (Role::Output, _) => *argument = Argument::Implied,
        (Role::String | Role::Object(_), &mut Argument::Object(id)) => {
            return scope.0[usize::from(id)].is_some_and(|made| accepts(api, parameter, &made));
        }
        (Role::String | Role::Buffer(_) | Role::Stream, Argument::Bytes(bytes)) => {
            fit_bytes(parameter, bytes);
        }
        (Role::String | Role::Buffer(_) | Role::Stream, _) => {
            *argument = Argument::Bytes(Bytes::default());
            return fit_one(api, scope, parameter, argument);
        }
        (Role::Strings(_), Argument::Strings(strings)) => {
            strings.truncate(MOST_MEMBERS);
            strings.iter_mut().for_each(cut_at_zero);
            // A command line starts with its program's name.
            strings.resize(strings.len().max(1), b"a".to_vec());
        }
        (Role::Initialises, Argument::New { .. }) | (Role::Callback, Argument::Callback(_)) => {}
        (Role::Object(_), Argument::New { .. }) => return takes_zeroed(api, parameter),
        (Role::Record, Argument::Record(values)) => {
            let fields = parameter
                .ty
                .class()
                .map_or(&[][..], |class| &api.classes[class].fields);
            let settable = if fields.len() > MOST_MEMBERS {
                &[]
            } else {
                fields
            };
            values.resize(settable.len(), Argument::Null);
            return fit_all(api, &Scope::after(api, &[]), settable, values);
        }
        _ => return false,
    }
    true
}

/// Whether the values of an enum are meant to be joined with `|`.
fn is_set_of_flags(parameter: &Parameter, all: &[(String, i64)]) -> bool {
    let is_named = || naming::has_word(&parameter.name, &["flags", "options"]);
    all.iter().all(|(_, value)| value.count_ones() <= 1) && is_named()
}

fn fit_bytes(parameter: &Parameter, bytes: &mut Bytes) {
    bytes.data.truncate(LARGEST);
    bytes.padding = bytes.padding.min(LARGEST - bytes.data.len());
    match parameter.contract.role {
        Role::String if parameter.is_file(bytes) => {}
        // Once it has data it is a string again, whose end is checked.
        Role::String if parameter.may_be_room() && bytes.data.is_empty() && bytes.padding > 1 => {}
        Role::String => {
            cut_at_zero(&mut bytes.data);
            bytes.padding = 1;
            // A path stays in the working folder, and so names no device.
            if bytes.data.contains(&b'/') && is_path(parameter) {
                bytes.data.retain(|&byte| byte != b'/');
            }
        }
        Role::Buffer(Size::Unknown) => bytes.padding = AMPLE,
        Role::Buffer(Size::Ranged) => {
            let element = parameter
                .ty
                .data()
                .map_or(1, |data| data.element.size() as usize);
            bytes.padding += bytes.size().next_multiple_of(element) - bytes.size();
        }
        Role::Stream => bytes.padding = 0,
        _ => {}
    }
}

fn is_path(parameter: &Parameter) -> bool {
    parameter.contract.names_file.is_some() || naming::has_word(&parameter.name, &["dir"])
}

/// The greatest value of a length, whether it is passed by value or by address.
fn largest(length: &Parameter) -> usize {
    let integer = match length.ty.data().map(|data| data.element) {
        Some(Element::Integer(integer)) => Some(integer),
        _ => length.ty.integer(),
    };
    integer.map_or(0, |integer| integer.largest() as usize)
}

/// The first factor of a size follows from the buffer's bytes. Once all its factors are settled,
/// as by another buffer, a buffer is cut or padded to its size.
fn fit_sizes(parameters: &[Parameter], arguments: &mut [Argument]) {
    let mut settled = 0u64;
    let value = |arguments: &[Argument], index: usize| match arguments[index] {
        Argument::Number(number) => number,
        _ => 0,
    };
    for (index, parameter) in parameters.iter().enumerate() {
        let (factors, times, extra) = match (&parameter.contract.role, &arguments[index]) {
            (
                Role::Buffer(Size::Product {
                    factors,
                    times,
                    extra,
                }),
                _,
            ) => (factors, *times, *extra),
            (&Role::Strings(Some(count)), Argument::Strings(strings)) => {
                arguments[count] = Argument::Number(strings.len() as i64);
                continue;
            }
            _ => continue,
        };
        let element = parameter
            .ty
            .data()
            .map_or(1, |data| data.element.size() as usize);
        let extra = extra as usize * element;
        let wanted = match &arguments[index] {
            Argument::Bytes(bytes) => bytes.data.len().max(bytes.size().saturating_sub(extra)),
            _ => 0,
        };
        let open = factors
            .iter()
            .copied()
            .find(|&factor| settled >> factor & 1 == 0);
        let mut size = element * times as usize;
        for &factor in factors.iter().filter(|&&factor| Some(factor) != open) {
            if settled >> factor & 1 == 0 {
                arguments[factor] =
                    Argument::Number(value(arguments, factor).clamp(1, LARGEST_FACTOR));
            }
            size = size.saturating_mul(value(arguments, factor) as usize);
            settled |= 1 << factor;
        }
        if let Some(factor) = open {
            let count = wanted
                .div_ceil(size.max(1))
                .min(largest(&parameters[factor]));
            arguments[factor] = Argument::Number(count as i64);
            size = size.saturating_mul(count);
            settled |= 1 << factor;
        }
        if let Argument::Bytes(bytes) = &mut arguments[index] {
            bytes.data.truncate(size);
            bytes.padding = size.min(u32::MAX as usize / 2) + extra - bytes.data.len();
        }
    }
    for (index, parameter) in parameters.iter().enumerate() {
        match parameter.contract.role {
            Role::SameAs(other) => arguments[index] = Argument::Number(value(arguments, other)),
            Role::End(start) if arguments[start] == Argument::Null => {
                arguments[index] = Argument::Null
            }
            _ => {}
        }
    }
}
