//! How to build a value of one of the crate's own types.
//!
//! Private fields may hold an invariant, so such a type comes from the crate's constructors and is
//! changed by its methods and through its public fields. The others are only set directly if no
//! constructor can be called.

use std::rc::Rc;

use itertools::Itertools;
use ucsan_model::driver::{Fields, Make};

use super::generics::{self, Elements};
use super::graph::{Form, Found, STEP};
use super::values::{Planner, code, holes, pieces};
use crate::rust::api::{Api, Bindings, Function, Id, Kind, Path, Ty, Variant};

/// How many ways to build a value are planned.
struct Effort {
    constructors: usize,
    /// How many `&mut self` methods may change the value afterwards. Half as many others may too.
    methods: usize,
    /// How many calls of those methods one run may make.
    calls: u8,
}

/// The effort falls with the number of the crate's types that enclose a value.
#[rustfmt::skip]
const EFFORT: [Effort; 4] = [
    Effort { constructors: 6, methods: 8, calls: 3 },
    Effort { constructors: 4, methods: 3, calls: 2 },
    Effort { constructors: 2, methods: 0, calls: 0 },
    Effort { constructors: 1, methods: 0, calls: 0 },
];

/// A function, with its index if it is the crate's own.
pub(super) type Callee<'a> = (Option<usize>, &'a Function);

impl<'a> Planner<'a> {
    fn callable(&mut self, ty: &Ty) -> Rc<[Callee<'a>]> {
        let Kind::Own(id) = ty.kind else {
            return Rc::default();
        };
        let find = || callable(self.api, id);
        self.callable.entry(id).or_insert_with(find).clone()
    }

    pub(super) fn own(&mut self, id: Id, ty: &Ty, depth: usize) -> Found {
        let api = self.api;
        let (Some(definition), Some(effort)) = (api.types.get(&id), EFFORT.get(depth)) else {
            return self.unknown(ty);
        };
        if api.is_unsized(id) {
            return self.unknown(ty);
        }
        let mut bindings = definition.bindings_in(ty);
        bindings.insert("Self".into(), ty.clone());
        let literals = |this: &mut Self, public: bool| {
            let fitting = definition.variants.iter().filter(|it| it.public == public);
            let options = fitting
                .map(|variant| this.literal(id, ty, variant, &bindings, depth + 1))
                .collect();
            this.choice(ty, options)
        };
        let open = literals(self, true);
        if open.is_ok() && !self.may_have_invariant(id, depth) {
            return open;
        }
        let mut starts = self.constructors(ty, depth + 1, effort.constructors);
        starts.push(open);
        let built = self.choice(ty, starts).and_then(|start| {
            let mut steps = self.steps(ty, depth + 1, effort.methods);
            let open = definition.variants.iter().flat_map(|own| &own.open_fields);
            for (name, field) in open.take(effort.methods) {
                if let Ok(node) = self.value(&api.substitute(field, &bindings), depth + 1) {
                    let form = code(
                        &format!("value.{name} = $;"),
                        &[node],
                        fields(api, id, false),
                    );
                    steps.push(self.graph.add(&step_signature(api, ty), form));
                }
            }
            let most = effort.calls;
            self.add(ty, Make::Steps { start, steps, most })
        });
        let options = vec![built, literals(self, false)];
        let first = self.graph.join(&self.signature(ty), options, Form::First);
        first.or(self.unknown(ty))
    }

    /// Whether a type whose fields are all public is still built with its constructors too. Should
    /// its unsafe code trust those fields, the literals alone would show nothing but that.
    fn may_have_invariant(&self, id: Id, depth: usize) -> bool {
        let definition = &self.api.types[&id];
        let is_struct = definition.variants.iter().all(|own| own.name.is_none());
        let mut fields = definition.variants.iter().flat_map(|own| &own.fields);
        let is_storage = |(_, ty): &(String, Ty)| !ty.args.is_empty() && ty.kind != Kind::Tuple;
        depth < 2 && is_struct && !definition.is_imported && fields.any(is_storage)
    }

