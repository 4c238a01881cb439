//! Contracts that the project's own calls show.

use itertools::Itertools;

use super::{Effect, Role, Size, Source, set_size};
use crate::c::api::{Api, Function, FunctionIndex, Parameter};
use crate::c::example::{Example, SeenCall, Value};

pub fn learn_from_callers(api: &mut Api, examples: &[Example]) {
    let calls = examples.iter().flat_map(|example| {
        let calls = example.calls.iter();
        calls.map(move |call| (call.function, (example, call)))
    });
    for (index, uses) in calls.into_group_map() {
        let all: Vec<_> = uses.iter().map(|&(_, call)| call).collect();
        // What the library passes to itself may be right only in a state that it knows of.
        let outside: Vec<_> = uses.into_iter().filter(|(own, _)| own.is_outside).collect();
        let set_up = (outside.iter().map(|(example, _)| example.calls[0].function))
            .all_equal_value()
            .ok()
            .filter(|&first| first != index && sets_up(&api.functions[first]));
        let function = &mut api.functions[index];
        if let Some(first) = set_up {
            function.after.get_or_insert((vec![first], Source::Callers));
        }
        for position in 0..function.parameters.len() {
            learn_size(&mut function.parameters, position, &all);
            let parameter = &mut function.parameters[position];
            let is_null = |(_, call): &(&Example, &SeenCall)| {
                call.arguments[position].value == Value::Number(0)
            };
            // A test that passes null once most likely checks that it is refused.
            let nulls = outside.iter().filter(|one| is_null(one)).count();
            if parameter.ty.can_be_null() && nulls * 2 > outside.len() {
                (parameter.contract.nullable).get_or_insert((true, Source::Callers));
            }
        }
    }
}

/// Whether it can only be for the state of the library as a whole.
fn sets_up(function: &Function) -> bool {
    let takes_pointer = function.parameters.iter().any(|own| own.ty.can_be_null());
    !takes_pointer && !function.result.can_be_null() && function.result.class().is_none()
}

/// A number measures a buffer if callers pass the one's `sizeof` or `strlen` as the other.
fn learn_size(all: &mut [Parameter], buffer: usize, calls: &[&SeenCall]) -> Option<()> {
    all[buffer]
        .ty
        .data()
        .filter(|data| data.element.size() == 1)?;
    let measures = calls.iter().flat_map(|call| {
        let thing = call.arguments[buffer].thing;
        let numbers = call.arguments.iter().enumerate();
        numbers.filter_map(move |(at, seen)| {
            let measure = seen.measure.filter(|own| Some(own.of) == thing)?;
            Some((at, measure.is_of_string))
        })
    });
    let measures: Vec<_> = measures.collect();
    let length = measures.iter().map(|&(at, _)| at).all_equal_value().ok()?;
    all[length].ty.integer()?;
    let contract = &all[buffer].contract;
    let size = match &contract.role {
        Role::Buffer(size @ Size::Product { factors, .. }) if factors.contains(&length) => {
            size.clone()
        }
        _ if contract.source > Source::Position || all[length].contract.role != Role::Number => {
            return None;
        }
        // Callers that all pass strings do not show that the terminator can be left out.
        _ => Size::Product {
            factors: vec![length],
            times: 1,
            extra: measures.iter().all(|&(_, is_string)| is_string).into(),
        },
    };
    set_size(all, buffer, size, Source::Callers);
    Some(())
}

/// The last call that changes a function's object before every call of it in the tests and examples.
pub fn usual_predecessor(
    api: &Api,
    examples: &[Example],
    function: FunctionIndex,
) -> Option<FunctionIndex> {
    let object = |call: &SeenCall| call.arguments.first().and_then(|first| first.thing);
    let changes = |call: &SeenCall| {
        let first = api.functions[call.function].parameters.first();
        first.is_some_and(|own| {
            own.ty.is_mutable_object() && own.contract.role == Role::Object(Effect::Uses)
        })
    };
    let outside = examples.iter().filter(|example| example.is_outside);
    let histories = outside.flat_map(|example| {
        let places = example
            .calls
            .iter()
            .positions(|own| own.function == function);
        places.map(|at| {
            let own = object(&example.calls[at]);
            let earlier = example.calls[..at].iter();
            let related =
                earlier.filter(|call| changes(call) && own.is_some() && object(call) == own);
            let functions = related.map(|call| call.function);
            Vec::from_iter(functions.take_while(|&other| other != function))
        })
    });
    let mut common = histories.reduce(|mut common, history| {
        common.retain(|one| history.contains(one));
        common
    })?;
    common.pop()
}
