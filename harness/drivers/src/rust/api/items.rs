//! The functions, types and impls of a crate.

use std::collections::HashMap;
use std::path::PathBuf;

use indexmap::IndexMap;

use super::ty::{Bindings, Bound, Id, Kind, Ty};

/// Types and parameters may refer to each other in a circle.
pub const DEPTH_LIMIT: usize = 16;

/// The items of one crate, private ones included, and those of the dependencies that it names.
#[derive(Default)]
pub struct Api {
    /// These are in the order of the source.
    pub functions: Vec<Function>,
    /// The public functions of dependencies, which only serve to build values.
    pub imported: Vec<Function>,
    /// The dependencies that have been read, by name.
    pub dependencies: Vec<String>,
    /// The traits that another crate may implement in safe code.
    pub traits: HashMap<Id, Trait>,
    pub types: HashMap<Id, Definition>,
    /// The impls of each trait, in the order of the source.
    pub impls: IndexMap<Id, Vec<Impl>>,
    /// Constants and statics, by path.
    pub constants: Vec<(Path, Ty)>,
    /// The numbers that are types, by the value in the name of their alias, such as `U2`.
    pub numerals: Vec<(usize, Ty)>,
    /// The instances of its generic types that it has an alias for.
    pub aliases: Vec<Ty>,
    /// The macros that it exports from its root.
    pub macros: Vec<String>,
    /// How each type and trait can be named.
    pub paths: HashMap<Id, Path>,
    /// Where the items and fields start that are not `pub`.
    pub private: Vec<Span>,
}

#[derive(Clone, Debug, Default)]
pub struct Path {
    /// The path through the module that defines the item.
    pub defined: String,
    /// The shortest path that other crates can use, if there is one.
    pub public: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub file: PathBuf,
    /// Lines count from 1.
    pub line: u32,
    /// Columns count characters, from 1.
    pub column: u32,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub owner: Owner,
    pub span: Span,
    /// Whether it is `pub` itself. [`Api::is_public`] also considers its owner.
    pub public: bool,
    pub is_unsafe: bool,
    pub is_async: bool,
    pub is_derived: bool,
    /// The owner's generic parameters come first, then the function's.
    pub generics: Vec<Generic>,
    /// How many of those are the owner's.
    pub inherited: usize,
    /// The generic parameters that a call may spell out.
    pub explicit: Vec<String>,
    pub parameters: Vec<(String, Ty)>,
    pub result: Ty,
}

#[derive(Clone)]
pub enum Owner {
    Module(Path),
    /// A trait's own method belongs to the parameter `Self`.
    Type {
        ty: Ty,
        of_trait: Option<Bound>,
    },
}

#[derive(Clone)]
pub struct Generic {
    pub name: String,
    pub bounds: Vec<Bound>,
    /// For a const parameter, its type.
    pub constant: Option<Ty>,
}

pub struct Impl {
    /// Whether a dependency has it.
    pub is_imported: bool,
    pub of_trait: Bound,
    pub ty: Ty,
    pub generics: Vec<Generic>,
    pub associated: Vec<(String, Ty)>,
}

/// What an impl of a trait has to have.
#[derive(Clone, Default)]
pub struct Trait {
    pub lifetimes: Vec<String>,
    pub parameters: Vec<String>,
    pub supertraits: Vec<Bound>,
    pub types: Vec<Generic>,
    pub constants: Vec<(String, Ty)>,
    pub methods: Vec<Method>,
}

#[derive(Clone)]
pub struct Method {
    /// Its source, up to a point between two statements of its body.
    pub head: String,
    pub result: Ty,
}

pub struct Definition {
    pub span: Span,
    /// Whether a dependency defines it.
    pub is_imported: bool,
    pub lifetimes: usize,
    pub parameters: Vec<String>,
    /// A struct has one variant, with no name; a union has none.
    pub variants: Vec<Variant>,
}

impl Definition {
    /// What its parameters stand for in `ty`, an instance of it.
    pub fn bindings_in(&self, ty: &Ty) -> Bindings {
        let names = self.parameters.iter().cloned();
        names.zip(ty.args.iter().cloned()).collect()
    }
}

pub struct Variant {
    pub name: Option<String>,
    /// The fields of a tuple are named by their numbers.
    pub fields: Vec<(String, Ty)>,
    /// Those that another crate can assign to.
    pub open_fields: Vec<(String, Ty)>,
    /// Whether another crate can write it as a literal.
    pub public: bool,
}

impl Function {
    /// Whether it has a const parameter beside those of its owner.
    pub fn takes_constant(&self) -> bool {
        (self.generics.iter().skip(self.inherited)).any(|own| own.constant.is_some())
    }

