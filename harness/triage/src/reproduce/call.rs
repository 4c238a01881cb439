//! The call of the entry, and the variables that hold its arguments.

use ucsan_model::{FunctionId, Passing, Shape, Type, demangle};

use super::parts::Parts;
use super::syntax::{self, comment};
use ucsan_seeds::view::View;

pub(super) fn by_name(parts: &mut Parts, view: &View<'_>, symbol: &str) -> String {
    let parameters = view.signature.iter().flat_map(|s| &s.parameters);
    let mut names = Vec::new();
    for parameter in parameters {
        let zero = if matches!(parameter.ty.shape(), Shape::Record { .. }) {
            "{0}"
        } else {
            "0"
        };
        let plain = parameter.ty.unqualified();
        parts
            .body
            .push(format!("{} = {zero};", plain.declare(&parameter.name)));
        names.push(&*parameter.name);
    }
    format!("{symbol}({});", names.join(", "))
}

/// Calls at the level of the calling convention, which also reaches what C++ keeps private.
pub(super) fn by_symbol(
    parts: &mut Parts,
    view: &View<'_>,
    entry: FunctionId,
    symbol: &str,
) -> String {
    let body = view.program.function(entry).and_then(|f| f.body.as_ref());
    let arguments = body.map_or(&[][..], |body| &body.arguments);
    let (mut types, mut values, mut sizes) =
        (Vec::new(), Vec::new(), std::collections::BTreeMap::new());
    for argument in arguments {
        let (parameter, offset) = (argument.parameter, argument.offset);
        let declared = view
            .signature
            .as_ref()
            .and_then(|s| s.parameters.get(parameter as usize));
        let declared = declared.map(|parameter| &parameter.ty);
        let (ty, size) = match argument.passing {
            Passing::Result { size } => {
                types.push("void *".to_owned());
                values.push(format!("repro_new({size})"));
                continue;
            }
            Passing::Pointer { .. } => ("void *".into(), 8),
            Passing::Copy { size } => {
                let ty = format!("struct repro_copy_{parameter}");
                parts.declarations.push(format!(
                    "{ty} {{ long words[{}]; }};",
                    size.div_ceil(8).max(3)
                ));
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
    let types = if types.is_empty() {
        "void".into()
    } else {
        types.join(", ")
    };
    let (name, label) = (comment(&demangle(symbol)), syntax::string(symbol));
    parts.declarations.push(format!(
        "/* {name} */\nvoid repro_entry({types}) __asm__({label});"
    ));
    format!("repro_entry({});", values.join(",\n                "))
}

/// The C type of a number at `offset` in a parameter, which decides the register that passes it.
fn number_type(bits: u32, declared: Option<&Type>, offset: u64) -> &'static str {
    let is_signed = matches!(
        declared.map(Type::shape),
        Some(Shape::Integer { signed: true, .. })
    );
    match (
        bits,
        declared.is_some_and(|ty| holds_only_floats(ty, offset, 8)),
        is_signed,
    ) {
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
