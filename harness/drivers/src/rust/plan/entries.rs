//! Decides which of a crate's functions the driver calls, and plans each call.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ucsan_model::driver as rust;
use ucsan_model::names_path;

use super::draft::MOST_GENERIC_CALLS;
use super::generics::{self, Elements};
use super::graph::{self, CALL, Form, Found, Graph};
use super::harmless::Harmless;
use super::instances::Instances;
use super::values::Planner;
use crate::rust::api::{Api, Bindings, Function, Kind, Owner, Span};
use crate::rust::examples::{Examples, mentions};

/// How many of the instances that the crate has itself one function is run at.
const EXISTING: usize = 4;

/// Which Rust functions a build makes entries of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RustEntries {
    /// The safe ones that can reach unsafe or foreign code outside the standard library.
    #[default]
    Unsound,
    /// The same, and the crate's tests, doctests, examples and fuzz targets that can.
    Tested,
    /// Those whose path contains one of these, or whose file it names.
    Matching(Vec<String>),
    /// Those that this could be the name of.
    Named(String),
}

/// Lists every function, with the node of the graph that calls it or the reason why none does.
pub(super) fn plan(
    api: &Api,
    existing: &Instances,
    harmless: &Harmless,
    examples: &Examples,
    wanted: &RustEntries,
) -> (Graph, Vec<rust::Function>) {
    let mut planner = Planner::new(api, harmless);
    // Planning takes time too, so what will surely find no room is not planned.
    let is_generic = |own: &&Function| !own.generics.is_empty() && !own.is_unsafe;
    let generic = api.functions.iter().filter(is_generic).count();
    let room = if wanted.names_functions() {
        usize::MAX
    } else {
        1 + 2 * MOST_GENERIC_CALLS / generic.max(1)
    };
    let entry = |(index, (function, name)): (usize, (&Function, String))| {
        let refusal = wanted.refusal(&name, &function.span).or(match wanted {
            _ if function.is_unsafe && !wanted.names_functions() => {
                Some("it is an `unsafe fn`, whose callers have a contract to keep")
            }
            _ if function.is_derived && function.name == "clone" => Some("it is derived"),
            _ if harmless.has(function) => Some(Harmless::REASON),
            _ => None,
        });
        rust::Function {
            file: function.span.file.to_string_lossy().into_owned(),
            line: function.span.line,
            public: api.is_public(function),
            is_unsafe: function.is_unsafe,
            is_generic: !function.generics.is_empty(),
            is_constructor: matches!(function.owner, Owner::Type { of_trait: None, .. })
                && function.parameters.iter().all(|(name, _)| name != "self"),
            is_wanted: refusal.is_none(),
            is_sequence: false,
            call: refusal.map_or_else(
                || planner.entry(index, existing, room),
                |why| Err(why.into()),
            ),
            name,
        }
    };
    let named = api.functions.iter().zip(names(api));
    let mut functions: Vec<_> = named.enumerate().map(entry).collect();
    let types = api.types.iter().filter(|(_, own)| !own.is_imported);
    let named = types.filter_map(|(id, own)| Some((api.paths.get(id)?, *id, &own.span)));
    for (path, id, span) in named.sorted_by_key(|(path, ..)| &path.defined) {
        let name = format!("{}::{{sequences}}", path.defined);
        if path.public.is_some()
            && !api.is_unsized(id)
            && wanted.refusal(&name, span).is_none()
            && let Some(node) = planner.sequences(id, room)
        {
            functions.push(rust::Function {
                is_sequence: true,
                ..listed(name, span, Ok(node))
            });
        }
    }
    functions.extend(planner.examples(examples, wanted));
    (planner.graph, functions)
}

/// An entry that stands for no one function.
fn listed(name: String, span: &Span, call: Found) -> rust::Function {
    rust::Function {
        name,
        file: span.file.to_string_lossy().into_owned(),
        line: span.line,
        public: true,
        is_unsafe: false,
        is_generic: false,
        is_constructor: false,
        is_wanted: true,
        is_sequence: false,
        call,
    }
}

impl RustEntries {
    /// Whether the user has picked functions, which are then wanted whatever they reach.
    pub fn names_functions(&self) -> bool {
        matches!(self, Self::Matching(_) | Self::Named(_))
    }

