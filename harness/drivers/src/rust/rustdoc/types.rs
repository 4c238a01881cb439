//! Reads the types and bounds of rustdoc's JSON.

use std::collections::BTreeSet;

use rustdoc_types::{
    Abi, AssocItemConstraintKind, GenericArg, GenericArgs, GenericBound, GenericParamDef,
    GenericParamDefKind as ParamKind, Generics, Id, ItemEnum, Path, Term, Type, WherePredicate,
};

use super::document::{Document, Item, Scope};
use crate::rust::api::{Bindings, Bound, DEPTH_LIMIT, Generic, Kind, Ty};

const PRELUDE: &str = "AsMut AsRef Box Clone Default DoubleEndedIterator Drop ExactSizeIterator \
    Extend From Into IntoIterator Iterator Option Ord PartialEq PartialOrd String ToString Vec";

pub(super) struct TypeReader<'a> {
    scope: Scope<'a>,
    /// The crates whose items were named, and have not been read.
    pub unread: BTreeSet<String>,
    /// A parameter for each `impl Trait` that was read.
    pub anonymous: Vec<Generic>,
    depth: usize,
}

impl<'a> TypeReader<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        Self {
            scope,
            unread: BTreeSet::new(),
            anonymous: Vec::new(),
            depth: 0,
        }
    }

    /// The result of a function is `()` where none is written.
    pub fn or_unit(&mut self, ty: &Option<Type>) -> Ty {
        ty.as_ref().map_or_else(Ty::unit, |ty| self.ty(ty))
    }

    pub fn ty(&mut self, ty: &Type) -> Ty {
        match ty {
            Type::Primitive(name) => Ty::plain(name),
            Type::Generic(name) => Ty::parameter(name),
            Type::ResolvedPath(path) => self.named(path),
            Type::Tuple(members) => Ty::new(Kind::Tuple, self.all(members)),
            Type::Slice(element) => Ty::new(Kind::Slice, [self.ty(element)]),
            Type::Array { type_, len } => {
                Ty::new(Kind::Array, [self.ty(type_), self.constant(len)])
            }
            Type::RawPointer { is_mutable, type_ } => {
                let mutable = *is_mutable;
                Ty::new(Kind::Pointer { mutable }, [self.ty(type_)])
            }
            Type::BorrowedRef {
                lifetime,
                is_mutable,
                type_,
            } => {
                let kind = Kind::Reference {
                    mutable: *is_mutable,
                    is_static: lifetime.as_deref() == Some("'static"),
                };
                Ty::new(kind, [self.ty(type_)])
            }
            Type::QualifiedPath {
                name, self_type, ..
            } => Ty::new(Kind::Associated(name.clone()), [self.ty(self_type)]),
            Type::ImplTrait(bounds) => {
                let bounds = self.bounds(bounds);
                let name = format!("impl {}", self.anonymous.len());
                self.anonymous.push(Generic::new(&name, bounds));
                Ty::parameter(&name)
            }
            Type::FunctionPointer(function) if function.header.abi == Abi::Rust => {
                let mut args = self.all(function.sig.inputs.iter().map(|(_, ty)| ty));
                args.push(self.or_unit(&function.sig.output));
                Ty::new(Kind::Function, args)
            }
            Type::FunctionPointer(_) => Ty::foreign("function pointer"),
            Type::DynTrait(object) => match object.traits.first() {
                Some(first) => Ty::new(Kind::Dyn(self.bound(&first.trait_)), []),
                None => Ty::foreign("dyn trait"),
            },
            Type::Pat { .. } => Ty::foreign("pat"),
            Type::Infer => Ty::unit(),
        }
    }

    /// The same as [`constant`], but it looks up the crate's constants.
    fn constant(&self, text: &str) -> Ty {
        let name = text.trim_matches(['{', '}', ' ']).rsplit("::").next();
        let value = name.and_then(|name| self.scope.document.constants.get(name));
        constant(value.map_or(text, String::as_str))
    }

    fn all<'t>(&mut self, types: impl IntoIterator<Item = &'t Type>) -> Vec<Ty> {
        types.into_iter().map(|ty| self.ty(ty)).collect()
    }

    /// The generic arguments of a path, without its lifetimes.
    fn arguments(&mut self, path: &Path) -> Vec<Ty> {
        if let Some(GenericArgs::Parenthesized { inputs, .. }) = path.args.as_deref() {
            return self.all(inputs);
        }
        let read = |arg: &GenericArg| match arg {
            GenericArg::Lifetime(_) => None,
            GenericArg::Type(ty) => Some(self.ty(ty)),
            GenericArg::Const(value) => Some(self.constant(&value.expr)),
            GenericArg::Infer => Some(constant("")),
        };
        angled(path).iter().filter_map(read).collect()
    }

    /// Fills in default arguments, and looks through aliases.
    fn named(&mut self, name: &Path) -> Ty {
        let mut args = self.arguments(name);
        if let Some(path) = library_path(self.scope.document, name.id) {
            let lifetimes = angled(name).len().saturating_sub(args.len());
            return Ty::new(Kind::Library { path, lifetimes }, args);
        }
        let id = self.identify(name.id);
        let (home, item) = match self.scope.definition(name.id) {
            Some(found) if self.depth < DEPTH_LIMIT => found,
            _ => return Ty::foreign(&name.path),
        };
        let outer = std::mem::replace(&mut self.scope, home);
        self.depth += 1;
        let mut bindings = Bindings::new();
        let parameters = parameters(item).iter();
        for (index, own) in parameters.filter(|own| !is_lifetime(own)).enumerate() {
            if index == args.len() {
                args.push(match &own.kind {
                    ParamKind::Type {
                        default: Some(ty), ..
                    } => self.ty(ty).replaced(&bindings),
                    ParamKind::Const {
                        default: Some(value),
                        ..
                    } => self.constant(value),
                    _ => constant(""),
                });
            }
            bindings.insert(own.name.clone(), args[index].clone());
        }
        let ty = match &item.inner {
            ItemEnum::TypeAlias(alias) => self.ty(&alias.type_).replaced(&bindings),
            ItemEnum::ExternType => Ty::foreign(&name.path),
            _ => Ty::new(Kind::Own(id), args),
        };
        self.depth -= 1;
        self.scope = outer;
        ty
    }

    /// Also notes the item's crate, if that is a dependency.
    fn identify(&mut self, id: Id) -> crate::rust::api::Id {
        let document = self.scope.document;
        if self.scope.definition(id).is_none() && library_path(document, id).is_none() {
            let summary = document.paths.get(&id);
            self.unread
                .extend(summary.and_then(|own| own.path.first().cloned()));
        }
        document.id(id)
    }

    pub fn bound(&mut self, path: &Path) -> Bound {
        let args = self.arguments(path);
        let mut bindings = Vec::new();
        match path.args.as_deref() {
            Some(GenericArgs::AngleBracketed { constraints, .. }) => {
                for own in constraints {
                    if let AssocItemConstraintKind::Equality(Term::Type(ty)) = &own.binding {
                        bindings.push((own.name.clone(), self.ty(ty)));
                    }
                }
            }
            Some(GenericArgs::Parenthesized { output, .. }) => {
                bindings.push(("Output".into(), self.or_unit(output)));
            }
            _ => {}
        }
        // The path that is written may be a renaming import.
        let summary = self.scope.document.paths.get(&path.id);
        let name = summary
            .and_then(|own| own.path.last())
            .unwrap_or(&path.path);
        Bound {
            id: self.identify(path.id),
            library: library_path(self.scope.document, path.id),
            name: name.rsplit("::").next().unwrap_or_default().to_owned(),
            args,
            bindings,
        }
    }

    pub fn bounds(&mut self, bounds: &[GenericBound]) -> Vec<Bound> {
        let read = |bound: &GenericBound| match bound {
            GenericBound::TraitBound { trait_, .. } => Some(self.bound(trait_)),
            _ => None,
        };
        bounds.iter().filter_map(read).collect()
    }

    /// Adds a list of parameters, and its `where` clause, to those of the enclosing item.
    pub fn generics(&mut self, written: &Generics, mut generics: Vec<Generic>) -> Vec<Generic> {
        for own in &written.params {
            generics.push(match &own.kind {
                ParamKind::Type {
                    bounds,
                    is_synthetic: false,
                    ..
                } => Generic::new(&own.name, self.bounds(bounds)),
                ParamKind::Const { type_, .. } => Generic {
                    constant: Some(self.ty(type_)),
                    ..Generic::new(&own.name, Vec::new())
                },
                _ => continue,
            });
        }
        for predicate in &written.where_predicates {
            if let WherePredicate::BoundPredicate { type_, bounds, .. } = predicate
                && let Type::Generic(name) = type_
                && let Some(own) = generics.iter_mut().find(|own| own.name == *name)
            {
                own.bounds.extend(self.bounds(bounds));
            }
        }
        generics
    }
}

