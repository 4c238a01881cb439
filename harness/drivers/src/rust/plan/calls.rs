//! Plans one call of a function at known types: how each argument is held, and what becomes of
//! the result.

use ucsan_model::driver::{Argument, Call, Handling, Lending, Make};

use super::graph::{CALL, Form, Found};
use super::own::extraction;
use super::values::{Planner, owned, pieces};
use crate::rust::api::{Bindings, Kind, Ty};
use crate::rust::source::read;

/// The objects of the sequence that a call is a step of.
pub(super) struct Objects<'a> {
    pub ty: &'a Ty,
    /// The node that makes a new one.
    pub start: usize,
    /// That of a step.
    pub signature: &'a str,
}

fn is_double(ty: &Ty) -> bool {
    matches!(
        ty.kind,
        Kind::Closure | Kind::Function | Kind::Dyn(_) | Kind::StandIn(_)
    ) || matches!(
        ty.library_path(),
        Some("Owner" | "Empty" | "Items" | "Reader")
    )
}

/// The pattern that finds the part of a result which may be an iterator, a guard, a future, or
/// bytes to write to.
fn usable(result: &Ty) -> Option<String> {
    let within = |variant: &str| Some(format!("{variant}({})", usable(result.args.first()?)?));
    match (&result.kind, result.library_path()) {
        (Kind::Own(_) | Kind::Foreign(_) | Kind::Associated(_), _) => Some("result".into()),
        (Kind::Reference { mutable: true, .. }, _) => {
            let bytes = Ty::new(Kind::Slice, [Ty::plain("u8")]);
            (*result.referent() == bytes).then(|| "result".into())
        }
        (_, Some("Option")) => within("Some"),
        _ if result.is_result() => within("Ok"),
        (_, Some(path)) if path.contains("::Iter") || path.starts_with("std::iter::") => {
            Some("result".into())
        }
        _ => None,
    }
}

impl Planner<'_> {
    /// `index` is that of the function. If lifetimes do not allow the caller to drop what it lends,
    /// the node leaks that.
    pub(super) fn call(
        &mut self,
        index: usize,
        bindings: &Bindings,
        objects: Option<&Objects<'_>>,
    ) -> Found {
        self.define_all(bindings);
        let lending = self.call_with(index, bindings, objects, false)?;
        let leaking = self.call_with(index, bindings, objects, true);
        if let Ok(leaking) = leaking {
            self.graph.leaking.insert(lending, leaking);
        }
        let signature = objects.map_or(CALL, |own| own.signature);
        self.graph
            .join(signature, vec![Ok(lending), leaking], Form::First)
    }

    fn call_with(
        &mut self,
        index: usize,
        bindings: &Bindings,
        objects: Option<&Objects<'_>>,
        leaks: bool,
    ) -> Found {
        let api = self.api;
        let function = &api.functions[index];
        let is_drop = function.implements("Drop");
        let mut arguments = Vec::new();
        let mut may_panic = bindings.values().any(|ty| ty.has(&is_double));
        for (name, ty) in &function.parameters {
            let ty = api.substitute(ty, bindings);
            may_panic |= ty.has(&is_double);
            let object = objects.filter(|own| own.ty == ty.referent());
            let (node, lending) = match (object, &ty.kind) {
                (Some(own), Kind::Reference { mutable: true, .. }) => (own.start, Lending::Mutable),
                (Some(own), Kind::Reference { .. }) => (own.start, Lending::Shared),
                (Some(own), _) => (own.start, Lending::Moved),
                (None, _) => {
                    let depth = usize::from(objects.is_some());
                    let (held, lending) = self.held(ty, leaks && !is_drop);
                    (self.value(&held, depth)?, lending)
                }
            };
            arguments.push(Argument {
                name: name.clone(),
                node,
                lending: if is_drop { Lending::Moved } else { lending },
                is_object: object.is_some(),
            });
        }
        let mut result = api.substitute(&function.result, bindings);
        if function.is_async {
            result = Ty::library("Option", [result]);
        }
        let watchers = self.watchers(&result);
        let kept = objects.and_then(|own| extraction(api, &result, own.ty));
        let result = match (kept, usable(&result)) {
            _ if arguments
                .iter()
                .any(|own| own.lending == Lending::Formatter) =>
            {
                Handling::Read
            }
            // What a failure hands back is dropped, since a sequence goes on only after one outcome.
            (Some((template, _)), _) if !template.contains(".err()") => Handling::Kept(template),
            (_, Some(pattern)) if !function.is_unsafe => Handling::Used(pattern),
            _ => Handling::Read,
        };
        let call = Call {
            callee: if is_drop {
                "drop".into()
            } else {
                api.spell_callee(function, bindings)
            },
            function: index,
            arguments,
            may_panic,
            is_unsafe: function.is_unsafe,
            is_async: function.is_async,
            result,
        };
        let node = match objects {
            Some(own) => self.graph.add(own.signature, Form::Make(Make::Step(call))),
            None => self.graph.add(CALL, Form::Make(Make::Call(call))),
        };
        self.graph.watchers.insert(node, watchers);
        if function.takes_constant() {
            self.graph.with_constants.push(node);
        }
        Ok(node)
    }

    /// For a function that makes a `&mut` of a shared reference, two calls with one such reference.
    /// Their results must not overlap.
    pub(super) fn call_twice(&mut self, index: usize, bindings: &Bindings) -> Option<usize> {
        let api = self.api;
        let function = &api.functions[index];
        let mut lent = &function.result;
        if lent.is_result() || lent.library_path() == Some("Option") {
            lent = lent.args.first()?;
        }
        let ((_, shared), others) = function.parameters.split_first()?;
        if !matches!(lent.kind, Kind::Reference { mutable: true, .. })
            || !matches!(shared.kind, Kind::Reference { mutable: false, .. })
        {
            return None;
        }
        let others = others.iter().map(|(_, ty)| ty);
        let types = [shared]
            .into_iter()
            .chain(others.clone())
            .chain(others.clone());
        let nodes = types.map(|ty| self.value(&api.substitute(ty, bindings), 0));
        let nodes = nodes.collect::<Result<Vec<_>, _>>().ok()?;
        let callee = api.spell_callee(function, bindings);
        let call = format!("{callee}(shared{})", ", $".repeat(others.len()));
        let template = format!(
            "let shared = $; let both = ({call}, {call}); {}",
            read("both")
        );
        let make = Make::Code {
            pieces: pieces(&template, &nodes),
            sets: None,
            function: Some(index),
        };
        Some(self.graph.add(CALL, Form::Make(make)))
    }

    /// The type of the caller's variable for a parameter. The caller drops what it only lends.
    fn held(&mut self, ty: Ty, leaks: bool) -> (Ty, Lending) {
        let (&Kind::Reference { mutable, is_static }, [target]) = (&ty.kind, &ty.args[..]) else {
            return (ty, Lending::Moved);
        };
        let is_buffer = target.kind == Kind::Slice && target.args[0].number().is_some();
        if target.library_path() == Some("std::fmt::Formatter") {
            return (Ty::unit(), Lending::Formatter);
        } else if is_static
            || leaks
            || is_buffer && !mutable
            || self.only_from_calls(&ty, 0).is_some()
        {
            return (ty, Lending::Moved);
        } else if is_buffer {
            return (ty, Lending::Reborrowed);
        }
        let owner = owned(self.api, target).unwrap_or_else(|| target.clone());
        if mutable {
            (owner, Lending::Mutable)
        } else {
            (owner, Lending::Shared)
        }
    }
}
