//! Finds what the names in a contract refer to.

use ucsan_model::{Field, Parameter, Shape, Type, naming};

use super::rule::{Rule, Spot};
use crate::error::{ContractError, PathError};
use crate::task::Contract;
use crate::types::{is_byte, is_integer, target};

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
    let element = |spot: &Spot| target(&spot.ty).map(|to| to.resolved().name());
    if element(&length) == element(&pointer) && naming::measure(name).is_none() {
        return Ok((pointer, Rule::Until(length)));
    }
    // A length that is passed by address may be named without its star.
    let is_count = |behind: &Spot| is_integer(&behind.ty) && !is_byte(&behind.ty);
    let length = length.follow().filter(is_count).unwrap_or(length);
    if !is_integer(&length.ty) {
        return Err(ContractError::NotInteger {
            name: name.clone(),
            ty: length.ty.name(),
        });
    }
    let guessed = false;
    Ok((pointer, Rule::Counted { length, guessed }))
}

/// A parameter, or a path such as `s->stream.next_in` or `*length`.
fn find(path: &str, parameters: &[Parameter]) -> Result<Spot, ContractError> {
    let wrong = |why| ContractError::Path {
        path: path.into(),
        why,
    };
    if let Some(rest) = path.trim().strip_prefix('*')
        && rest.len() < 1024
    {
        let behind = find(rest, parameters)?.follow();
        return behind.ok_or_else(|| wrong(PathError::NotPointer(rest.into())));
    }
    let dotted = path.replace("->", ".");
    let mut names = dotted.split('.').map(str::trim);
    let first = names.next().unwrap_or_default();
    if parameters.is_empty() {
        return Err(wrong(PathError::NoParameters));
    }
    let Some(index) = parameters.iter().position(|known| known.name == first) else {
        return Err(wrong(PathError::NoParameter {
            name: first.into(),
            known: parameters.iter().map(|known| known.name.clone()).collect(),
        }));
    };
    let mut spot = Spot::parameter(index, &parameters[index].ty);
    for name in names {
        spot = spot.follow().unwrap_or(spot);
        let fields = fields(&spot.ty, 8);
        let Some(field) = fields.iter().find(|field| field.name == name) else {
            return Err(wrong(PathError::NoField {
                ty: spot.ty.name(),
                name: name.into(),
                known: fields.into_iter().map(|field| field.name).collect(),
            }));
        };
        spot.offset = spot.offset.wrapping_add(field.offset as i32);
        spot.ty = field.ty.clone();
    }
    Ok(spot)
}

/// The fields of a record include those of its anonymous members and base classes.
fn fields(ty: &Type, depth: u32) -> Vec<Field> {
    let Shape::Record { fields: own, .. } = ty.shape() else {
        return Vec::new();
    };
    let flatten = |field: Field| {
        if depth == 0 || !(field.base || field.name.is_empty()) {
            return vec![field];
        }
        let mut inner = fields(&field.ty, depth - 1);
        inner.iter_mut().for_each(|one| one.offset += field.offset);
        inner
    };
    own.into_iter().flat_map(flatten).collect()
}
