//! How to build a value of one of the crate's own types.
//!
//! Private fields may hold an invariant, so such a type comes from the crate's constructors and is
//! changed by its methods. Its fields are only set directly if no constructor can be called.

use itertools::Itertools;
use ucsan_model::driver::Make;

use super::generics;
use super::graph::{Form, Found};
use super::values::{Planner, code, holes};
use crate::rust::api::{Api, Bindings, Function, Id, Kind, Ty, Variant};

/// How many ways to build a value are planned.
struct Effort {
    constructors: usize,
    /// How many methods may change the value afterwards.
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

/// What a call does for the value that is being built.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Constructor,
    /// It returns the value in an `Option` or a `Result`.
    FallibleConstructor,
    /// It changes the value, which is its first argument.
    Step,
}

impl Planner<'_> {
    pub(super) fn own(&mut self, id: Id, ty: &Ty, depth: usize) -> Found {
        let api = self.api;
        let (Some(definition), Some(effort)) = (api.types.get(&id), EFFORT.get(depth)) else {
            return self.unknown(ty);
        };
        let names = definition.parameters.iter().cloned();
        let mut bindings: Bindings = names.zip(ty.args.clone()).collect();
        bindings.insert("Self".into(), ty.clone());
        let literals = |this: &mut Self, public: bool| {
            let fitting = definition.variants.iter().filter(|it| it.public == public);
            let options = fitting
                .map(|variant| this.literal(id, ty, variant, &bindings, depth + 1))
                .collect();
            this.choice(ty, options)
        };
        if let Ok(node) = literals(self, true) {
            return Ok(node);
        }
        let mut starts = self.constructors(ty, depth + 1);
        starts.truncate(effort.constructors);
        let built = self.choice(ty, starts).and_then(|start| {
            let steps = self.steps(ty, depth + 1, effort.methods);
            let most = effort.calls;
            self.add(ty, Make::Steps { start, steps, most })
        });
        let options = vec![built, literals(self, false)];
        let first = self.graph.join(&self.signature(ty), options, Form::First);
        first.or(self.unknown(ty))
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
        let private = (!variant.public).then(|| path.defined.clone());
        let form = code(&format!("{}{name}{fields}", path.usable()), &nodes, private);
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

    fn constructors(&mut self, ty: &Ty, depth: usize) -> Vec<Found> {
        let api = self.api;
        let signature = self.signature(ty);
        let mut found = Vec::new();
        for function in callable(api, ty) {
            let wrapper = function.result.library_path().unwrap_or_default();
            let is_fallible = wrapper == "Option" || wrapper.ends_with("::Result");
            let (result, role) = match function.result.args.first() {
                Some(inner) if is_fallible => (inner, Role::FallibleConstructor),
                _ => (&function.result, Role::Constructor),
            };
            let mut fixed = Bindings::new();
            if result.kind == ty.kind
                && result.unify(ty, &mut fixed)
                && !mentions(&function.parameters, &ty.kind)
                && let Ok(node) = self.invocation(function, &fixed, &signature, role, depth)
            {
                // One that takes elements reaches more states than one that takes nothing.
                let takes = function.parameters.len().min(1);
                let is_own = |part: &Ty| matches!(part.kind, Kind::Own(_));
                let uses_own = function.parameters.iter().any(|(_, ty)| ty.has(&is_own));
                found.push(((uses_own, 1 - takes), node));
            }
        }
        for (path, own) in &api.constants {
            if (path.public.is_some() || !api.is_nameable(ty))
                && own.unify(ty, &mut Bindings::new())
            {
                let node = self.graph.add(&signature, code(path.usable(), &[], None));
                found.push(((false, 1), node));
            }
        }
        // The plainest comes first, as every search starts with it.
        let plainest = found.iter().position(|(rank, _)| *rank == (false, 1));
        let plainest = plainest.map(|index| found.remove(index));
        found.sort_by_key(|(rank, _)| *rank);
        let ordered = plainest.into_iter().chain(found);
        ordered.map(|(_, node)| Ok(node)).collect()
    }

    fn steps(&mut self, ty: &Ty, depth: usize, most: usize) -> Vec<usize> {
        let signature = format!("(value: &mut {})", self.api.spell_static(ty));
        let is_pointer = |part: &Ty| matches!(part.kind, Kind::Pointer { .. });
        let mut methods = Vec::new();
        for function in callable(self.api, ty) {
            let mut fixed = Bindings::new();
            if let [(_, this), others @ ..] = &function.parameters[..]
                && matches!(this.kind, Kind::Reference { mutable: true, .. })
                && this.args[0].kind == ty.kind
                && this.args[0].unify(ty, &mut fixed)
                && !mentions(others, &ty.kind)
                && !function.implements("Drop")
                && !function.result.has(&is_pointer)
            {
                methods.push((rank(function, others), function, fixed));
            }
        }
        methods.sort_by_key(|(rank, ..)| *rank);
        let step = |(_, function, fixed): (_, &Function, Bindings)| {
            let found = self.invocation(function, &fixed, &signature, Role::Step, depth);
            found.ok()
        };
        methods.into_iter().filter_map(step).take(most).collect()
    }

    /// Plans a call of a constructor or a method, at the first choice of types that compiles.
    fn invocation(
        &mut self,
        function: &Function,
        fixed: &Bindings,
        signature: &str,
        role: Role,
        depth: usize,
    ) -> Found {
        let api = self.api;
        let given = usize::from(role == Role::Step);
        let attempt = |bindings: Bindings| {
            let nodes = self.members(&function.parameters[given..], &bindings, depth)?;
            let arguments = [vec!["&mut *value"; given], vec!["$"; nodes.len()]]
                .concat()
                .join(", ");
            let call = format!("{}({arguments})", api.spell_callee(function, &bindings));
            let template = match role {
                Role::Constructor => call,
                Role::FallibleConstructor => format!("{call}.into_iter().next().unwrap()"),
                Role::Step => format!("_ = {call};"),
            };
            Ok(self.graph.add(signature, code(&template, &nodes, None)))
        };
        let attempts = generics::attempts(api, &function.generics, fixed);
        let attempts = attempts.into_iter().take(3).map(attempt).collect();
        self.graph.join(signature, attempts, Form::First)
    }
}

/// The safe functions that whoever can name a type can also call.
fn callable<'a>(api: &'a Api, ty: &Ty) -> Vec<&'a Function> {
    let is_internal = matches!(ty.kind, Kind::Own(id) if !api.is_exported(id));
    let fits = |function: &&Function| {
        !function.is_unsafe
            && !function.is_async
            && (api.is_public(function) || is_internal && function.public)
    };
    api.functions.iter().filter(fits).collect()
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
