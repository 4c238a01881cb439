//! Finds what the names in a contract refer to.

use ucsan_model::{Parameter, Shape, Type};

use super::{Rule, Spot, parameter, target};
use crate::{Contract, Error};

/// The pointer that a contract is about, and what it promises.
pub(super) fn resolve(
    contract: &Contract,
    parameters: &[Parameter],
) -> Result<(Spot, Rule), Error> {
    let (Contract::Buffer { pointer: name, .. } | Contract::String { pointer: name }) = contract;
    let pointer = find(name, parameters)?;
    if target(&pointer.ty).is_none() {
        return Err(Error::Task(format!(
            "`{name}` has the type `{}`; name a pointer",
            pointer.ty.name()
        )));
    }
    let Contract::Buffer { length: name, .. } = contract else {
        return Ok((pointer, Rule::String { guessed: false }));
    };
    if let Ok(count) = name.trim().parse() {
        return Ok((pointer, Rule::Fixed(count)));
    }
    let length = find(name, parameters)?;
    if !matches!(length.ty.shape(), Shape::Integer { .. }) {
        return Err(Error::Task(format!(
            "the length `{name}` has the type `{}`; name an integer, write `*{name}` if it points to one, or give a number",
            length.ty.name()
        )));
    }
    Ok((
        pointer,
        Rule::Counted {
            length,
            guessed: false,
        },
    ))
}

/// A parameter, or a path such as `s->stream.next_in` or `*length`.
fn find(path: &str, parameters: &[Parameter]) -> Result<Spot, Error> {
    let wrong = |why: String| Error::Task(format!("cannot use `{path}` in a contract: {why}"));
    let follow = |spot: &Spot| {
        target(&spot.ty).map(|ty| Spot {
            object: spot.pointee(),
            offset: 0,
            ty,
        })
    };
    if let Some(rest) = path
        .trim()
        .strip_prefix('*')
        .filter(|rest| rest.len() < 1024)
    {
        return follow(&find(rest, parameters)?)
            .ok_or_else(|| wrong(format!("`{rest}` is no pointer; leave out the `*`")));
    }
    let dotted = path.replace("->", ".");
    let mut names = dotted.split('.').map(str::trim);
    let first = names.next().unwrap_or_default();
    let index = parameters
        .iter()
        .position(|parameter| parameter.name == first)
        .ok_or_else(|| match parameters {
            [] => wrong(
                "the entry has no parameters, or no debug information; compile it with -g".into(),
            ),
            _ => wrong(format!(
                "the entry has no parameter `{first}`; it has {}",
                list(parameters.iter().map(|parameter| parameter.name.clone()))
            )),
        })?;
    let mut spot = Spot {
        object: parameter(index),
        offset: 0,
        ty: parameters[index].ty.clone(),
    };
    for name in names {
        spot = follow(&spot).unwrap_or(spot);
        let fields = fields(&spot.ty, 8);
        let Some((_, offset, ty)) = fields.iter().find(|field| field.0 == name) else {
            return Err(wrong(format!(
                "`{}` has no field `{name}`; it has {}",
                spot.ty.name(),
                list(fields.into_iter().map(|field| field.0))
            )));
        };
        spot = Spot {
            offset: spot.offset.wrapping_add(*offset as i32),
            ty: ty.clone(),
            ..spot
        };
    }
    Ok(spot)
}

/// With those of anonymous members and base classes.
fn fields(ty: &Type, depth: u32) -> Vec<(String, u64, Type)> {
    let Shape::Record { fields: own, .. } = ty.shape() else {
        return Vec::new();
    };
    let flatten = |field: ucsan_model::Field| match depth
        .checked_sub(1)
        .filter(|_| field.base || field.name.is_empty())
    {
        Some(depth) => fields(&field.ty, depth)
            .into_iter()
            .map(|(name, offset, ty)| (name, field.offset + offset, ty))
            .collect(),
        None => vec![(field.name, field.offset, field.ty)],
    };
    own.into_iter().flat_map(flatten).collect()
}

fn list(names: impl Iterator<Item = String>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    if names.is_empty() {
        "none".into()
    } else {
        names.join(", ")
    }
}