    fn literal(
        &mut self,
        id: Id,
        ty: &Ty,
        variant: &Variant,
        bindings: &Bindings,
        depth: usize,
    ) -> Found {
        let nodes = self.members(&variant.fields, bindings, depth)?;
        let Some(path) = self.api.paths.get(&id) else {
            return self.unknown(ty);
        };
        let mut named = variant.fields.iter().map(|(name, _)| format!("{name}: $"));
        let fields = match variant.fields.first() {
            None if variant.name.is_some() => String::new(),
            Some((name, _)) if name == "0" => format!("({})", holes(nodes.len())),
            _ => format!(" {{ {} }}", named.join(", ")),
        };
        let name = variant.name.iter().map(|name| format!("::{name}")).join("");
        // The variants of an enum are meant to be written by its users.
        let sets = self::fields(self.api, id, !variant.public)
            .filter(|own| own.are_private || name.is_empty());
        let form = code(&format!("{}{name}{fields}", path.usable()), &nodes, sets);
        Ok(self.graph.add(&self.signature(ty), form))
    }

    /// A node for each of some fields or parameters.
    fn members(
        &mut self,
        members: &[(String, Ty)],
        bindings: &Bindings,
        depth: usize,
    ) -> Result<Vec<usize>, String> {
        let node = |(_, ty): &(String, Ty)| self.value(&self.api.substitute(ty, bindings), depth);
        members.iter().map(node).collect()
    }

