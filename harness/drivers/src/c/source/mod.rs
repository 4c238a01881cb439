//! Writes C and C++: the driver that runs any program, and one program as plain calls.

mod callback;
pub mod driver;
mod harness;
mod helpers;
mod literal;
mod plain;

use std::path::Path;

use itertools::Itertools;

use super::api::{Api, Function, Kind};
pub(super) use callback::Conduct;
pub use harness::{Harness, harness};
pub use plain::{Plain, Style};

/// Many headers need these before them, and do not say so.
const STANDARD: &str = "#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";

/// The lines that include files. C cannot name one with a quote or a line break in its path.
pub(super) fn includes<'a>(api: &Api, files: impl Iterator<Item = &'a Path>) -> String {
    let names = files
        .filter_map(Path::to_str)
        .filter(|name| !name.contains(['"', '\n', '\r']));
    let undefined = api.undefined.iter().map(|name| format!("#undef {name}\n"));
    let lines = undefined.chain(names.map(|name| format!("#include \"{name}\"\n")));
    let own: String = lines.collect();
    // A source file may define a macro such as `_GNU_SOURCE`, which works only before any system header.
    if api.is_source {
        own + STANDARD
    } else {
        STANDARD.to_owned() + &own
    }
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
    let release = if function.releases { ".release()" } else { "" };
    match &function.kind {
        Kind::Plain => format!("{name}({}){release}", arguments.join(", ")),
        Kind::Method(method) => {
            format!("{}({}){release}", member(method), arguments[1..].join(", "))
        }
        Kind::Constructor => {
            let class = function
                .result
                .class()
                .map_or(name, |class| &api.classes[class].name);
            format!("new {class}({})", arguments.join(", "))
        }
        Kind::Destructor => format!("delete {}", arguments[0]),
        Kind::Field(field) => member(field),
        Kind::Cursors | Kind::Setter => {
            let fields = function.parameters.iter().zip(arguments).skip(1);
            fields
                .map(|(field, value)| format!("{} = {value}", member(&field.name)))
                .join("; ")
        }
        Kind::Variable { is_pointer: true } => name.clone(),
        Kind::Variable { is_pointer: false } => format!("&{name}"),
    }
}
