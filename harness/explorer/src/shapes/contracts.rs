//! Finds what the names in a contract refer to.

use ucsan_model::{Parameter, Shape, Type};

use super::rule::{Rule, Spot, parameter};
use crate::error::{ContractError, PathError};
use crate::task::Contract;
use crate::types::target;

/// The pointer that a contract is about, and what it promises.
pub(super) fn resolve(
    contract: &Contract,
    parameters: &[Parameter],
) -> Result<(Spot, Rule), ContractError> {
    let (Contract::Buffer { pointer: name, .. } | Contract::String { pointer: name }) = contract;
    let pointer = find(name, parameters)?;
    if target(&pointer.ty).is_none() {
        return Err(ContractError::NotPointer {
            name: name.clone(),
            ty: pointer.ty.name(),
        });
    }
    let Contract::Buffer { length: name, .. } = contract else {
        return Ok((pointer, Rule::String { guessed: false }));
    };
    if let Ok(count) = name.trim().parse() {
        return Ok((pointer, Rule::Fixed(count)));
    }
    let length = find(name, parameters)?;
    if !matches!(length.ty.shape(), Shape::Integer { .. }) {
        return Err(ContractError::NotInteger {
            name: name.clone(),
            ty: length.ty.name(),
        });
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
fn find(path: &str, parameters: &[Parameter]) -> Result<Spot, ContractError> {
    let wrong = |why| ContractError::Path {
        path: path.into(),
        why,
    };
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
            .ok_or_else(|| wrong(PathError::NotPointer(rest.into())));
    }
    let dotted = path.replace("->", ".");
    let mut names = dotted.split('.').map(str::trim);
    let first = names.next().unwrap_or_default();
    let index = parameters
        .iter()
        .position(|parameter| parameter.name == first)
        .ok_or_else(|| match parameters {
            [] => wrong(PathError::NoParameters),
            _ => wrong(PathError::NoParameter {
                name: first.into(),
                known: parameters.iter().map(|known| known.name.clone()).collect(),
            }),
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
            return Err(wrong(PathError::NoField {
                ty: spot.ty.name(),
                name: name.into(),
                known: fields.into_iter().map(|field| field.0).collect(),
            }));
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
