//! Generates types that implement safe traits as a caller may: each method may panic, and returns
//! any value. An `unsafe trait` and a sealed one are never implemented.

use std::borrow::Cow;

use itertools::Itertools;
use ucsan_model::driver::Make;

use super::answers::any;
use super::graph::Form;
use super::values::Planner;
use super::{generics, standard};
use crate::rust::api::{Api, Bindings, Bound, Generic, Kind, Trait, Ty};

/// The most traits of one stand-in, with their supertraits.
const TRAITS: usize = 24;
/// The values of associated constants: one above the length of the arrays that stand in, and one below.
const CONSTANTS: [&str; 2] = ["3", "1"];

fn definition<'a>(api: &'a Api, bound: &Bound) -> Option<Cow<'a, Trait>> {
    let own = api.traits.get(&bound.id).map(Cow::Borrowed);
    own.or_else(|| standard::definition(bound).map(Cow::Owned))
}

/// What the parameters of a trait, and `Self`, stand for. One that is left out is `Self`.
fn arguments(definition: &Trait, bound: &Bound, this: &Ty) -> Bindings {
    let given = bound.args.iter().chain(std::iter::repeat(this)).cloned();
    let pairs = definition.parameters.iter().cloned().zip(given);
    pairs.chain([("Self".into(), this.clone())]).collect()
}

/// Whether a stand-in for the parameter can do something that the usual doubles do not.
pub(super) fn is_telling(generic: &Generic) -> bool {
    generic.bounds.iter().any(|bound| match &*bound.name {
        _ if bound.library.is_none() => true,
        "Borrow" => !bound
            .args
            .iter()
            .any(|ty| matches!(ty.kind, Kind::Parameter(_))),
        "Hasher" => false,
        _ => !standard::is_given(bound),
    })
}

/// None if safe code in another crate could not satisfy the bounds.
pub(super) fn for_parameter(api: &Api, generic: &Generic, depth: usize) -> Option<Ty> {
    let depth = depth.checked_sub(1)?;
    let this = Ty::plain("Self");
    let itself = Bindings::from([(generic.name.clone(), this.clone())]);
    let mut left = Vec::from_iter(
        generic
            .bounds
            .iter()
            .rev()
            .map(|own| own.map(&|ty| ty.replaced(&itself))),
    );
    let (mut bounds, mut given) = (Vec::<Bound>::new(), Vec::new());
    let mut is_copy = None;
    while let Some(mut bound) = left.pop() {
        given.append(&mut bound.bindings);
        let is_same = |own: &Bound| {
            own.name == bound.name && own.library == bound.library && own.args == bound.args
        };
        if standard::is_given(&bound) {
            is_copy = is_copy.or((bound.name == "Copy").then_some(bound));
        } else if !bounds.iter().any(is_same) {
            let definition = definition(api, &bound).filter(|_| bounds.len() < TRAITS)?;
            let arguments = arguments(&definition, &bound, &this);
            let supertraits = definition.supertraits.iter();
            left.extend(supertraits.map(|own| own.map(&|ty| ty.replaced(&arguments))));
            bounds.push(bound);
        }
    }
    let all = bounds.clone();
    bounds.retain(|bound| !is_implied(api, bound, &all));
    for bound in &mut bounds {
        let definition = definition(api, bound)?;
        let arguments = arguments(&definition, bound, &this);
        for own in &definition.types {
            let ty = match given.iter().find(|(name, _)| *name == own.name) {
                Some((_, ty)) => ty.clone(),
                None => {
                    let resolved = |ty: &Ty| with_chosen(&ty.replaced(&arguments), &given);
                    let within = |bound: &Bound| bound.map(&resolved);
                    let own = Generic::new("type", own.bounds.iter().map(within).collect());
                    generics::associated(api, &own, depth)?
                }
            };
            given.push((own.name.clone(), ty.clone()));
            bound.bindings.push((own.name.clone(), ty));
        }
    }
    bounds.extend(is_copy);
    Some(Ty::new(Kind::StandIn(bounds), []))
}

/// Looks up `Self::Name` among the associated types that have been chosen, since within the stand-in
/// for a later one `Self` means that.
fn with_chosen(ty: &Ty, chosen: &[(String, Ty)]) -> Ty {
    if let (Kind::Associated(name), [of]) = (&ty.kind, &ty.args[..])
        && of.is_plain("Self")
        && let Some((_, value)) = chosen.iter().find(|(own, _)| own == name)
    {
        return value.clone();
    }
    ty.map(&|part| with_chosen(part, chosen))
}

/// The same stand-in with the smaller constants, if it has any.
pub(super) fn with_small_constants(api: &Api, ty: &Ty) -> Option<Ty> {
    let Kind::StandIn(mut bounds) = ty.kind.clone() else {
        return None;
    };
    for bound in &mut bounds {
        let constants = api
            .traits
            .get(&bound.id)
            .into_iter()
            .flat_map(|own| &own.constants);
        bound
            .bindings
            .extend(constants.map(|(name, _)| (name.clone(), Ty::plain(CONSTANTS[1]))));
    }
    Some(Ty::new(Kind::StandIn(bounds), [])).filter(|changed| changed != ty)
}

/// Stands among the traits of a stand-in that takes no room.
const NO_ROOM: &str = "Empty";

