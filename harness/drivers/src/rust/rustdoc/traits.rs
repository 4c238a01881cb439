//! Reads what an impl of a trait has to have.

use rustdoc_types::{ItemEnum, Type, WherePredicate};

use super::document::Scope;
use super::signature::Printer;
use super::types::{TypeReader, is_lifetime};
use crate::rust::api::{Api, Generic, Method, Trait};

/// None unless safe code in another crate may implement the trait, and we can write that impl.
pub(super) fn implementable(
    api: &Api,
    scope: Scope<'_>,
    body: &rustdoc_types::Trait,
) -> Option<Trait> {
    if body.is_unsafe || body.is_auto {
        return None;
    }
    let mut reader = TypeReader::new(scope);
    let mut found = Trait {
        supertraits: reader.bounds(&body.bounds),
        ..Trait::default()
    };
    for parameter in &body.generics.params {
        if is_lifetime(parameter) {
            found.lifetimes.push(parameter.name.clone());
        } else {
            found.parameters.push(parameter.name.clone());
        }
    }
    for predicate in &body.generics.where_predicates {
        if let WherePredicate::BoundPredicate { type_, bounds, .. } = predicate
            && matches!(type_, Type::Generic(name) if name == "Self")
        {
            found.supertraits.extend(reader.bounds(bounds));
        }
    }
    let document = scope.document;
    for member in document.items(&body.items) {
        let name = member.name();
        match &member.inner {
            ItemEnum::Function(function) if !function.has_body => found.methods.push(Method {
                head: Printer { api, document }.head(name, function)?,
                result: reader.or_unit(&function.sig.output),
            }),
            ItemEnum::AssocConst {
                type_, value: None, ..
            } => found.constants.push((name.into(), reader.ty(type_))),
            ItemEnum::AssocType { generics, .. } if !generics.params.is_empty() => return None,
            ItemEnum::AssocType { bounds, .. } => {
                found.types.push(Generic::new(name, reader.bounds(bounds)));
            }
            _ => continue,
        }
        // To hide an item that every impl needs is a way of sealing the trait.
        if member.has_attribute("doc(hidden)") {
            return None;
        }
    }
    Some(found)
}
