//! Guesses which fields of public structs a caller is meant to read or set.

use ucsan_model::naming;

use super::objects::{INITIALISING, word_among};
use super::{Role, Size, Source, sizes};
use crate::c::api::{Api, ClassIndex, Element, Function, Kind, Parameter, Passing, Shape, Type};

fn is_callers(api: &Api, class: ClassIndex) -> bool {
    let makes_it = |function: &Function| {
        let takes_it = function
            .parameters
            .iter()
            .any(|own| own.ty.class() == Some(class));
        let leaves_it = |own: &Parameter| matches!(own.ty.shape, Shape::PointerToPointer { class: Some(own), .. } if own == class);
        let returns_it = function.result.class() == Some(class) && !takes_it;
        function.is_declared() && (returns_it || function.parameters.iter().any(leaves_it))
    };
    let own = &api.classes[class];
    own.size.is_some() && own.is_plain && !api.functions.iter().any(makes_it)
}

/// Whether the library gives a struct its defaults, and otherwise only reads it.
fn is_options(api: &Api, class: ClassIndex) -> bool {
    let (mut has_defaults, mut is_read) = (false, false);
    for function in api.functions.iter().filter(|own| own.is_declared()) {
        let sets_defaults = word_among(function.short_name(), INITIALISING).is_some();
        let is_returned = matches!(function.result.shape, Shape::Object { class: own, passing: Passing::Value, .. } if own == class);
        has_defaults |= sets_defaults && is_returned;
        let own = function
            .parameters
            .iter()
            .filter(|own| own.ty.class() == Some(class));
        for parameter in own {
            match (parameter.ty.is_mutable_object(), function.parameters.len()) {
                (true, 1) if sets_defaults => has_defaults = true,
                (true, _) => return false,
                (false, _) => is_read = true,
            }
        }
    }
    has_defaults && is_read && api.classes[class].is_plain
}

/// Whether calls work on a struct of the caller's, although no function is named for setting it up.
fn is_set_up_by_hand(api: &Api, class: ClassIndex) -> bool {
    let changes_it = |function: &&Function| {
        let first = function.parameters.first().map(|first| &first.ty);
        function.is_declared()
            && first.is_some_and(|ty| ty.class() == Some(class) && ty.is_mutable_object())
    };
    let users: Vec<_> = api.functions.iter().filter(changes_it).collect();
    let initialises = |own: &&Function| word_among(own.short_name(), INITIALISING).is_some();
    !users.is_empty() && !users.iter().any(initialises) && is_callers(api, class)
}

/// Whether a field is one by which a caller joins two structs of its own, such as a parser and its result.
fn is_link(api: &Api, class: ClassIndex, field: &Parameter) -> bool {
    let is_other = |other| other != class && is_set_up_by_hand(api, other);
    field.ty.can_be_null()
        && field.ty.is_mutable_object()
        && field.ty.class().is_some_and(is_other)
        && is_set_up_by_hand(api, class)
}

/// A length belongs with its pointer, and a size or a version says what the struct itself is.
fn is_option(field: &Parameter) -> bool {
    let is_fixed =
        sizes::is_length(&field.name, &field.ty) || naming::has_word(&field.name, &["version"]);
    matches!(field.ty.shape, Shape::Integer(_) | Shape::Choice(_)) && !is_fixed
}

/// Adds what callers do with the fields of a public struct: they read the pointers in one that the
/// library makes, point one of their own at input, output or another struct, and change options.
pub(in crate::c) fn add_field_accesses(api: &mut Api) {
    for class in 0..api.classes.len() {
        api.classes[class].is_callers = is_callers(api, class);
        let own = &api.classes[class];
        let this = |is_const| {
            let ty = Type {
                spelling: format!("{} *", own.name),
                shape: Shape::Object {
                    class,
                    is_const,
                    passing: Passing::Pointer,
                },
            };
            Parameter::new("this".into(), ty)
        };
        let mut added = Vec::new();
        if own.is_callers {
            let cursors = cursors(own.fields.clone());
            if !cursors.is_empty() {
                let name = format!("the fields of {}", own.name);
                let parameters = [vec![this(false)], cursors].concat();
                added.push(Function::new(name, Kind::Cursors, parameters, Type::void()));
            }
        } else {
            let is_text = |ty: &Type| ty.data().is_some_and(|data| data.element == Element::Char);
            let pointers = own.fields.iter();
            for field in
                pointers.filter(|field| is_text(&field.ty) || field.ty.class() == Some(class))
            {
                let name = format!("{}::{}", own.name, field.name);
                let kind = Kind::Field(field.name.clone());
                added.push(Function::new(
                    name,
                    kind,
                    vec![this(true)],
                    field.ty.clone(),
                ));
            }
        }
        let has_options = is_options(api, class);
        for field in &own.fields {
            if has_options && is_option(field) || is_link(api, class, field) {
                let name = format!("the field `{}` of {}", field.name, own.name);
                let parameters = vec![
                    this(false),
                    Parameter::new(field.name.clone(), field.ty.clone()),
                ];
                added.push(Function::new(name, Kind::Setter, parameters, Type::void()));
            }
        }
        api.functions.extend(added);
    }
}

/// The pointers that are named as a stream's input or output, each followed by its length.
fn cursors(mut fields: Vec<Parameter>) -> Vec<Parameter> {
    const CURSORS: &[&str] = &["next", "in", "out", "input", "output", "src", "dst"];
    sizes::guess(&mut fields, sizes::Among::Fields);
    let mut found = Vec::new();
    for field in &fields {
        if let Role::Buffer(Size::Product { factors, .. }) = &field.contract.role
            && let [length] = factors[..]
            && field.contract.source == Source::Name
            && naming::has_word(&field.name, CURSORS)
        {
            found.extend(
                [field, &fields[length]]
                    .map(|own| Parameter::new(own.name.clone(), own.ty.clone())),
            );
        }
    }
    found
}