    /// Lets the input pick among the functions that return a reference or a smart pointer, if its
    /// target can be had in no other way.
    pub(super) fn only_from_calls(&mut self, ty: &Ty, depth: usize) -> Option<usize> {
        let api = self.api;
        let is_pointer = matches!(ty.kind, Kind::Reference { .. })
            || matches!(
                ty.library_path(),
                Some("Box" | "std::rc::Rc" | "std::sync::Arc" | "std::pin::Pin")
            );
        let mut target = ty.args.first().filter(|_| is_pointer)?;
        if let (Some("Box"), [inner]) = (target.library_path(), &target.args[..]) {
            target = inner;
        }
        let Kind::Own(id) = target.kind else {
            return None;
        };
        let is_direct = |(_, own): &Callee<'_>| {
            !mentions(&own.parameters, &target.kind)
                && extraction(api, &own.result, target)
                    .is_some_and(|(template, _)| !template.contains('*'))
        };
        let has_literal = api.types.get(&id)?.variants.iter().any(|own| own.public);
        if has_literal || self.callable(target).iter().any(is_direct) {
            return None;
        }
        let starts = self.constructors(ty, depth + 1, EFFORT.get(depth)?.constructors);
        self.choice(ty, starts).ok()
    }

    pub(super) fn constructors(&mut self, ty: &Ty, depth: usize, most: usize) -> Vec<Found> {
        let api = self.api;
        let signature = self.signature(ty);
        let is_made = |part: &Ty| matches!(part.kind, Kind::Own(_));
        let mut inner = ty;
        while let (false, Some(first)) = (is_made(inner), inner.args.first()) {
            inner = first;
        }
        let mut found = Vec::new();
        for &(index, function) in &*self.callable(inner) {
            let callee = (index, function);
            if let Some((template, fixed)) = extraction(api, &function.result, ty)
                && !mentions(&function.parameters, &inner.kind)
            {
                // One that takes elements reaches more states than one that takes nothing.
                let takes = function.parameters.len().min(1);
                let uses_own = function.parameters.iter().any(|(_, ty)| ty.has(&is_made));
                let is_indirect = !matches!(&*template, "$" | "$.unwrap()" | "$.ok().unwrap()");
                found.push((
                    (is_indirect, uses_own, 1 - takes),
                    Ok((callee, template, fixed)),
                ));
            }
        }
        for (path, own) in &api.constants {
            if (path.public.is_some() || !api.is_nameable(ty))
                && own.unify(ty, &mut Bindings::new())
            {
                found.push(((false, false, 1), Err(path)));
            }
        }
        // The plainest comes first, as every search starts with it.
        let plainest = found
            .iter()
            .position(|(rank, _)| *rank == (false, false, 1));
        let plainest = plainest.map(|index| found.remove(index));
        found.sort_by_key(|(rank, _)| *rank);
        let node = |(_, way): (_, Result<(Callee<'_>, String, Bindings), &Path>)| match way {
            Ok((callee, template, fixed)) => self
                .invocation(callee, &fixed, &signature, &template, "", depth)
                .ok(),
            Err(path) => Some(self.graph.add(&signature, code(path.usable(), &[], None))),
        };
        let ordered = plainest.into_iter().chain(found);
        ordered.filter_map(node).take(most).map(Ok).collect()
    }

    fn steps(&mut self, ty: &Ty, depth: usize, most: usize) -> Vec<usize> {
        let api = self.api;
        let signature = step_signature(api, ty);
        let is_pointer = |part: &Ty| matches!(part.kind, Kind::Pointer { .. });
        let has_cell = api.holds(ty, &is_cell);
        let (mut exclusive, mut others) = (Vec::new(), Vec::new());
        for &(index, function) in &*self.callable(ty) {
            let callee = (index, function);
            let mut fixed = Bindings::new();
            let [(_, this), rest @ ..] = &function.parameters[..] else {
                continue;
            };
            if this.referent().kind != ty.kind
                || !this.referent().unify(ty, &mut fixed)
                || mentions(rest, &ty.kind)
                || function.implements("Drop")
                || function.result.has(&is_pointer)
            {
                continue;
            }
            let rank = rank(function, rest);
            match this.kind {
                Kind::Reference { mutable: true, .. } => {
                    exclusive.push((rank, callee, fixed, "_ = $;".to_owned(), "&mut value"));
                }
                Kind::Reference { .. } => {
                    let takes = |(_, ty): &(String, Ty)| matches!(ty.kind, Kind::Parameter(_));
                    // That is a guess, which is not worth the code that a dependency's method brings.
                    let may_keep = function.result == Ty::unit() || rest.iter().any(takes);
                    let has_effect = has_cell || may_keep && index.is_some();
                    if has_effect && !function.is_of_library_trait() {
                        others.push((rank, callee, fixed, "_ = $;".into(), "&value"));
                    }
                }
                _ => {
                    if let Some((template, _)) =
                        extraction(api, &function.result.replaced(&fixed), ty)
                    {
                        others.push((rank, callee, fixed, format!("value = {template};"), "value"));
                    }
                }
            }
        }
        let mut steps = Vec::new();
        for (mut methods, most) in [(exclusive, most), (others, most + most / 2)] {
            methods.sort_by_key(|(rank, ..)| *rank);
            let step = |(_, callee, fixed, template, receiver): (_, _, Bindings, String, _)| {
                self.invocation(callee, &fixed, &signature, &template, receiver, depth)
                    .ok()
            };
            let room = most - steps.len();
            steps.extend(methods.into_iter().filter_map(step).take(room));
        }
        steps
    }

    /// Plans a call of a constructor or a method, at the first choice of types that compiles.
    /// `template` has `$` for the call, and `receiver` is its first argument unless it is empty.
    fn invocation(
        &mut self,
        (index, function): Callee<'_>,
        fixed: &Bindings,
        signature: &str,
        template: &str,
        receiver: &str,
        depth: usize,
    ) -> Found {
        let api = self.api;
        let given = usize::from(!receiver.is_empty());
        let attempt = |bindings: Bindings| {
            self.define_all(&bindings);
            let nodes = self.members(&function.parameters[given..], &bindings, depth)?;
            let arguments = [vec![receiver; given], vec!["$"; nodes.len()]].concat();
            let callee = api.spell_callee(function, &bindings);
            let call = format!("{callee}({})", arguments.join(", "));
            let make = Make::Code {
                pieces: pieces(&template.replace('$', &call), &nodes),
                sets: None,
                function: index,
            };
            let node = self.graph.add(signature, Form::Make(make));
            if function.takes_constant() {
                self.graph.with_constants.push(node);
            }
            Ok(node)
        };
        let attempts = generics::attempts(api, function, fixed, Elements::Owners);
        let attempts = attempts.into_iter().take(3).map(attempt).collect();
        self.graph.join(signature, attempts, Form::First)
    }

    pub(super) fn define_all(&mut self, bindings: &Bindings) {
        for (_, ty) in bindings.iter().sorted_by_key(|(name, _)| *name) {
            self.define(&self.api.substitute(ty, bindings));
        }
    }
}

fn fields(api: &Api, id: Id, are_private: bool) -> Option<Fields> {
    let span = &api.types.get(&id)?.span;
    Some(Fields {
        ty: api.paths.get(&id)?.defined.clone(),
        file: span.file.to_string_lossy().into_owned(),
        line: span.line,
        are_private,
    })
}

fn step_signature(api: &Api, ty: &Ty) -> String {
    let spelt = api.spell_static(ty);
    format!("{STEP}{spelt}) -> {spelt}")
}

