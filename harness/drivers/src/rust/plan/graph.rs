//! Every way to build a value that was thought of, and the driver that is left of them once the
//! compiler has refused some.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use indexmap::IndexSet;
use itertools::Itertools;
use ucsan_model::driver::{CALL_PREFIX, Make};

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
    nodes: IndexSet<(String, Form)>,
    refused: HashMap<usize, String>,
    /// The node that defines each stand-in, by its name.
    stand_ins: HashMap<String, usize>,
    /// For each node, the definitions of the stand-ins that its source names.
    definitions: Vec<Vec<usize>>,
    /// For a call that lends its arguments, the same call with arguments that live for ever.
    pub leaking: HashMap<usize, usize>,
    /// The calls and sequences at further instances, which the driver can do without.
    pub optional: BTreeMap<Elements, Vec<usize>>,
    /// So it can without those that hold the code of an example.
    pub examples: Vec<usize>,
}

/// The nodes that some roots need.
pub(super) struct Selection<'a> {
    graph: &'a Graph,
    pub nodes: Vec<Make>,
    /// For each of `nodes`, the one of the graph that it stands for.
    pub origins: Vec<usize>,
    visited: HashMap<usize, Found>,
    faults: HashMap<usize, Option<String>>,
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

    /// Leaves out the instances that only vary the elements, the least telling first, until `roots`
    /// need at most so many nodes.
    pub fn shrink(&mut self, roots: &[usize], most: usize) {
        for elements in [Elements::Shifted, Elements::Numbers, Elements::Empty] {
            let mut selection = self.selection();
            for &root in roots {
                _ = selection.add(root);
            }
            if selection.nodes.len() <= most {
                return;
            }
            for node in self.optional.remove(&elements).unwrap_or_default() {
                self.refuse(node, "the driver has no room for it".into(), false);
            }
        }
    }

    pub fn selection(&self) -> Selection<'_> {
        Selection {
            graph: self,
            nodes: Vec::new(),
            origins: Vec::new(),
            visited: HashMap::new(),
            faults: HashMap::new(),
        }
    }
}

pub(super) fn choice(options: Vec<usize>) -> Form {
    Form::Make(Make::Choice(options))
}

impl Selection<'_> {
    /// The reason why a node cannot be had, if there is one.
    fn fault(&mut self, node: usize) -> Option<String> {
        let graph = self.graph;
        if let Some(reason) = graph.refused.get(&node) {
            return Some(reason.clone());
        }
        if let Some(known) = self.faults.get(&node) {
            return known.clone();
        }
        let found = match &graph.nodes[node].1 {
            Form::First(options) | Form::Make(Make::Choice(options)) => {
                let all: Option<Vec<_>> = options.iter().map(|&node| self.fault(node)).collect();
                all.and_then(|all| all.into_iter().next())
            }
            Form::Make(Make::Steps { start, .. }) => self.fault(*start),
            Form::Make(Make::Sequence { start, steps }) => self.fault(*start).or_else(|| {
                let all: Option<Vec<_>> = steps.iter().map(|&node| self.fault(node)).collect();
                all.and_then(|all| all.into_iter().next())
            }),
            Form::Make(make) => make.parts().into_iter().find_map(|part| self.fault(part)),
        };
        let found = found.or_else(|| {
            graph.definitions[node]
                .iter()
                .find_map(|&own| self.fault(own))
        });
        self.faults.insert(node, found.clone());
        found
    }

    /// Adds a node of the graph with all that it needs, and returns its index in `nodes`.
    pub fn add(&mut self, node: usize) -> Found {
        if let Some(known) = self.visited.get(&node) {
            return known.clone();
        }
        if let Some(fault) = self.fault(node) {
            return Err(fault);
        }
        let mut form = self.graph.nodes[node].1.clone();
        if let Form::First(options)
        | Form::Make(
            Make::Choice(options)
            | Make::Steps { steps: options, .. }
            | Make::Sequence { steps: options, .. },
        ) = &mut form
        {
            options.retain(|&option| self.fault(option).is_none());
        }
        let found = match form {
            Form::First(options) => self.add(options[0]),
            Form::Make(Make::Choice(options)) if options.len() == 1 => self.add(options[0]),
            Form::Make(Make::Steps { start, steps, .. }) if steps.is_empty() => self.add(start),
            Form::Make(mut make) => {
                for &definition in &self.graph.definitions[node] {
                    self.add(definition)?;
                }
                for part in make.parts_mut() {
                    *part = self.add(*part)?;
                }
                self.nodes.push(make);
                self.origins.push(node);
                Ok(self.nodes.len() - 1)
            }
        };
        self.visited.insert(node, found.clone());
        found
    }

    /// Writes one function to a line, so that an error's line tells its node.
    pub fn source(&self) -> String {
        let mut text = String::new();
        for (index, (make, &origin)) in self.nodes.iter().zip(&self.origins).enumerate() {
            let signature = &self.graph.nodes[origin].0;
            if let Make::StandIn { source, .. } = make {
                let _ = writeln!(text, "{source}");
                continue;
            }
            if signature == CALL || matches!(make, Make::Step(_)) {
                let _ = write!(text, "#[export_name = \"{CALL_PREFIX}{index}\"] ");
            }
            let body = driver_code(make);
            let result = if signature.starts_with(STEP) {
                " value"
            } else {
                ""
            };
            let _ = writeln!(text, "fn n{index}{signature} {{ {body}{result} }}");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_driver_loses_its_least_telling_instances() {
        let mut graph = Graph::default();
        let instance = |elements: Elements| {
            let node = graph.add(CALL, Form::Make(Make::Scalar(format!("{elements:?}"))));
            graph.optional.entry(elements).or_default().push(node);
            node
        };
        let instances = Elements::ALL.map(instance);
        let root = graph.add(CALL, choice(instances.into()));
        for (most, kept) in [(6, 5), (5, 4), (0, 2)] {
            graph.shrink(&[root], most);
            let mut selection = graph.selection();
            selection.add(root).unwrap();
            assert_eq!(selection.origins, [&instances[..kept], &[root]].concat());
        }
    }
}