    fn refusal(&self, name: &str, span: &Span) -> Option<&'static str> {
        let matches = |text: &String| name.contains(text) || span.file.ends_with(text);
        match self {
            Self::Matching(texts) if !texts.iter().any(matches) => {
                Some("--filter does not match it")
            }
            Self::Named(wanted) if !names_path(name, wanted) => Some("it is not the entry"),
            _ => None,
        }
    }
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
    /// Only an example can start the unsafe code in a macro, so those that do are always wanted.
    fn examples(&mut self, examples: &Examples, wanted: &RustEntries) -> Vec<rust::Function> {
        let (api, crate_name) = (self.api, &examples.name);
        let macros = examples.unsafe_macros.iter();
        let macros = macros
            .filter(|(name, _)| api.macros.contains(name))
            .collect_vec();
        let (mut functions, mut uses) = (Vec::new(), HashMap::new());
        for example in &examples.all {
            let count: &mut u32 = uses.entry(&example.title).or_default();
            *count += 1;
            let number = if *count > 1 {
                format!(" #{count}")
            } else {
                String::new()
            };
            let name = format!("{crate_name}::{{{}{number}}}", example.title);
            let is_wanted = match wanted {
                RustEntries::Unsound => {
                    macros.iter().any(|(name, _)| mentions(&example.code, name))
                }
                _ => wanted.refusal(&name, &example.span).is_none(),
            };
            if is_wanted {
                let call = self.example(example, crate_name);
                // Many need private items or other packages, and are no loss.
                functions.push(rust::Function {
                    is_wanted: false,
                    ..listed(name, &example.span, call)
                });
            }
        }
        for (name, span) in macros {
            let path = format!("{crate_name}::{name}!");
            let is_used = examples.all.iter().any(|own| mentions(&own.code, name));
            if !is_used && wanted.refusal(&path, span).is_none() {
                let reason = "it is a macro with unsafe code, and no test or example uses it";
                functions.push(listed(path, span, Err(reason.into())));
            }
        }
        functions
    }

    /// `room` is how many instances are planned in each of two ways: with other implementors, and with
    /// other elements.
    fn entry(&mut self, index: usize, existing: &Instances, room: usize) -> Found {
        let api = self.api;
        let function = &api.functions[index];
        let (mut instances, mut planned) = (Vec::new(), Vec::new());
        let existing = existing.of(api, function).into_iter().take(EXISTING);
        for fixed in existing
            .chain(generics::instances(api, function))
            .take(room)
        {
            let attempts = generics::attempts(api, function, &fixed, Elements::Owners);
            // A bound that no parameter has, such as `I::Item: Copy`, may rule out all owners.
            let numbers = generics::attempts(api, function, &fixed, Elements::Numbers);
            let all = attempts.iter().chain(numbers.first());
            let calls = Vec::from_iter(all.map(|types| self.call(index, types, None)));
            instances.push(self.graph.join(CALL, calls, Form::First));
            planned.extend(attempts.into_iter().next());
        }
        if let Some(types) = planned.first() {
            instances.extend(self.call_twice(index, types).map(Ok));
        }
        for elements in Elements::ALL.into_iter().take(room).skip(1) {
            // The sequences of a type vary its elements, at less cost than each method could.
            let is_method = matches!(&function.owner, Owner::Type { ty, .. } if matches!(ty.referent().kind, Kind::Own(_)));
            let is_covered =
                is_method && function.inherited > 0 && elements != Elements::Misbehaving;
            if is_covered || !api.is_public(function) {
                continue;
            }
            let attempts = generics::attempts(api, function, &Bindings::new(), elements);
            if let Some(types) = attempts
                .into_iter()
                .next()
                .filter(|own| !planned.contains(own))
                && let Ok(node) = self.call(index, &types, None)
            {
                self.graph.optional.entry(elements).or_default().push(node);
                // In a large crate only the first few are run.
                let at = match elements {
                    Elements::Misbehaving => 1,
                    Elements::Empty => 2,
                    _ => usize::MAX,
                };
                instances.insert(at.min(instances.len()), Ok(node));
                planned.push(types);
            }
        }
        let node = self.graph.join(CALL, instances, graph::choice)?;
        if !function.generics.is_empty() {
            self.graph.of_instances.insert(node);
        }
        Ok(node)
    }
}