    pub fn is_of_library_trait(&self) -> bool {
        matches!(&self.owner, Owner::Type { of_trait: Some(bound), .. } if bound.library.is_some())
    }

    /// Whether it is a method of this trait of the standard library.
    pub fn implements(&self, path: &str) -> bool {
        matches!(&self.owner, Owner::Type { of_trait: Some(bound), .. } if bound.library.as_deref() == Some(path))
    }
}

impl Generic {
    pub fn new(name: &str, bounds: Vec<Bound>) -> Self {
        Self {
            name: name.into(),
            bounds,
            constant: None,
        }
    }
}

impl Path {
    /// A private path works once the crate is opened.
    pub fn usable(&self) -> &str {
        self.public.as_deref().unwrap_or(&self.defined)
    }
}

impl Api {
    pub fn has_generic_functions(&self) -> bool {
        (self.functions.iter()).any(|function| !function.generics.is_empty())
    }

    pub fn impls_of(&self, bound: &Bound) -> &[Impl] {
        self.impls.get(&bound.id).map_or(&[], Vec::as_slice)
    }

    /// The type with its parameters replaced, and its associated types looked up.
    pub fn substitute(&self, ty: &Ty, bindings: &Bindings) -> Ty {
        self.substitute_within(ty, bindings, DEPTH_LIMIT)
    }

    fn substitute_within(&self, ty: &Ty, bindings: &Bindings, depth: usize) -> Ty {
        let Some(depth) = depth.checked_sub(1) else {
            return Ty::foreign("a type that contains itself");
        };
        let inner = |ty: &Ty| self.substitute_within(ty, bindings, depth);
        match &ty.kind {
            Kind::Parameter(name) => bindings.get(name).map_or_else(|| ty.clone(), inner),
            Kind::Associated(name) => {
                let ty = ty.map(&inner);
                let found = ty
                    .args
                    .first()
                    .and_then(|of| self.associated(of, name, depth));
                found.unwrap_or(ty)
            }
            _ => ty.map(&inner),
        }
    }

    fn associated(&self, of: &Ty, name: &str, depth: usize) -> Option<Ty> {
        if let (Some("Items"), "Item") = (of.library_path(), name) {
            return of.args.first().cloned();
        } else if let Kind::StandIn(bounds) = &of.kind {
            let found = bounds.iter().find_map(|bound| bound.binding(name))?;
            return Some(if found.is_plain("Self") { of } else { found }.clone());
        } else if of.has(&|part| matches!(part.kind, Kind::Parameter(_))) {
            return None;
        }
        let has_it = |all: &&Vec<Impl>| all[0].associated.iter().any(|(own, _)| own == name);
        self.impls
            .values()
            .filter(has_it)
            .flatten()
            .find_map(|candidate| {
                let (_, value) = candidate.associated.iter().find(|(own, _)| own == name)?;
                let mut bindings = Bindings::from([("Self".to_owned(), of.clone())]);
                (candidate.ty.unify(of, &mut bindings))
                    .then(|| self.substitute_within(value, &bindings, depth))
            })
    }

    /// Whether the type, or a field of it up to four types deep, passes a test.
    pub fn holds(&self, ty: &Ty, test: &impl Fn(&Ty) -> bool) -> bool {
        self.holds_within(ty, test, 4)
    }

    fn holds_within(&self, ty: &Ty, test: &impl Fn(&Ty) -> bool, depth: usize) -> bool {
        ty.has(&|part| match &part.kind {
            _ if test(part) => true,
            Kind::Own(id) if depth > 0 => {
                let variants = self.types.get(id).into_iter().flat_map(|own| &own.variants);
                let mut fields = variants.flat_map(|own| &own.fields);
                fields.any(|(_, ty)| self.holds_within(ty, test, depth - 1))
            }
            _ => false,
        })
    }

    /// Whether it is a struct that ends in a slice or a `str`, and so exists only behind a pointer.
    pub fn is_unsized(&self, id: Id) -> bool {
        let variant = self.types.get(&id).and_then(|own| own.variants.first());
        let last = variant.and_then(|own| own.fields.last());
        last.is_some_and(|(_, ty)| ty.kind == Kind::Slice || ty.is_plain("str"))
    }

    /// Whether other crates can name all of it.
    pub fn is_nameable(&self, ty: &Ty) -> bool {
        !ty.has(&|part| matches!(part.kind, Kind::Own(id) if !self.is_exported(id)))
    }

    pub fn is_exported(&self, id: Id) -> bool {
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
