//! Makes programs of the calls in a test or an example.

use std::collections::HashMap;

use fastrand::Rng;

use super::fit::Scope;
use super::make::{Maker, Values};
use super::{Argument, Bytes, Id, MOST_CALLS, Program};
use crate::c::api::{Parameter, Shape};
use crate::c::contracts::Role;
use crate::c::example::{Example, SeenCall, Thing, Value};

/// This leaves room for mutation, and for freeing.
const LONGEST: usize = MOST_CALLS * 3 / 4;

impl Maker<'_> {
    /// The example's calls, cut into programs where it holds no object. What its code does not show
    /// is chosen plainly.
    pub fn follow(&self, example: &Example) -> Vec<Program> {
        let mut rng = Rng::with_seed(0);
        let mut programs = Vec::new();
        let (mut program, mut ids) = (Program::default(), HashMap::new());
        let mut had_object = false;
        for seen in &example.calls {
            if let Some(longer) = self.with_seen(&program, seen, &mut ids, &mut rng) {
                program = longer;
            }
            let scope = Scope::after(self.api, &program.calls);
            let has_object = scope.iter().any(|made| made.class.is_some());
            if had_object && !has_object || program.calls.len() >= LONGEST {
                programs.push(std::mem::take(&mut program));
                ids.clear();
            }
            had_object = has_object && !program.calls.is_empty();
        }
        programs.push(program);
        programs.retain(|program| !program.calls.is_empty());
        programs
    }

    /// `ids` has the objects that stand for the example's variables.
    fn with_seen(
        &self,
        program: &Program,
        seen: &SeenCall,
        ids: &mut HashMap<Thing, Id>,
        rng: &mut Rng,
    ) -> Option<Program> {
        let mut longer = program.clone();
        let mut draft = self.draft(&mut longer, program.calls.len(), Values::Plain, rng);
        // As for a call that another waits for, a stream gets its cursors.
        draft.depth = 1;
        let at = draft.add(seen.function)?;
        let call = &mut longer.calls[at];
        let parameters = &self.api.functions[seen.function].parameters;
        let pairs = parameters.iter().zip(&seen.arguments);
        for (argument, (parameter, seen)) in call.arguments.iter_mut().zip(pairs) {
            let known = seen.thing.and_then(|thing| ids.get(&thing).copied());
            match (&*argument, known, seen.thing) {
                (Argument::Object(_), Some(id), _) => *argument = Argument::Object(id),
                (&Argument::New { id, .. }, _, Some(thing)) => _ = ids.insert(thing, id),
                _ => take_value(parameter, &seen.value, argument),
            }
        }
        ids.extend(call.result.map(|id| (seen.result, id)));
        let count = longer.calls.len();
        longer.fit(self.api);
        (longer.calls.len() == count).then_some(longer)
    }
}

fn take_value(parameter: &Parameter, value: &Value, argument: &mut Argument) {
    let contract = &parameter.contract;
    let is_data = parameter.ty.data().is_some() || parameter.ty.shape == Shape::Text;
    *argument = match (value, &*argument) {
        (Value::Number(0), _) if contract.may_be_null() => Argument::Null,
        (&Value::Number(number), Argument::Number(_)) if parameter.ty.shape == Shape::Float => {
            Argument::Number((number as f64).to_bits() as i64)
        }
        (&Value::Number(number), Argument::Number(_)) if !is_data => Argument::Number(number),
        // The name of a test's file says nothing of its contents.
        (Value::Bytes(data), Argument::Bytes(_)) if is_data && contract.names_file.is_none() => {
            Argument::Bytes(Bytes {
                data: data.clone(),
                padding: 0,
            })
        }
        (&Value::Room(padding), Argument::Bytes(_)) if matches!(contract.role, Role::Buffer(_)) => {
            let data = Vec::new();
            Argument::Bytes(Bytes { data, padding })
        }
        _ => return,
    };
}