/// The same stand-in, but taking no room. One that is `Copy` would show nothing new.
pub(super) fn without_room(ty: &Ty) -> Option<Ty> {
    let Kind::StandIn(bounds) = &ty.kind else {
        return None;
    };
    let mark = Bound {
        id: 0,
        library: Some(NO_ROOM.into()),
        name: NO_ROOM.into(),
        args: Vec::new(),
        bindings: Vec::new(),
    };
    let marked = Kind::StandIn([&bounds[..], &[mark]].concat());
    (!is_copy(bounds)).then(|| Ty::new(marked, []))
}

fn takes_no_room(bounds: &[Bound]) -> bool {
    (bounds.iter()).any(|own| own.library.as_deref() == Some(NO_ROOM))
}

/// Whether a blanket impl gives a trait to any stand-in that has `all` these.
fn is_implied(api: &Api, bound: &Bound, all: &[Bound]) -> bool {
    let has = |wanted: &Bound| {
        let is_same = |own: &Bound| own.name == wanted.name && own.library == wanted.library;
        wanted.name != "Copy" && standard::is_given(wanted) || all.iter().any(is_same)
    };
    api.impls_of(bound).iter().any(|own| {
        let mut generics = own.generics.iter();
        generics
            .any(|generic| own.ty == Ty::parameter(&generic.name) && generic.bounds.iter().all(has))
    })
}

fn is_copy(bounds: &[Bound]) -> bool {
    bounds.iter().any(standard::is_given)
}

/// An expression for a stand-in, with `$` for a `u8` if it holds one.
pub(super) fn template(api: &Api, ty: &Ty) -> String {
    match &ty.kind {
        Kind::StandIn(bounds) if is_copy(bounds) => format!("{}($)", api.spell(ty)),
        Kind::StandIn(bounds) if takes_no_room(bounds) => format!("{}(empty())", api.spell(ty)),
        _ => format!("{}(owner($))", api.spell(ty)),
    }
}

fn with_self(ty: &Ty, this: &Ty) -> Ty {
    match ty.kind {
        _ if ty.is_plain("Self") => this.clone(),
        // Within another stand-in, `Self` is that one.
        Kind::StandIn(_) => ty.clone(),
        _ => ty.map(&|part| with_self(part, this)),
    }
}

impl Planner<'_> {
    /// Adds the definitions of the stand-ins within a type.
    pub(super) fn define(&mut self, ty: &Ty) {
        let api = self.api;
        for part in &ty.args {
            self.define(part);
        }
        let Kind::StandIn(bounds) = &ty.kind else {
            return;
        };
        let name = api.spell(ty);
        if self.graph.has_stand_in(&name) {
            return;
        }
        for part in bounds.iter().flat_map(Bound::types) {
            self.define(part);
        }
        let (copy, field) = if is_copy(bounds) {
            ("Copy, ", "u8")
        } else if takes_no_room(bounds) {
            ("", "Empty")
        } else {
            ("", "Owner")
        };
        let impls = bounds
            .iter()
            .filter_map(|bound| implementation(api, ty, bound));
        let source = format!(
            "#[derive(Clone, {copy}Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)] \
             pub struct {name}({field}); {}",
            impls.format(" ")
        );
        self.graph
            .add("", Form::Make(Make::StandIn { name, source }));
    }
}

fn implementation(api: &Api, this: &Ty, bound: &Bound) -> Option<String> {
    let definition = definition(api, bound)?;
    let bound = bound.map(&|ty| api.substitute(&with_self(ty, this), &Bindings::new()));
    let arguments = arguments(&definition, &bound, this);
    let resolved = |ty: &Ty| api.substitute(&ty.replaced(&arguments), &Bindings::new());
    let mut members = Vec::new();
    for Generic { name, .. } in &definition.types {
        members.push(format!(
            "type {name} = {};",
            api.spell_static(bound.binding(name)?)
        ));
    }
    for (name, ty) in &definition.constants {
        let ty = resolved(ty);
        let value = match ty.referent() {
            ty if ty.is_plain("bool") => "true".into(),
            ty if ty.is_plain("str") => "\"\"".into(),
            ty if ty.kind == Kind::Slice => "&[]".into(),
            ty if ty.library_path() == Some("Option") => "None".into(),
            _ => {
                bound
                    .binding(name)
                    .map_or(CONSTANTS[0].into(), |own| api.spell(own))
                    + " as _"
            }
        };
        members.push(format!(
            "const {name}: {} = {value};",
            api.spell_static(&ty)
        ));
    }
    for method in &definition.methods {
        let result = any(api, &resolved(&method.result));
        let result = if result == "()" { "" } else { &result };
        members.push(format!("{} tick(); {result} }}", method.head));
    }
    let bare = Bound {
        args: Vec::new(),
        bindings: Vec::new(),
        ..bound.clone()
    };
    let angled = |parts: &[String]| match parts {
        [] => String::new(),
        _ => format!("<{}>", parts.join(", ")),
    };
    let source = format!(
        "impl{} {}{} for {} {{ {} }}",
        angled(&definition.lifetimes),
        api.spell_trait(&bare, &Bindings::new()),
        angled(&[&definition.lifetimes[..], &definition.parameters].concat()),
        api.spell(this),
        members.join(" ")
    );
    if definition.parameters.is_empty() {
        return Some(source);
    }
    // The signatures name the trait's parameters, so those become aliases in a scope of their own.
    let alias = |name: &String| format!("type {name} = {};", api.spell_static(&arguments[name]));
    let aliases = definition.parameters.iter().map(alias).join(" ");
    Some(format!("const _: () = {{ {aliases} {source} }};"))
}
