//! Writes types and calls as the driver's source has them.

use super::items::{Api, Function, Owner};
use super::ty::{Bindings, Bound, Kind, Ty, digest};

/// The keywords that some edition allows as names.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return static struct trait true try type typeof unsafe unsized use virtual where while yield";

/// A name as source code must write it.
pub fn identifier(name: &str) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) {
        format!("r#{name}")
    } else {
        name.to_owned()
    }
}

/// The names in some source text, but for those of fields and methods and the later parts of paths.
pub fn names_in(source: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    let mut follows_owner = false;
    let mut at = 0;
    source
        .split_inclusive(is_separator)
        .filter_map(move |piece| {
            let name = piece.trim_end_matches(is_separator);
            let is_first = !name.is_empty() && !follows_owner;
            at += piece.len();
            let before = &source[..at];
            follows_owner =
                before.ends_with("::") || before.ends_with('.') && !before.ends_with("..");
            is_first.then_some(name)
        })
}

impl Api {
    /// Writes a type for use in an expression. That does not compile if some part has no name.
    pub fn spell(&self, ty: &Ty) -> String {
        self.spell_with(ty, false)
    }

    /// Writes a type as the result of a function, with every lifetime `'static`.
    pub fn spell_static(&self, ty: &Ty) -> String {
        self.spell_with(ty, true)
    }

    fn spell_with(&self, ty: &Ty, is_static: bool) -> String {
        let inner = |arg| self.spell_with(arg, is_static);
        let args: Vec<_> = ty.args.iter().map(inner).collect();
        let first = args.first().map_or("", String::as_str);
        let named = |path: &str, lifetimes: usize| {
            let lifetimes = vec!["'static".to_owned(); if is_static { lifetimes } else { 0 }];
            path.to_owned() + &angled("", &[&lifetimes[..], &args].concat())
        };
        let signature = || {
            let mut parts: Vec<_> = ty.args.iter().map(|arg| self.spell(arg)).collect();
            let result = parts.pop().unwrap_or_default();
            format!("({}) -> {result}", parts.join(", "))
        };
        match &ty.kind {
            Kind::Plain(name) | Kind::Parameter(name) | Kind::Foreign(name) => name.clone(),
            Kind::Own(id) => named(
                self.paths.get(id).map_or("_", |path| path.usable()),
                self.types.get(id).map_or(0, |own| own.lifetimes),
            ),
            Kind::Library { path, lifetimes } => named(path, *lifetimes),
            Kind::Reference { mutable, .. } => {
                let lifetime = if is_static { "'static " } else { "" };
                format!("&{lifetime}{}{first}", if *mutable { "mut " } else { "" })
            }
            Kind::Pointer { mutable: true } => format!("*mut {first}"),
            Kind::Pointer { mutable: false } => format!("*const {first}"),
            Kind::Slice | Kind::Array => format!("[{}]", args.join("; ")),
            Kind::Tuple if args.len() == 1 => format!("({first},)"),
            Kind::Tuple => format!("({})", args.join(", ")),
            Kind::Associated(name) => format!("{first}::{name}"),
            Kind::Closure if ty.args.last().is_some_and(Ty::is_surely_send) => {
                format!("Box<dyn Fn{} + Send + Sync>", signature())
            }
            Kind::Closure => format!("Box<dyn Fn{}>", signature()),
            Kind::Function => format!("fn{}", signature()),
            Kind::StandIn(bounds) => {
                let first = bounds.first().map_or("", |bound| &bound.name);
                format!("Any{first}{:06X}", digest(bounds) >> 40)
            }
            Kind::Dyn(bound) => format!("dyn {}", self.spell_trait(bound, &Bindings::new())),
        }
    }

    pub fn spell_trait(&self, bound: &Bound, bindings: &Bindings) -> String {
        let own = self.paths.get(&bound.id).map(|path| path.usable());
        let path = own.or(bound.library.as_deref()).unwrap_or(&bound.name);
        let spell = |ty| self.spell(&self.substitute(ty, bindings));
        let mut args: Vec<_> = bound.args.iter().map(spell).collect();
        if bound.name.starts_with("Fn")
            && let Some(result) = bound.binding("Output")
        {
            return format!("{path}({}) -> {}", args.join(", "), spell(result));
        }
        args.extend((bound.bindings.iter()).map(|(name, ty)| format!("{name} = {}", spell(ty))));
        path.to_owned() + &angled("", &args)
    }

    /// The path by which to call a function.
    pub fn spell_callee(&self, function: &Function, bindings: &Bindings) -> String {
        let spell = |ty: &Ty| self.spell(&self.substitute(ty, bindings));
        let parameter = |name: &String| spell(&Ty::parameter(name));
        let explicit: Vec<_> = function.explicit.iter().map(parameter).collect();
        let (name, explicit) = (&function.name, angled("::", &explicit));
        match &function.owner {
            Owner::Module(path) => format!("{}{explicit}", path.usable()),
            Owner::Type { ty, of_trait: None } if matches!(ty.kind, Kind::Own(_)) => {
                format!("{}::{name}{explicit}", spell(ty).replacen('<', "::<", 1))
            }
            Owner::Type { ty, of_trait } => {
                let as_trait = match of_trait {
                    Some(bound) => format!(" as {}", self.spell_trait(bound, bindings)),
                    None => String::new(),
                };
                format!("<{}{as_trait}>::{name}{explicit}", spell(ty))
            }
        }
    }

    /// The name of a function in reports: its short form, and one that tells it from its namesakes.
    pub fn names(&self, function: &Function) -> [String; 2] {
        let (ty, of_trait) = match &function.owner {
            Owner::Module(path) => return [path.defined.clone(), path.defined.clone()],
            Owner::Type { ty, of_trait } => (ty, of_trait.as_ref()),
        };
        let (name, spelt) = (&function.name, self.spell(ty));
        let long = match of_trait.map(|bound| self.spell_trait(bound, &Bindings::new())) {
            Some(of_trait) => format!("<{spelt} as {of_trait}>::{name}"),
            None => format!("{spelt}::{name}"),
        };
        let owner = match &ty.kind {
            Kind::Own(id) => Some(*id),
            Kind::Parameter(name) if name == "Self" => of_trait.map(|bound| bound.id),
            _ => None,
        };
        let short = owner.and_then(|id| Some(format!("{}::{name}", self.paths.get(&id)?.defined)));
        [short.unwrap_or_else(|| long.clone()), long]
    }
}

fn angled(prefix: &str, args: &[String]) -> String {
    match args {
        [] => String::new(),
        _ => format!("{prefix}<{}>", args.join(", ")),
    }
}
