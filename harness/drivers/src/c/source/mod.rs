//! Writes C and C++: the driver that runs any program, and one program as plain calls.

pub mod driver;
mod harness;
mod plain;

use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;

use super::api::{Api, Callback, Function, Kind, Shape, Type};
pub use harness::{Harness, harness};
pub use plain::{Plain, Style};

/// Many headers need these before them, and do not say so.
const STANDARD: &str = "#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";

/// The lines that include files. C cannot name one with a quote or a line break in its path.
pub(super) fn includes<'a>(files: impl Iterator<Item = &'a Path>) -> String {
    let names = files
        .filter_map(Path::to_str)
        .filter(|name| !name.contains(['"', '\n', '\r']));
    names.fold(STANDARD.to_owned(), |text, name| {
        format!("{text}#include \"{name}\"\n")
    })
}

/// Declares a variable, a parameter or a function.
fn declare(spelling: &str, name: &str) -> String {
    if spelling.contains(['(', '[']) {
        format!("__typeof__({spelling}) {name}")
    } else if spelling.ends_with('*') {
        format!("{spelling}{name}")
    } else {
        format!("{spelling} {name}")
    }
}

/// The expression that makes a call. `through` is what stands between the first argument and a member.
fn expression(api: &Api, function: &Function, arguments: &[String], through: &str) -> String {
    let name = &function.name;
    let member = |name: &str| format!("{}{through}{name}", arguments[0]);
    match &function.kind {
        Kind::Plain => format!("{name}({})", arguments.join(", ")),
        Kind::Method(method) => format!("{}({})", member(method), arguments[1..].join(", ")),
        Kind::Constructor => {
            let class = function
                .result
                .class()
                .map_or(name, |class| &api.classes[class].name);
            format!("new {class}({})", arguments.join(", "))
        }
        Kind::Destructor => format!("delete {}", arguments[0]),
        Kind::Field(field) => member(field),
        Kind::Cursors => {
            let fields = function.parameters.iter().zip(arguments).skip(1);
            fields
                .map(|(field, value)| format!("{} = {value}", member(&field.name)))
                .join("; ")
        }
        Kind::Variable { is_pointer: true } => name.clone(),
        Kind::Variable { is_pointer: false } => format!("&{name}"),
    }
}

/// A function that passes what it is lent to `reader`, and returns `result`.
fn callback(callback: &Callback, name: &str, result: i8, reader: &str) -> String {
    let parameters = callback.parameters.iter().enumerate();
    let mut list = parameters
        .map(|(index, (_, ty))| declare(&ty.spelling, &format!("a{index}")))
        .join(", ");
    if list.is_empty() {
        list = "void".into();
    }
    let mut body = String::new();
    for index in callback.lent() {
        // A signed length may be negative, to say that the text ends with a zero.
        let length = index + 1;
        _ = write!(
            body,
            " if (a{length} > 0) {reader}((const char *)a{index}, a{length});"
        );
    }
    let Type { spelling, shape } = &callback.result;
    if *shape != Shape::Void {
        _ = write!(body, " return ({spelling}){result};");
    }
    format!("static {}({list}) {{{body} }}\n", declare(spelling, name))
}
