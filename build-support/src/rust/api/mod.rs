//! What a crate defines, with macros expanded and names resolved.

mod paths;
mod read;
mod spelling;
mod types;

use std::collections::HashMap;
use std::path::PathBuf;

pub(super) use self::paths::identifier;
use super::ty::{Bindings, Bound, Id, Kind, Ty};

/// Types and parameters may refer to each other in a circle.
const DEPTH_LIMIT: usize = 16;

#[derive(Default)]
pub(super) struct Api {
    /// In the order of the source.
    pub functions: Vec<Function>,
    pub types: HashMap<Id, Definition>,
    pub impls: Vec<Impl>,
    /// Constants and statics, by path.
    pub constants: Vec<(Path, Ty)>,
    /// Of the types and traits.
    pub paths: HashMap<Id, Path>,
    /// Where the items and fields start that are not `pub`.
    pub private: Vec<Span>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Path {
    /// Through the module that defines it.
    pub defined: String,
    /// The shortest that other crates can use, if there is one.
    pub public: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    pub file: PathBuf,
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
}

#[derive(Clone)]
pub(super) struct Function {
    pub name: String,
    pub owner: Owner,
    pub span: Span,
    /// Its own visibility; that of its owner is another matter.
    pub public: bool,
    pub is_unsafe: bool,
    pub is_async: bool,
    /// Its owner's, then its own.
    pub generics: Vec<Generic>,
    /// The names of those that a call may spell out.
    pub explicit: Vec<String>,
    pub parameters: Vec<(String, Ty)>,
    pub result: Ty,
}

#[derive(Clone)]
pub(super) enum Owner {
    Module(Path),
    /// A trait's own method belongs to the parameter `Self`.
    Type {
        ty: Ty,
        of_trait: Option<Bound>,
    },
}

#[derive(Clone)]
pub(super) struct Generic {
    pub name: String,
    pub bounds: Vec<Bound>,
    /// For a const parameter, its type.
    pub constant: Option<Ty>,
}

pub(super) struct Impl {
    pub of_trait: Bound,
    pub ty: Ty,
    pub generics: Vec<Generic>,
    pub associated: Vec<(String, Ty)>,
}

pub(super) struct Definition {
    pub lifetimes: usize,
    pub parameters: Vec<String>,
    /// A struct has one, with no name; a union has none.
    pub variants: Vec<Variant>,
}

pub(super) struct Variant {
    pub name: Option<String>,
    /// Those of a tuple are named by their numbers.
    pub fields: Vec<(String, Ty)>,
    /// Whether another crate can write it as a literal.
    pub public: bool,
}

impl Path {
    /// A private path works once the crate is opened.
    pub fn usable(&self) -> &str {
        self.public.as_deref().unwrap_or(&self.defined)
    }
}

impl Api {
    /// The type with its parameters replaced, and its associated types looked up.
    pub fn substitute(&self, ty: &Ty, bindings: &Bindings) -> Ty {
        self.substitute_within(ty, bindings, DEPTH_LIMIT)
    }

    fn substitute_within(&self, ty: &Ty, bindings: &Bindings, depth: usize) -> Ty {
        let Some(depth) = depth.checked_sub(1) else {
            return Ty::new(Kind::Foreign("a type that contains itself".into()), []);
        };
        let inner = |ty: &Ty| self.substitute_within(ty, bindings, depth);
        let args: Vec<_> = ty.args.iter().map(inner).collect();
        match &ty.kind {
            Kind::Parameter(name) => bindings.get(name).map_or_else(|| ty.clone(), inner),
            Kind::Associated(name) => (args.first())
                .and_then(|of| self.associated(of, name, depth))
                .unwrap_or_else(|| Ty::new(ty.kind.clone(), args)),
            Kind::Dyn(bound) => {
                let pair = |(name, ty): &(String, Ty)| (name.clone(), inner(ty));
                let bound = Bound {
                    args: bound.args.iter().map(inner).collect(),
                    bindings: bound.bindings.iter().map(pair).collect(),
                    ..bound.clone()
                };
                Ty::new(Kind::Dyn(bound), [])
            }
            kind => Ty::new(kind.clone(), args),
        }
    }

    fn associated(&self, of: &Ty, name: &str, depth: usize) -> Option<Ty> {
        if let (Some("Items"), "Item") = (of.library_path(), name) {
            return of.args.first().cloned();
        } else if of.has(&|part| matches!(part.kind, Kind::Parameter(_))) {
            return None;
        }
        self.impls.iter().find_map(|candidate| {
            let (_, value) = candidate.associated.iter().find(|(own, _)| own == name)?;
            let mut bindings = Bindings::from([("Self".to_owned(), of.clone())]);
            (candidate.ty.unify(of, &mut bindings))
                .then(|| self.substitute_within(value, &bindings, depth))
        })
    }

    /// Whether other crates can name all of it.
    pub fn is_nameable(&self, ty: &Ty) -> bool {
        !ty.has(&|part| matches!(part.kind, Kind::Own(id) if !self.is_exported(id)))
    }

    fn is_exported(&self, id: Id) -> bool {
        self.paths.get(&id).is_none_or(|path| path.public.is_some())
    }

    /// Whether other crates can call it.
    pub fn is_public(&self, function: &Function) -> bool {
        function.public
            && match &function.owner {
                Owner::Module(path) => path.public.is_some(),
                Owner::Type { ty, of_trait } => {
                    self.is_nameable(ty) && of_trait.iter().all(|bound| self.is_exported(bound.id))
                }
            }
    }
}
