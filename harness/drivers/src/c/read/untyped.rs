//! Handles that are plain `void *`, and so are known only by the names of their functions.

use itertools::Itertools;
use ucsan_model::naming;

use crate::c::api::{Api, Class, Element, Function, Passing, Shape, Type};
use crate::c::contracts::is_length;

const MAKING: &[&str] = &["new", "create", "open", "init"];

fn is_untyped(ty: &Type) -> bool {
    ty.data().is_some_and(|data| data.element == Element::Void)
}

/// The words before the verb, if a function makes such a handle.
fn family(function: &Function) -> Option<Vec<String>> {
    let mut words = naming::words(function.short_name());
    let verb = words.iter().position(|word| MAKING.contains(&&**word))?;
    words.truncate(verb);
    (is_untyped(&function.result) && verb > 0).then_some(words)
}

/// Whether the first parameter is an untyped pointer, and no buffer.
fn takes_handle(function: &Function) -> bool {
    let [first, rest @ ..] = &function.parameters[..] else {
        return false;
    };
    let is_measured = (rest.first())
        .is_some_and(|next| next.ty.integer().is_some() && is_length(&next.name, &next.ty));
    is_untyped(&first.ty) && !naming::is_array(&first.name) && !is_measured
}

/// The result of `name_new` is the first argument of the other functions that start with `name`.
pub(super) fn find_handles(api: &mut Api) {
    let families = api.functions.iter().filter_map(family).unique();
    // The most particular family takes its functions first.
    for words in families.sorted_by_key(Vec::len).rev() {
        let handle = Shape::Object {
            class: api.classes.len(),
            is_const: false,
            passing: Passing::Pointer,
        };
        api.classes.push(Class {
            name: format!("{} handle", words.join("_")),
            is_pointer: true,
            ..Class::default()
        });
        for function in &mut api.functions {
            if family(function).as_ref() == Some(&words) {
                function.result.shape = handle.clone();
            } else if takes_handle(function)
                && naming::words(function.short_name()).starts_with(&words)
            {
                function.parameters[0].ty.shape = handle.clone();
            }
        }
    }
}
