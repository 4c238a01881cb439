//! The functions through which the runtime calls any other, with the values in the argument slots.

use crate::hooks::Hooks;
use crate::ir::{Attribute, Map, Type, Value};

/// All that decides how a function is called.
type Convention = (Type, u32, Vec<Vec<Attribute>>);

pub struct Thunks {
    hooks: Hooks,
    made: Map<Convention, Value>,
}

impl Thunks {
    pub fn new(hooks: Hooks) -> Self {
        Self {
            hooks,
            made: Map::default(),
        }
    }

    /// Null for a declaration.
    pub fn of(&mut self, function: Value) -> Value {
        if !function.is_function() || function.is_declaration() {
            return self.hooks.pointer().zero();
        }
        let attributes = (0..function.parameters().len() as u32)
            .map(|index| function.parameter_attributes(index));
        let convention = (
            function.value_type(),
            function.convention(),
            attributes.collect(),
        );
        *self
            .made
            .entry(convention)
            .or_insert_with(|| build(self.hooks, function))
    }
}

fn build(b: Hooks, function: Value) -> Value {
    let thunk = b.add_procedure("ucsan.thunk", &[b.pointer()]);
    thunk.copy_target_from(function);
    b.at_end(b.add_block(thunk));
    let mut slots = (0..).map(|index| b.argument(index));
    let mut scalar = |ty: Type| match slots.next().flatten() {
        Some(slot) if ty.has_label() => b.reinterpret(
            b.load(b.int(ty.bits().next_multiple_of(64)), slot.value)
                .aligned(8),
            ty,
        ),
        _ => ty.zero(),
    };
    let arguments: Vec<_> = function
        .parameters()
        .iter()
        .map(|parameter| b.assemble(parameter.ty(), &mut scalar))
        .collect();
    let result = b.call(function.value_type(), thunk.parameters()[0], &arguments);
    result.pass_as(function);
    let slots = (0..).map_while(|index| b.result(index));
    for (leaf, slot) in b.leaves(result.ty()).iter().zip(slots) {
        b.store_value(b.leaf(result, leaf), &slot);
    }
    b.finish();
    thunk
}