/// How to get a value out of a function's result: an expression with `$` for the call, which panics
/// if the call fails, and what the function's parameters must then be.
pub(super) fn extraction(api: &Api, result: &Ty, wanted: &Ty) -> Option<(String, Bindings)> {
    let mut fixed = Bindings::new();
    let is_alike = std::mem::discriminant(&result.kind) == std::mem::discriminant(&wanted.kind);
    let is_own = |part: &Ty| matches!(part.kind, Kind::Own(_));
    if is_alike && result.has(&is_own) && result.unify(wanted, &mut fixed) {
        return Some(("$".into(), fixed));
    }
    let ways = match (&result.kind, result.library_path()) {
        (Kind::Reference { mutable: true, .. }, _) if is_alike => {
            let is_same = result.referent().unify(wanted.referent(), &mut fixed);
            return (is_same && result.has(&is_own)).then(|| ("&*$".into(), fixed));
        }
        (Kind::Own(id), _) => return out_of_variant(api, *id, result, wanted),
        (Kind::Tuple, _) => (0..result.args.len())
            .map(|index| format!("$.{index}"))
            .collect(),
        (_, Some("Option")) => vec!["$.unwrap()".to_owned()],
        (_, Some("Box")) => vec!["(*$)".to_owned()],
        _ if result.is_result() => vec!["$.ok().unwrap()".into(), "$.err().unwrap()".into()],
        _ => Vec::new(),
    };
    ways.iter().zip(&result.args).find_map(|(way, part)| {
        let (template, fixed) = extraction(api, part, wanted)?;
        Some((template.replace('$', way), fixed))
    })
}

/// The same for a value that is all of a public variant of an enum, as a map's vacant entry is.
fn out_of_variant(api: &Api, id: Id, result: &Ty, wanted: &Ty) -> Option<(String, Bindings)> {
    let (definition, path) = (api.types.get(&id)?, api.paths.get(&id)?.public.as_ref()?);
    let arguments = definition.bindings_in(result);
    definition.variants.iter().find_map(|variant| {
        let ([(field, ty)], Some(name)) = (&variant.fields[..], &variant.name) else {
            return None;
        };
        let mut fixed = Bindings::new();
        let is_wanted = variant.public
            && matches!(ty.kind, Kind::Own(_))
            && ty.replaced(&arguments).unify(wanted, &mut fixed);
        let arms = format!("{path}::{name} {{ {field}: part }} => part, _ => give_up()");
        is_wanted.then(|| (format!("(match $ {{ {arms} }})"), fixed))
    })
}

/// The safe functions that whoever can name a type can also call, and that may give or take a value of it.
fn callable(api: &Api, id: Id) -> Rc<[Callee<'_>]> {
    let is_imported = api.types.get(&id).is_some_and(|own| own.is_imported);
    let imported = if is_imported { &api.imported[..] } else { &[] };
    let own = (0..).map(Some).zip(&api.functions);
    let all = imported.iter().map(|function| (None, function)).chain(own);
    let is_it = |ty: &Ty| ty.kind == Kind::Own(id);
    let holds_it = |ty: &Ty| {
        let Kind::Own(outer) = &ty.kind else {
            return false;
        };
        let variants = api
            .types
            .get(outer)
            .into_iter()
            .flat_map(|own| &own.variants);
        let mut fields = variants
            .filter(|own| own.name.is_some())
            .flat_map(|own| &own.fields);
        is_it(ty) || fields.any(|(_, ty)| is_it(ty))
    };
    all.filter(|(_, function)| {
        let this = function.parameters.first();
        (function.result.has(&holds_it) || this.is_some_and(|(_, ty)| is_it(ty.referent())))
            && !function.is_unsafe
            && !function.is_async
            && (api.is_public(function) || !api.is_exported(id) && function.public)
    })
    .collect()
}

/// Whether a shared reference to the type allows it to change.
fn is_cell(ty: &Ty) -> bool {
    ty.library_path().is_some_and(|path| {
        path.starts_with("std::cell::")
            || path.starts_with("std::sync::") && path != "std::sync::Arc"
    })
}

fn mentions(parameters: &[(String, Ty)], kind: &Kind) -> bool {
    parameters
        .iter()
        .any(|(_, ty)| ty.has(&|part| part.kind == *kind))
}

/// Methods that are given something to keep come first, then those with few arguments, and last
/// those that only lend a part of the value.
fn rank(function: &Function, arguments: &[(String, Ty)]) -> (bool, bool, usize) {
    let lends = matches!(function.result.kind, Kind::Reference { .. });
    let keeps = arguments.iter().any(|(_, ty)| !ty.is_plain("usize"));
    (lends, !keeps, arguments.len() + function.explicit.len())
}
