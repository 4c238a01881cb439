//! Decides which of a crate's functions the driver calls, and plans each call.

use std::collections::HashSet;

use itertools::Itertools;

use serde::{Deserialize, Serialize};
use ucsan_model::driver::{self as rust, Argument, Call, Lending, Make};
use ucsan_model::names_path;

use super::generics;
use super::graph::{self, CALL, Form, Found, Graph};
use super::instances::Instances;
use super::values::{self, Planner};
use crate::rust::api::{Api, Bindings, Function, Kind, Owner, Ty};

/// How many of the instances that the crate has itself one function is run at.
const EXISTING: usize = 4;

/// Which Rust functions a build makes entries of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RustEntries {
    /// The safe ones that can reach unsafe or foreign code outside the standard library.
    #[default]
    Unsound,
    /// Those whose path contains one of these, or whose file it names.
    Matching(Vec<String>),
    /// Those that this could be the name of.
    Named(String),
}

/// Lists every function, with the node of the graph that calls it or the reason why none does.
pub(super) fn plan(
    api: &Api,
    existing: &Instances,
    wanted: &RustEntries,
) -> (Graph, Vec<rust::Function>) {
    let mut planner = Planner::new(api);
    let entry = |(function, name): (&Function, String)| {
        let matches = |text: &String| name.contains(text) || function.span.file.ends_with(text);
        let refusal = match wanted {
            RustEntries::Matching(texts) if !texts.iter().any(matches) => {
                Some("--filter does not match it")
            }
            RustEntries::Named(wanted) if !names_path(&name, wanted) => Some("it is not the entry"),
            RustEntries::Unsound if function.is_unsafe => {
                Some("it is an `unsafe fn`, whose callers have a contract to keep")
            }
            _ if function.is_async => Some("it is `async`"),
            _ => None,
        };
        rust::Function {
            file: function.span.file.to_string_lossy().into_owned(),
            line: function.span.line,
            public: api.is_public(function),
            is_unsafe: function.is_unsafe,
            call: refusal.map_or_else(|| planner.entry(function, existing), |why| Err(why.into())),
            name,
        }
    };
    let functions = api.functions.iter().zip(names(api)).map(entry).collect();
    (planner.graph, functions)
}

/// Gives each function a name that no other has.
fn names(api: &Api) -> Vec<String> {
    let all: Vec<_> = api.functions.iter().map(|own| api.names(own)).collect();
    let uses = all.iter().map(|[short, _]| short.clone()).counts();
    let mut taken = HashSet::new();
    let name = |([short, long], function): ([String; 2], &Function)| {
        let is_inherent = matches!(function.owner, Owner::Type { of_trait: None, .. });
        let is_free = uses[&short] == 1 || is_inherent && !taken.contains(&short);
        let base = if is_free { short } else { long };
        let numbered = (2..).map(|number| format!("{base}#{number}"));
        let mut names = [base.clone()].into_iter().chain(numbered);
        names
            .find(|name| taken.insert(name.clone()))
            .unwrap_or_default()
    };
    all.into_iter().zip(&api.functions).map(name).collect()
}

impl Planner<'_> {
    fn entry(&mut self, function: &Function, existing: &Instances) -> Found {
        let mut instances = Vec::new();
        let existing = existing.of(self.api, function).into_iter().take(EXISTING);
        for fixed in existing.chain(generics::instances(self.api, function)) {
            let attempts = generics::attempts(self.api, &function.generics, &fixed);
            let calls = Vec::from_iter(attempts.iter().map(|types| self.call(function, types)));
            instances.push(self.graph.join(CALL, calls, Form::First));
        }
        self.graph.join(CALL, instances, graph::choice)
    }

    fn call(&mut self, function: &Function, bindings: &Bindings) -> Found {
        let api = self.api;
        let is_drop = function.implements("Drop");
        let mut callee = api.spell_callee(function, bindings);
        let mut arguments = Vec::new();
        let is_double = |ty: &Ty| {
            matches!(ty.kind, Kind::Closure | Kind::Function | Kind::Dyn(_))
                || matches!(ty.library_path(), Some("Owner" | "Items" | "Reader"))
        };
        let mut may_panic = bindings.values().any(|ty| ty.has(&is_double));
        let is_display = function.implements("std::fmt::Display");
        let passed = if is_display { 1 } else { usize::MAX };
        for (name, ty) in function.parameters.iter().take(passed) {
            let ty = api.substitute(ty, bindings);
            may_panic |= ty.has(&is_double);
            let (ty, lending) = held(api, ty);
            arguments.push(Argument {
                name: name.clone(),
                node: self.value(&ty, 0)?,
                lending: if is_drop { Lending::Moved } else { lending },
            });
        }
        if is_drop {
            callee = "drop".into();
        } else if is_display {
            callee = "ToString::to_string".into();
        }
        let call = Call {
            callee,
            arguments,
            may_panic,
            is_unsafe: function.is_unsafe,
        };
        Ok(self.graph.add(CALL, Form::Make(Make::Call(call))))
    }
}

/// The type of the caller's variable for a parameter. The caller drops what it only lends.
fn held(api: &Api, ty: Ty) -> (Ty, Lending) {
    let (&Kind::Reference { mutable, is_static }, [target]) = (&ty.kind, &ty.args[..]) else {
        return (ty, Lending::Moved);
    };
    let is_buffer = target.kind == Kind::Slice && target.args[0].number().is_some();
    if is_static || is_buffer && !mutable {
        return (ty, Lending::Moved);
    } else if is_buffer {
        return (ty, Lending::Reborrowed);
    }
    let owner = values::owned(api, target).unwrap_or_else(|| target.clone());
    if mutable {
        (owner, Lending::Mutable)
    } else {
        (owner, Lending::Shared)
    }
}
