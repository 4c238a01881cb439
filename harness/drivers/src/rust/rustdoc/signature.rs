//! Writes the signature of a trait's method as an impl in another crate must repeat it.
//!
//! A `Ty` will not do for that, since it has no lifetimes. Each function here gives none for
//! something that another crate cannot name.

use itertools::Itertools;
use rustdoc_types::{
    Abi, AssocItemConstraintKind, Function, GenericArg, GenericArgs, GenericBound, GenericParamDef,
    GenericParamDefKind, Path, Term, TraitBoundModifier, Type, WherePredicate,
};

use super::document::Document;
use super::types::library_path;
use crate::rust::api::{Api, identifier};
use crate::rust::source::read;

pub(super) struct Printer<'a> {
    pub api: &'a Api,
    pub document: &'a Document,
}

fn joined<T>(
    parts: impl IntoIterator<Item = T>,
    separator: &str,
    print: impl Fn(T) -> Option<String>,
) -> Option<String> {
    let parts: Option<Vec<_>> = parts.into_iter().map(print).collect();
    Some(parts?.join(separator))
}

/// The text between two others, or nothing if it is empty.
fn within(before: &str, text: &str, after: &str) -> String {
    match text {
        "" => String::new(),
        _ => format!("{before}{text}{after}"),
    }
}

/// Whether it is a reference to a `str`, or to a slice of a primitive type.
fn is_buffer(ty: &Type) -> bool {
    let Type::BorrowedRef { type_: target, .. } = ty else {
        return false;
    };
    match &**target {
        Type::Primitive(name) => name == "str",
        Type::Slice(element) => matches!(**element, Type::Primitive(_)),
        _ => false,
    }
}