/// The generic parameters of an item that defines a type.
pub(super) fn parameters(item: &Item) -> &[GenericParamDef] {
    match &item.inner {
        ItemEnum::Struct(own) => &own.generics.params,
        ItemEnum::Enum(own) => &own.generics.params,
        ItemEnum::Union(own) => &own.generics.params,
        ItemEnum::TypeAlias(own) => &own.generics.params,
        _ => &[],
    }
}

pub(super) fn is_lifetime(parameter: &GenericParamDef) -> bool {
    matches!(parameter.kind, ParamKind::Lifetime { .. })
}

fn angled(path: &Path) -> &[GenericArg] {
    match path.args.as_deref() {
        Some(GenericArgs::AngleBracketed { args, .. }) => args,
        _ => &[],
    }
}

/// A literal, or else the name of a const parameter.
fn constant(text: &str) -> Ty {
    let digits = text
        .split(['u', 'i'])
        .next()
        .unwrap_or(text)
        .replace('_', "");
    if digits.parse::<i128>().is_ok() {
        Ty::plain(&digits)
    } else if text == "true" || text == "false" || text.starts_with('\'') {
        Ty::plain(text)
    } else {
        Ty::parameter(text)
    }
}

/// The standard library exports an item from the first module of the path that defines it.
pub(super) fn library_path(document: &Document, id: Id) -> Option<String> {
    let path = &document.paths.get(&id)?.path;
    Some(match Vec::from_iter(path.iter().map(String::as_str))[..] {
        ["core" | "alloc" | "std", .., name] if PRELUDE.split(' ').any(|own| own == name) => {
            name.to_owned()
        }
        ["core", "sync", "atomic", name] => format!("std::sync::atomic::{name}"),
        ["core" | "alloc" | "std", module, .., name] => format!("std::{module}::{name}"),
        _ => return None,
    })
}
