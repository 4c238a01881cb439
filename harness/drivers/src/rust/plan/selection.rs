//! The nodes of a graph that are left for a driver once the compiler has refused some.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use ucsan_model::driver::{CALL_PREFIX, Make};

use super::graph::{CALL, Form, Found, Graph, STEP};
use crate::rust::source::driver_code;

/// The nodes that some roots need.
pub(super) struct Selection<'a> {
    graph: &'a Graph,
    pub nodes: Vec<Make>,
    /// For each of `nodes`, the one of the graph that it stands for.
    pub origins: Vec<usize>,
    visited: HashMap<usize, Found>,
    faults: HashMap<usize, Option<String>>,
}

impl<'a> Selection<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        Self {
            graph,
            nodes: Vec::new(),
            origins: Vec::new(),
            visited: HashMap::new(),
            faults: HashMap::new(),
        }
    }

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

    /// How many of the options of a node that compile are used.
    fn most_options(&self, node: usize) -> usize {
        let graph = self.graph;
        match (&graph.nodes[node].1, graph.most_instances) {
            (Form::First(_), _) => 1,
            (Form::Make(Make::Choice(_)), Some(most)) if graph.of_instances.contains(&node) => most,
            _ => usize::MAX,
        }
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
            options.truncate(self.most_options(node));
        }
        let found = match form {
            Form::First(options) => self.add(options[0]),
            Form::Make(Make::Choice(options)) if options.len() == 1 => self.add(options[0]),
            Form::Make(Make::Steps { start, steps, .. }) if steps.is_empty() => self.add(start),
            Form::Make(mut make) => {
                for &definition in &self.graph.definitions[node] {
                    self.add(definition)?;
                }
                for &watcher in self.graph.watchers.get(&node).into_iter().flatten() {
                    _ = self.add(watcher);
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
        // What the constructors of a sequence reach counts as much as what its steps do.
        let mut constructors = HashSet::<usize>::new();
        for make in &self.nodes {
            if let Make::Sequence { start, .. } = make {
                constructors.insert(*start);
                if let Make::Choice(options) = &self.nodes[*start] {
                    constructors.extend(options);
                }
            }
        }
        let mut text = String::new();
        for (index, (make, &origin)) in self.nodes.iter().zip(&self.origins).enumerate() {
            let signature = &self.graph.nodes[origin].0;
            if signature == CALL || matches!(make, Make::Step(_)) || constructors.contains(&index) {
                let _ = write!(text, "#[export_name = \"{CALL_PREFIX}{index}\"] ");
            }
            text += &line(index, signature, make);
        }
        text
    }

    /// Source in which the compiler sees at once every node that could take the place of a refused
    /// one, with the node of each line. Without it, each alternative would cost a round of its own.
    /// None if there are no such nodes.
    pub fn alternatives(&mut self, roots: &[usize]) -> Option<(String, Vec<usize>)> {
        let graph = self.graph;
        let mut settled = BTreeMap::new();
        for &root in roots {
            self.is_settled(root, &mut settled);
        }
        let (mut text, mut origins, mut declared) = (String::new(), Vec::new(), BTreeSet::new());
        for &node in settled.keys() {
            let (signature, Form::Make(make)) = &graph.nodes[node] else {
                continue;
            };
            let is_new = !graph.tried.contains(&node);
            match make {
                Make::StandIn { .. } => {}
                Make::Code { .. } | Make::Call(_) | Make::Step(_) | Make::Watcher(_) if is_new => {
                    declared.extend(make.parts());
                }
                _ => {
                    declared.extend(is_new.then_some(node));
                    continue;
                }
            }
            text += &line(node, signature, make);
            origins.push(node);
        }
        for node in &origins {
            declared.remove(node);
        }
        // A function compiles or not whatever the bodies of those that it calls.
        for &node in &declared {
            let _ = writeln!(text, "fn n{node}{} {{ loop {{}} }}", graph.nodes[node].0);
        }
        origins.extend(declared);
        let is_known = origins.iter().all(|node| graph.tried.contains(node));
        (!is_known).then_some((text, origins))
    }

    /// Whether the compiler has accepted a node and all that it needs. `known` gets each node that
    /// is needed or may come to be.
    fn is_settled(&mut self, node: usize, known: &mut BTreeMap<usize, bool>) -> bool {
        let graph = self.graph;
        if let Some(&is_settled) = known.get(&node) {
            return is_settled;
        } else if self.fault(node).is_some() {
            return true;
        }
        let mut is_settled = true;
        match &graph.nodes[node].1 {
            Form::First(options) | Form::Make(Make::Choice(options)) => {
                let mut wanted = self.most_options(node);
                for &option in options {
                    if wanted > 0 && self.fault(option).is_none() {
                        let is_sure = self.is_settled(option, known);
                        wanted -= usize::from(is_sure);
                        is_settled &= is_sure;
                    }
                }
            }
            Form::Make(make) => {
                is_settled = graph.tried.contains(&node);
                for &part in make.parts().iter().chain(&graph.definitions[node]) {
                    is_settled &= self.is_settled(part, known);
                }
                for &watcher in graph.watchers.get(&node).into_iter().flatten() {
                    self.is_settled(watcher, known);
                }
            }
        }
        known.insert(node, is_settled);
        is_settled
    }
}

/// The source of a node whose function has this number.
fn line(number: usize, signature: &str, make: &Make) -> String {
    let code = driver_code(make);
    match make {
        Make::StandIn { .. } | Make::Watcher(_) => code + "\n",
        _ if signature.starts_with(STEP) => format!("fn n{number}{signature} {{ {code} value }}\n"),
        _ => format!("fn n{number}{signature} {{ {code} }}\n"),
    }
}
