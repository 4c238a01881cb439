//! Guesses which parameters lead to input that is not in a buffer: paths, descriptors and callbacks.

use ucsan_model::naming;

use super::{Role, Source};
use crate::c::api::{Api, Callback, Parameter, Shape};

const PATHS: &[&str] = &["path", "pathname", "file", "filename", "filepath", "fname"];
const READING: &[&str] = &[
    "read", "reader", "in", "input", "load", "fill", "source", "recv", "infunc", "readfn",
];
const WRITING: &[&str] = &["write", "writer", "out", "output", "put", "send", "dump"];

pub(super) fn guess(api: &mut Api) {
    for function in &mut api.functions {
        let name = function.short_name().to_owned();
        for parameter in &mut function.parameters {
            guess_one(parameter, &name, &api.callbacks);
        }
    }
    for field in api.classes.iter_mut().flat_map(|class| &mut class.fields) {
        guess_one(field, "", &api.callbacks);
    }
}

fn guess_one(parameter: &mut Parameter, function: &str, callbacks: &[Callback]) {
    let Parameter {
        name, ty, contract, ..
    } = parameter;
    match (&contract.role, &ty.shape) {
        (Role::String, _) if naming::has_word(name, PATHS) => {
            contract.names_file = Some(Source::Name);
        }
        (Role::Number, Shape::Integer(_)) if naming::has_word(name, &["fd", "fildes"]) => {
            contract.adopt(Role::Stream, Source::Name);
        }
        // No socket is open, and other descriptors are not the program's to use.
        (Role::Number, Shape::Integer(_)) if naming::has_word(name, &["sockfd"]) => {
            contract.adopt(Role::Within(-1, -1), Source::Name);
        }
        (Role::Callback, &Shape::Callback(index)) if callbacks[index].feed().is_some() => {
            // The first of these names that speaks of a direction decides.
            let reads = [&**name, &ty.spelling, function]
                .into_iter()
                .find_map(|name| {
                    let writes = naming::has_word(name, WRITING);
                    (writes || naming::has_word(name, READING)).then_some(!writes)
                });
            if reads == Some(true) {
                contract.adopt(Role::Stream, Source::Name);
            }
        }
        _ => {}
    }
}
