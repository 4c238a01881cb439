//! Rust types, as far as calling a function needs them. Lifetimes are left to inference.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// A hash of the path that defines an item, so it is the same in the documents of all crates.
pub type Id = u64;

/// The same in every process.
pub fn digest(value: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// The value of each generic parameter, and of `Self`.
pub type Bindings = HashMap<String, Ty>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub kind: Kind,
    pub args: Vec<Ty>,
}

/// Each variant's comment starts with what the type's `args` hold.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// None. A primitive type, or the value of a const parameter.
    Plain(String),
    /// Generic arguments. A type of the crate, or of a dependency that has been read.
    Own(Id),
    /// Generic arguments. A type of the standard library or a double, by a path that names it.
    Library { path: String, lifetimes: usize },
    /// None.
    Parameter(String),
    /// The target.
    Reference { mutable: bool, is_static: bool },
    /// The target.
    Pointer { mutable: bool },
    /// The element.
    Slice,
    /// The element and the length.
    Array,
    /// The members.
    Tuple,
    /// The type whose associated type it is.
    Associated(String),
    /// The parameters, then the result.
    Closure,
    /// The parameters, then the result. A function pointer.
    Function,
    /// None.
    Dyn(Bound),
    /// None. A generated type with these traits. In them, the plain type `Self` is that type.
    StandIn(Vec<Bound>),
    /// None. Something that the driver cannot name.
    Foreign(String),
}

/// A trait with its arguments. `Fn(A) -> R` has the argument `A` and the binding `Output`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bound {
    pub id: Id,
    /// For a trait of the standard library, a path that names it.
    pub library: Option<String>,
    pub name: String,
    pub args: Vec<Ty>,
    pub bindings: Vec<(String, Ty)>,
}

const NUMBERS: &[&str] = &[
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32",
    "f64", "bool",
];

impl Ty {
    pub fn new(kind: Kind, args: impl Into<Vec<Self>>) -> Self {
        let args = args.into();
        Self { kind, args }
    }

    pub fn plain(name: &str) -> Self {
        Self::new(Kind::Plain(name.into()), [])
    }

    pub fn parameter(name: &str) -> Self {
        Self::new(Kind::Parameter(name.into()), [])
    }

    pub fn library(path: &str, args: impl Into<Vec<Self>>) -> Self {
        let path = path.into();
        Self::new(Kind::Library { path, lifetimes: 0 }, args)
    }

    pub fn foreign(what: &str) -> Self {
        Self::new(Kind::Foreign(what.into()), [])
    }

    pub fn string() -> Self {
        Self::library("String", [])
    }

    pub fn unit() -> Self {
        Self::new(Kind::Tuple, [])
    }

    pub fn vec(element: &Self) -> Self {
        Self::library("Vec", [element.clone()])
    }

    pub fn is_plain(&self, wanted: &str) -> bool {
        matches!(&self.kind, Kind::Plain(name) if name == wanted)
    }

    /// Its name, if the runtime can fill memory with valid values of it.
    pub fn number(&self) -> Option<&str> {
        match &self.kind {
            Kind::Plain(name) if NUMBERS.contains(&name.as_str()) => Some(name),
            _ => None,
        }
    }

    pub fn library_path(&self) -> Option<&str> {
        match &self.kind {
            Kind::Library { path, .. } => Some(path),
            _ => None,
        }
    }

    /// Whether it or any part of it passes a test.
    pub fn has(&self, test: &impl Fn(&Self) -> bool) -> bool {
        let in_bounds = self.bounds().iter().flat_map(Bound::types);
        test(self) || self.args.iter().chain(in_bounds).any(|part| part.has(test))
    }

    fn bounds(&self) -> &[Bound] {
        match &self.kind {
            Kind::Dyn(bound) => std::slice::from_ref(bound),
            Kind::StandIn(bounds) => bounds,
            _ => &[],
        }
    }

    /// The same type with `change` applied to each of the types directly within it.
    pub fn map(&self, change: &impl Fn(&Self) -> Self) -> Self {
        let kind = match &self.kind {
            Kind::Dyn(bound) => Kind::Dyn(bound.map(change)),
            Kind::StandIn(all) => Kind::StandIn(all.iter().map(|own| own.map(change)).collect()),
            kind => kind.clone(),
        };
        Self::new(kind, Vec::from_iter(self.args.iter().map(change)))
    }

    /// Unlike `Api::substitute`, this leaves alone the parameters within what it puts in.
    pub fn replaced(&self, bindings: &Bindings) -> Self {
        match &self.kind {
            Kind::Parameter(name) => bindings.get(name).unwrap_or(self).clone(),
            _ => self.map(&|part| part.replaced(bindings)),
        }
    }

    /// What a reference refers to, or else the type itself.
    pub fn referent(&self) -> &Self {
        match (&self.kind, &self.args[..]) {
            (Kind::Reference { .. }, [target]) => target,
            _ => self,
        }
    }

    pub fn is_surely_send(&self) -> bool {
        !self.has(&|part| match &part.kind {
            Kind::Plain(_) | Kind::Tuple | Kind::Array => false,
            Kind::Library { path, .. } => path.contains("::") || path == "Box",
            _ => true,
        })
    }

    /// Whether it is `Result`, or one of the standard library's aliases for that.
    pub fn is_result(&self) -> bool {
        self.library_path()
            .is_some_and(|path| path.ends_with("::Result"))
    }

    /// Binds the parameters in it so that it becomes `other`, if that can be done.
    pub fn unify(&self, other: &Self, bindings: &mut Bindings) -> bool {
        let same_kind = match (&self.kind, &other.kind) {
            (Kind::Parameter(name), _) => {
                let bound = bindings.entry(name.clone());
                return bound.or_insert_with(|| other.clone()) == other;
            }
            // The compiler refuses the call later if the associated type is another.
            (Kind::Associated(_), _) => return true,
            (Kind::Reference { mutable: a, .. }, Kind::Reference { mutable: b, .. }) => a == b,
            (a, b) => a == b,
        };
        let mut pairs = self.args.iter().zip(&other.args);
        same_kind && self.args.len() == other.args.len() && pairs.all(|(a, b)| a.unify(b, bindings))
    }
}

impl Bound {
    /// Its arguments, and the values of its bindings.
    pub fn types(&self) -> impl Iterator<Item = &Ty> {
        self.args
            .iter()
            .chain(self.bindings.iter().map(|(_, ty)| ty))
    }

    pub fn map(&self, change: &impl Fn(&Ty) -> Ty) -> Self {
        let pair = |(name, ty): &(String, Ty)| (name.clone(), change(ty));
        Self {
            args: self.args.iter().map(change).collect(),
            bindings: self.bindings.iter().map(pair).collect(),
            ..self.clone()
        }
    }

    pub fn binding(&self, name: &str) -> Option<&Ty> {
        let found = self.bindings.iter().find(|(own, _)| own == name);
        found.map(|(_, ty)| ty)
    }
}