impl Printer<'_> {
    /// It ends with the start of the body, which reads the text and the numbers that are passed.
    pub fn head(&self, name: &str, function: &Function) -> Option<String> {
        let Function {
            sig,
            generics,
            header,
            ..
        } = function;
        let inputs = joined(
            sig.inputs.iter().enumerate(),
            ", ",
            |(index, (name, ty))| {
                let is_read = is_buffer(ty);
                Some(match (name.as_str(), self.ty(ty)?) {
                    ("self", ty) if matches!(&*ty, "Self" | "&Self" | "&mut Self") => {
                        ty.to_lowercase()
                    }
                    ("self", ty) => format!("self: {ty}"),
                    (_, ty) if is_read => format!("lent{index}: {ty}"),
                    (_, ty) => format!("_: {ty}"),
                })
            },
        )?;
        let buffers = sig.inputs.iter().positions(|(_, ty)| is_buffer(ty));
        let reads = buffers.map(|index| read(&format!("lent{index}"))).join(" ");
        let predicates = joined(&generics.where_predicates, ", ", |own| self.predicate(own))?;
        Some(format!(
            "{}{}fn {}{}({inputs}){}{} {{ {reads}",
            if header.is_async { "async " } else { "" },
            if header.is_unsafe { "unsafe " } else { "" },
            identifier(name),
            within("<", &self.parameters(&generics.params)?, ">"),
            self.result(&sig.output)?,
            within(" where ", &predicates, ""),
        ))
    }

    fn result(&self, ty: &Option<Type>) -> Option<String> {
        joined(ty, "", |ty| Some(format!(" -> {}", self.ty(ty)?)))
    }

    fn parameters(&self, all: &[GenericParamDef]) -> Option<String> {
        use GenericParamDefKind as Kind;
        let is_written = |own: &&GenericParamDef| !matches!(own.kind, Kind::Type { is_synthetic, .. } if is_synthetic);
        joined(all.iter().filter(is_written), ", ", |own| {
            let name = &own.name;
            Some(match &own.kind {
                Kind::Lifetime { outlives } => {
                    name.clone() + &within(": ", &outlives.join(" + "), "")
                }
                Kind::Type { bounds, .. } => {
                    name.clone() + &within(": ", &self.bounds(bounds)?, "")
                }
                Kind::Const { type_, .. } => format!("const {name}: {}", self.ty(type_)?),
            })
        })
    }

    fn binder(&self, parameters: &[GenericParamDef]) -> Option<String> {
        Some(within("for<", &self.parameters(parameters)?, "> "))
    }

    fn predicate(&self, predicate: &WherePredicate) -> Option<String> {
        match predicate {
            WherePredicate::BoundPredicate {
                type_,
                bounds,
                generic_params,
            } => {
                let binder = self.binder(generic_params)?;
                Some(format!(
                    "{binder}{}: {}",
                    self.ty(type_)?,
                    self.bounds(bounds)?
                ))
            }
            WherePredicate::LifetimePredicate { lifetime, outlives } => {
                Some(format!("{lifetime}: {}", outlives.join(" + ")))
            }
            WherePredicate::EqPredicate { .. } => None,
        }
    }

    fn bounds(&self, bounds: &[GenericBound]) -> Option<String> {
        joined(bounds, " + ", |bound| match bound {
            GenericBound::TraitBound {
                trait_,
                generic_params,
                modifier,
            } => {
                let maybe = if *modifier == TraitBoundModifier::Maybe {
                    "?"
                } else {
                    ""
                };
                Some(self.binder(generic_params)? + maybe + &self.path(trait_)?)
            }
            GenericBound::Outlives(lifetime) => Some(lifetime.clone()),
            GenericBound::Use(_) => None,
        })
    }

    fn path(&self, path: &Path) -> Option<String> {
        let own = || {
            self.api
                .paths
                .get(&self.document.id(path.id))?
                .public
                .clone()
        };
        let name = library_path(self.document, path.id).or_else(own)?;
        let arguments = match path.args.as_deref() {
            None => String::new(),
            Some(GenericArgs::Parenthesized { inputs, output }) => {
                let inputs = joined(inputs, ", ", |ty| self.ty(ty))?;
                format!("({inputs}){}", self.result(output)?)
            }
            Some(GenericArgs::AngleBracketed { args, constraints }) => {
                let args = args.iter().map(|arg| match arg {
                    GenericArg::Lifetime(lifetime) => Some(lifetime.clone()),
                    GenericArg::Type(ty) => self.ty(ty),
                    GenericArg::Const(value) => Some(value.expr.clone()),
                    GenericArg::Infer => None,
                });
                let constraints = constraints.iter().map(|own| match &own.binding {
                    AssocItemConstraintKind::Equality(Term::Type(ty)) => {
                        Some(format!("{} = {}", own.name, self.ty(ty)?))
                    }
                    _ => None,
                });
                within("<", &joined(args.chain(constraints), ", ", |own| own)?, ">")
            }
            Some(GenericArgs::ReturnTypeNotation) => return None,
        };
        Some(name + &arguments)
    }

    fn ty(&self, ty: &Type) -> Option<String> {
        Some(match ty {
            Type::Primitive(name) if name == "never" => "!".into(),
            Type::Primitive(name) | Type::Generic(name) => name.clone(),
            Type::ResolvedPath(path) => self.path(path)?,
            Type::Tuple(members) => {
                format!("({})", joined(members, " ", |ty| Some(self.ty(ty)? + ","))?)
            }
            Type::Slice(element) => format!("[{}]", self.ty(element)?),
            Type::Array { type_, len } => format!("[{}; {len}]", self.ty(type_)?),
            Type::RawPointer { is_mutable, type_ } => {
                let access = if *is_mutable { "mut" } else { "const" };
                format!("*{access} {}", self.ty(type_)?)
            }
            Type::BorrowedRef {
                lifetime,
                is_mutable,
                type_,
            } => {
                let lifetime = within("", lifetime.as_deref().unwrap_or_default(), " ");
                let access = if *is_mutable { "mut " } else { "" };
                format!("&{lifetime}{access}{}", self.ty(type_)?)
            }
            Type::QualifiedPath {
                name,
                self_type,
                trait_,
                ..
            } => match trait_ {
                // rustdoc gives the trait an empty path where the source has none.
                Some(of) if !of.path.is_empty() => {
                    format!("<{} as {}>::{name}", self.ty(self_type)?, self.path(of)?)
                }
                _ => format!("{}::{name}", self.ty(self_type)?),
            },
            Type::ImplTrait(bounds) => format!("(impl {})", self.bounds(bounds)?),
            Type::DynTrait(object) => {
                let traits = joined(&object.traits, " + ", |own| {
                    Some(self.binder(&own.generic_params)? + &self.path(&own.trait_)?)
                })?;
                let lifetime = object.lifetime.as_deref().unwrap_or_default();
                format!("(dyn {traits}{})", within(" + ", lifetime, ""))
            }
            Type::FunctionPointer(function)
                if function.header.abi == Abi::Rust && !function.header.is_unsafe =>
            {
                let inputs = joined(&function.sig.inputs, ", ", |(_, ty)| self.ty(ty))?;
                let binder = self.binder(&function.generic_params)?;
                format!("{binder}fn({inputs}){}", self.result(&function.sig.output)?)
            }
            Type::FunctionPointer(_) | Type::Pat { .. } | Type::Infer => return None,
        })
    }
}
