//! Plans the entry that calls all public methods of a type, in any order and on several objects.

use itertools::Itertools;
use ucsan_model::driver::Make;

use super::calls::Objects;
use super::generics::{self, Elements};
use super::graph::{self, CALL, Form, Found};
use super::values::Planner;
use crate::rust::api::{Bindings, Definition, Function, Id, Kind, Ty};

/// The input picks a constructor with one byte.
const CONSTRUCTORS: usize = 256;
/// How many choices of types are tried for the objects, and for each method.
const ATTEMPTS: usize = 3;

/// A type gets no further instance once it has this many steps, since each is compiled anew.
const STEPS: usize = 180;

/// A safe public function that takes a value of the type.
struct Method<'a> {
    index: usize,
    function: &'a Function,
    /// The type as its signature has it.
    ty: &'a Ty,
}

impl Planner<'_> {
    /// None if the type has no public constructor, no method, or no function that may reach unsafe code.
    /// There is `room` for so many instances.
    pub(super) fn sequences(&mut self, id: Id, room: usize) -> Option<usize> {
        let api = self.api;
        let method = |index: usize| {
            let function = &api.functions[index];
            let mut types = function.parameters.iter().map(|(_, ty)| ty.referent());
            let ty = types.find(|ty| ty.kind == Kind::Own(id))?;
            let is_safe = api.is_public(function) && !function.is_unsafe;
            (is_safe && !function.implements("Drop")).then_some(Method {
                index,
                function,
                ty,
            })
        };
        let methods = (0..api.functions.len()).filter_map(method).collect_vec();
        let is_it = |ty: &Ty| ty.kind == Kind::Own(id);
        let builders = api.functions.iter().filter(|own| own.result.has(&is_it));
        let drops = api.functions.iter().filter(|own| {
            let is_dropped =
                |part: &Ty| (own.parameters.iter()).any(|(_, ty)| ty.referent().kind == part.kind);
            own.implements("Drop") && api.holds(&Ty::new(Kind::Own(id), []), &is_dropped)
        });
        let mut all = methods
            .iter()
            .map(|own| own.function)
            .chain(builders)
            .chain(drops);
        if methods.is_empty() || all.all(|own| own.is_unsafe || self.harmless.has(own)) {
            return None;
        }
        let (mut instances, mut planned) = (Vec::new(), Vec::new());
        for elements in Elements::ALL.into_iter().take(room) {
            if instances.len() * methods.len() >= STEPS {
                break;
            }
            let mut types = self.object_types(&methods, elements);
            types.truncate(if elements == Elements::Owners {
                ATTEMPTS
            } else {
                1
            });
            if types.first().is_none_or(|first| planned.contains(first)) {
                continue;
            }
            let attempts = Vec::from_iter(types.iter().map(|ty| self.sequence(ty, &methods)));
            if let Ok(node) = self.graph.join(CALL, attempts, Form::First) {
                self.graph.optional.entry(elements).or_default().push(node);
                instances.push(Ok(node));
            }
            planned.extend(types.into_iter().next());
        }
        let node = self.graph.join(CALL, instances, graph::choice).ok()?;
        self.graph.of_instances.insert(node);
        Some(node)
    }

    /// For each attempt in turn, the instance of the type that suits the most methods, and of those
    /// the one that the most ask for.
    fn object_types(&self, methods: &[Method<'_>], elements: Elements) -> Vec<Ty> {
        let api = self.api;
        let wishes = |own: &Method<'_>| {
            let attempts = generics::attempts(api, own.function, &Bindings::new(), elements);
            Vec::from_iter(
                attempts
                    .iter()
                    .map(|bindings| api.substitute(own.ty, bindings)),
            )
        };
        let wishes = methods.iter().map(wishes).collect_vec();
        let suits = |method: &Method<'_>, ty: &Ty| {
            let mut given = Bindings::new();
            method.ty.unify(ty, &mut given)
                && method.function.generics.iter().all(|own| {
                    (given.get(&own.name)).is_none_or(|ty| generics::may_fit(api, ty, &own.bounds))
                })
        };
        let commonest = |attempt: usize| {
            let types = wishes.iter().filter_map(|own| own.get(attempt));
            let counts = types.clone().counts();
            let rank = |ty: &&Ty| {
                (
                    methods.iter().filter(|own| suits(own, ty)).count(),
                    counts[ty],
                )
            };
            types
                .unique()
                .collect_vec()
                .into_iter()
                .rev()
                .max_by_key(rank)
                .cloned()
        };
        let types = (0..ATTEMPTS).filter_map(commonest);
        types.filter(|ty| api.is_nameable(ty)).unique().collect()
    }

    fn sequence(&mut self, ty: &Ty, methods: &[Method<'_>]) -> Found {
        let api = self.api;
        self.define(ty);
        let is_open = |own: &Definition| own.variants.iter().any(|own| own.public);
        let start = match ty.kind {
            Kind::Own(id) if api.types.get(&id).is_some_and(is_open) => self.value(ty, 1)?,
            _ => {
                let starts = self.constructors(ty, 1, CONSTRUCTORS);
                self.choice(ty, starts)?
            }
        };
        let signature = &format!("(objects: &mut Vec<{}>)", api.spell_static(ty));
        let objects = Objects {
            ty,
            start,
            signature,
        };
        let mut steps = Vec::new();
        for &Method {
            index,
            function,
            ty: own,
        } in methods
        {
            let mut fixed = Bindings::new();
            if !own.unify(ty, &mut fixed) {
                continue;
            }
            let usual = generics::attempts(api, function, &fixed, Elements::Owners);
            let calls = usual
                .iter()
                .take(ATTEMPTS)
                .map(|types| self.call(index, types, Some(&objects)));
            let calls = calls.collect();
            steps.extend(self.graph.join(signature, calls, Form::First));
            // A type with no parameters may still hold values of the types that its methods are given.
            if fixed.is_empty() {
                for types in generics::with_other_owners(api, &function.generics) {
                    if usual.first() != Some(&types) {
                        steps.extend(self.call(index, &types, Some(&objects)));
                    }
                }
            }
        }
        if steps.is_empty() {
            return self.unknown(ty);
        }
        Ok(self
            .graph
            .add(CALL, Form::Make(Make::Sequence { start, steps })))
    }
}
