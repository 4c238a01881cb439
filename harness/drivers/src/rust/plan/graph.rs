//! Every way to build a value that was thought of, and the driver that is left of them once the
//! compiler has refused some.

use std::collections::HashMap;
use std::fmt::Write;

use ucsan_model::driver::{CALL_PREFIX, Make};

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

#[derive(Default)]
pub(super) struct Graph {
    /// Each node has the signature of its function, from the parameters on.
    nodes: Vec<(String, Form)>,
    known: HashMap<(String, Form), usize>,
    refused: HashMap<usize, String>,
}

/// The nodes that some roots need.
pub(super) struct Selection<'a> {
    graph: &'a Graph,
    pub nodes: Vec<Make>,
    /// For each of `nodes`, the one of the graph that it stands for.
    pub origins: Vec<usize>,
    visited: HashMap<usize, Found>,
}

impl Graph {
    pub fn add(&mut self, signature: &str, form: Form) -> usize {
        let node = (signature.to_owned(), form);
        *self.known.entry(node.clone()).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// Joins those of several attempts that came to something.
    pub fn join(
        &mut self,
        signature: &str,
        attempts: Vec<Found>,
        form: fn(Vec<usize>) -> Form,
    ) -> Found {
        let mut nodes = Vec::new();
        for &node in attempts.iter().flatten() {
            if !nodes.contains(&node) {
                nodes.push(node);
            }
        }
        match nodes[..] {
            [] => (attempts.into_iter().next()).unwrap_or_else(|| Err("no type fits".into())),
            [one] => Ok(one),
            _ => Ok(self.add(signature, form(nodes))),
        }
    }

    pub fn refuse(&mut self, node: usize, reason: String) {
        self.refused.entry(node).or_insert(reason);
    }

    pub fn selection(&self) -> Selection<'_> {
        Selection {
            graph: self,
            nodes: Vec::new(),
            origins: Vec::new(),
            visited: HashMap::new(),
        }
    }

    /// The reason why a node cannot be had, if there is one.
    fn fault(&self, node: usize, memo: &mut HashMap<usize, Option<String>>) -> Option<String> {
        if let Some(known) = memo.get(&node) {
            return known.clone();
        }
        let mut fault = |node: usize| self.fault(node, memo);
        let found = self
            .refused
            .get(&node)
            .cloned()
            .or_else(|| match &self.nodes[node].1 {
                Form::First(options) | Form::Make(Make::Choice(options)) => {
                    let all: Option<Vec<_>> = options.iter().map(|&node| fault(node)).collect();
                    all?.into_iter().next()
                }
                Form::Make(Make::Steps { start, .. }) => fault(*start),
                Form::Make(make) => make.parts().into_iter().find_map(fault),
            });
        memo.insert(node, found.clone());
        found
    }
}

pub(super) fn choice(options: Vec<usize>) -> Form {
    Form::Make(Make::Choice(options))
}

impl Selection<'_> {
    /// Returns the root's index in `nodes`.
    pub fn add(&mut self, root: usize) -> Found {
        self.visit(root, &mut HashMap::new())
    }

    fn visit(&mut self, node: usize, faults: &mut HashMap<usize, Option<String>>) -> Found {
        if let Some(known) = self.visited.get(&node) {
            return known.clone();
        }
        let graph = self.graph;
        if let Some(fault) = graph.fault(node, faults) {
            return Err(fault);
        }
        let mut form = graph.nodes[node].1.clone();
        if let Form::First(options)
        | Form::Make(Make::Choice(options) | Make::Steps { steps: options, .. }) = &mut form
        {
            options.retain(|&option| graph.fault(option, faults).is_none());
        }
        let found = match form {
            Form::First(options) => self.visit(options[0], faults),
            Form::Make(Make::Choice(options)) if options.len() == 1 => {
                self.visit(options[0], faults)
            }
            Form::Make(Make::Steps { start, steps, .. }) if steps.is_empty() => {
                self.visit(start, faults)
            }
            Form::Make(mut make) => {
                for part in make.parts_mut() {
                    *part = self.visit(*part, faults)?;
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
            if signature == CALL {
                let _ = write!(text, "#[export_name = \"{CALL_PREFIX}{index}\"] ");
            }
            let _ = writeln!(text, "fn n{index}{signature} {{ {} }}", driver_code(make));
        }
        text
    }
}
