//! Every way to build a value that was thought of, and what the compiler has made of each.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexSet;
use itertools::Itertools;
use ucsan_model::driver::Make;

use super::generics::Elements;
use crate::rust::api::names_in;
use crate::rust::source::driver_code;

/// A node, or why there is none.
pub(super) type Found = Result<usize, String>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Make(Make),
    /// The first of these nodes that compiles.
    First(Vec<usize>),
}

/// The signature of the nodes that lead to an entry's call.
pub(super) const CALL: &str = "()";

/// Begins the signature of a step that takes a value and gives it back.
pub(super) const STEP: &str = "(mut value: ";

#[derive(Default)]
pub(super) struct Graph {
    /// Each node has the signature of its function, from the parameters on.
    pub nodes: IndexSet<(String, Form)>,
    pub refused: HashMap<usize, String>,
    /// The nodes that the compiler has seen.
    pub tried: HashSet<usize>,
    /// The node that defines each stand-in, by its name.
    stand_ins: HashMap<String, usize>,
    /// For each node, the definitions of the stand-ins that its source names.
    pub definitions: Vec<Vec<usize>>,
    /// For a call, the nodes that read its result. It can do without them.
    pub watchers: HashMap<usize, Vec<usize>>,
    /// For a call that lends its arguments, the same call with arguments that live for ever.
    pub leaking: HashMap<usize, usize>,
    /// The calls and sequences at further instances, which the driver can do without.
    pub optional: BTreeMap<Elements, Vec<usize>>,
    /// So it can without those that hold the code of an example.
    pub examples: Vec<usize>,
    /// The calls that give a function a const argument, which it may assert something of.
    pub with_constants: Vec<usize>,
    /// How many instances of one function or sequence a driver has, if it has no room for all.
    pub most_instances: Option<usize>,
    /// The choices that are among instances, which that limit shortens.
    pub of_instances: HashSet<usize>,
}

impl Graph {
    /// The stand-ins that it names must have been added.
    pub fn add(&mut self, signature: &str, form: Form) -> usize {
        let (node, is_new) = self.nodes.insert_full((signature.to_owned(), form));
        if !is_new {
            return node;
        }
        let mut definitions = Vec::new();
        if let Form::Make(make) = &self.nodes[node].1 {
            let source = driver_code(make);
            let names = names_in(signature).chain(names_in(&source));
            definitions.extend(names.filter_map(|name| self.stand_ins.get(name)).unique());
            if let Make::StandIn { name, .. } = make {
                self.stand_ins.insert(name.clone(), node);
            }
        }
        self.definitions.push(definitions);
        node
    }

    pub fn has_stand_in(&self, name: &str) -> bool {
        self.stand_ins.contains_key(name)
    }

    /// Joins those of several attempts that came to something.
    pub fn join(
        &mut self,
        signature: &str,
        attempts: Vec<Found>,
        form: fn(Vec<usize>) -> Form,
    ) -> Found {
        let nodes = attempts.iter().flatten().copied().unique().collect_vec();
        match nodes[..] {
            [] => (attempts.into_iter().next()).unwrap_or_else(|| Err("no type fits".into())),
            [one] => Ok(one),
            _ => Ok(self.add(signature, form(nodes))),
        }
    }

    pub fn refuse(&mut self, node: usize, reason: String, is_borrowing: bool) {
        if !is_borrowing && let Some(&twin) = self.leaking.get(&node) {
            self.refused.entry(twin).or_insert(reason.clone());
        }
        self.refused.entry(node).or_insert(reason);
    }

    pub fn simplify(&mut self) -> bool {
        let mut nodes = std::mem::take(&mut self.examples);
        if nodes.is_empty() {
            nodes = self.optional.remove(&Elements::Lengths).unwrap_or_default();
        }
        if nodes.is_empty() {
            nodes = std::mem::take(&mut self.with_constants);
        }
        if nodes.is_empty() {
            let Some((_, instances)) = self.optional.pop_last() else {
                return false;
            };
            nodes = instances;
        }
        for node in nodes {
            self.refuse(node, "an instance of it does not compile".into(), false);
        }
        true
    }
}

pub(super) fn choice(options: Vec<usize>) -> Form {
    Form::Make(Make::Choice(options))
}
