//! The call of the entry, and the variables that hold its arguments.

use std::collections::BTreeMap;

use ucsan_model::{HARNESS_INITIALISER, Passing, Shape, Type, demangle};
use ucsan_seeds::view::View;

use super::parts::Parts;
use super::syntax::{self, comment};

/// Starts a harness as libFuzzer does.
pub(super) fn harness_initialiser(parts: &mut Parts) {
    let label = syntax::string(HARNESS_INITIALISER);
    let declaration = format!("int repro_initialise(int *, char ***) __asm__({label});");
    parts.declarations.push(declaration);
    let statements = [
        "static char repro_name[] = \"fuzzer\", *repro_words[] = {repro_name, 0}, **repro_argv = repro_words;",
        "static int repro_argc = 1;",
        "repro_initialise(&repro_argc, &repro_argv);",
    ];
    parts.body.extend(statements.map(String::from));
}

pub(super) fn by_name(parts: &mut Parts, view: &View<'_>, symbol: &str) -> String {
    let mut names = Vec::new();
    for parameter in view.parameters() {
        let zero = match parameter.ty.shape() {
            Shape::Record { .. } => "{0}",
            _ => "0",
        };
        let variable = parameter.ty.unqualified().declare(&parameter.name);
        parts.body.push(format!("{variable} = {zero};"));
        names.push(&*parameter.name);
    }
    format!("{symbol}({});", names.join(", "))
}

/// Calls at the level of the calling convention, which also reaches what C++ keeps private.
pub(super) fn by_symbol(parts: &mut Parts, view: &View<'_>, symbol: &str) -> String {
    let body = view.program.body(view.entry);
    let mut types = Vec::new();
    let mut values = Vec::new();
    let mut sizes = BTreeMap::new();
    for argument in body.iter().flat_map(|body| &body.arguments) {
        let (parameter, offset) = (argument.parameter, argument.offset);
        let declared = view.parameters().nth(parameter as usize).map(|p| &p.ty);
        let (ty, size) = match argument.passing {
            Passing::Result { size } => {
                types.push("void *".to_owned());
                values.push(format!("repro_new({size})"));
                continue;
            }
            Passing::Pointer { .. } => ("void *".into(), 8),
            Passing::Copy { size } => {
                let ty = format!("struct repro_copy_{parameter}");
                let words = size.div_ceil(8).max(3);
                let definition = format!("{ty} {{ long words[{words}]; }};");
                parts.declarations.push(definition);
                (ty, size.max(24) + 8)
            }
            Passing::Number { bits } => (number_type(bits, declared, offset.into()).into(), 16),
        };
        let end = sizes.entry(parameter).or_insert(0);
        *end = (offset + size).max(*end);
        values.push(format!("*({ty} *)(repro_argument_{parameter} + {offset})"));
        types.push(ty);
    }
    for (parameter, size) in sizes {
        parts.body.push(format!(
            "char *repro_argument_{parameter} = (char *)repro_new({size});"
        ));
    }
    if types.is_empty() {
        types.push("void".into());
    }
    let types = types.join(", ");
    let (name, label) = (comment(&demangle(symbol)), syntax::string(symbol));
    parts.declarations.push(format!(
        "/* {name} */\nvoid repro_entry({types}) __asm__({label});"
    ));
    format!("repro_entry({});", values.join(",\n                "))
}

/// The C type of a number at `offset` in a parameter, which decides the register that passes it.
fn number_type(bits: u32, declared: Option<&Type>, offset: u64) -> &'static str {
    let shape = declared.map(Type::shape);
    let is_signed = matches!(shape, Some(Shape::Integer { signed: true, .. }));
    let is_real = declared.is_some_and(|ty| holds_only_floats(ty, offset, 8));
    match (bits, is_real, is_signed) {
        (32, true, _) => "float",
        (64, true, _) => "double",
        (80, ..) => "long double",
        (..=8, _, true) => "signed char",
        (..=8, _, false) => "unsigned char",
        (..=16, _, true) => "short",
        (..=16, _, false) => "unsigned short",
        (..=32, ..) => "int",
        (..=64, ..) => "long",
        _ => "__int128",
    }
}

/// Whether the eight bytes at `offset` travel in a floating-point register.
pub(super) fn holds_only_floats(ty: &Type, offset: u64, depth: u32) -> bool {
    match ty.shape() {
        _ if depth == 0 => false,
        Shape::Float => true,
        Shape::Array { element, .. } => holds_only_floats(&element, 0, depth - 1),
        Shape::Record { fields, .. } => (fields.iter())
            .filter(|f| f.offset < offset + 8 && offset < f.offset + f.ty.size().unwrap_or(0))
            .all(|f| holds_only_floats(&f.ty, offset.saturating_sub(f.offset), depth - 1)),
        _ => false,
    }
}
