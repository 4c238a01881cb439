//! Writes the source files of a driver from a plan.

use std::collections::HashSet;
use std::fmt::Write;

use ucsan_model::driver::{Driver, Function, Make, PANIC_CODE};

use super::entries::{self, RustEntries};
use super::graph::Graph;
use super::harmless::Harmless;
use super::instances::Instances;
use super::selection::Selection;
use crate::rust::api::{Api, identifier};
use crate::rust::examples::Examples;
use crate::rust::source::DOUBLES;

/// The file that the driver's crate starts from.
pub const DRIVER_ROOT: &str = "driver.rs";

const MODULES: [(&str, &str); 5] = [
    ("doubles.rs", DOUBLES),
    ("input.rs", include_str!("../driver/input.rs")),
    ("system.rs", include_str!("../driver/system.rs")),
    ("usage.rs", include_str!("../driver/usage.rs")),
    ("watch.rs", include_str!("../driver/watch.rs")),
];

/// This is all on the first line, so that node `i` is on line `i + 2`.
const HEADER: &str = "#![feature(specialization)] #![no_main] \
    mod doubles; mod input; mod system; mod usage; mod watch; \
    use {doubles::*, input::answer, usage::Usage, watch::{Shown, Watched}};";

/// Each call of a generic function is an instance that is compiled and instrumented anew, so a crate with
/// hundreds of them would take gigabytes. A driver with more calls runs generic code at fewer types.
pub(super) const MOST_GENERIC_CALLS: usize = 700;

/// Every call that was thought of for a crate's functions, less what the compiler has refused.
pub struct Plan {
    graph: Graph,
    /// Their calls are nodes of `graph`.
    functions: Vec<Function>,
    /// The nodes whose source has been parsed.
    parsed: HashSet<usize>,
}

/// The runtime's codes for the faults that a driver checks for itself.
pub struct CheckCodes {
    pub invalid_value: u8,
    pub misaligned: u8,
}

/// A driver that has yet to be compiled.
pub struct Draft {
    pub driver: Driver,
    source: String,
    /// For each node of the driver, the node of the plan that it stands for.
    origins: Vec<usize>,
}

impl Plan {
    pub fn new(
        api: &Api,
        existing: &Instances,
        harmless: &Harmless,
        examples: &Examples,
        wanted: &RustEntries,
    ) -> Self {
        let (graph, functions) = entries::plan(api, existing, harmless, examples, wanted);
        let parsed = HashSet::new();
        let mut plan = Self {
            graph,
            functions,
            parsed,
        };
        plan.shrink(MOST_GENERIC_CALLS);
        plan
    }

    /// Leaves out the least telling instances until there are at most so many generic calls. Before a
    /// function is left with only one, the private generic functions go.
    fn shrink(&mut self, most: usize) {
        for instances in [8, 4, 3, 2] {
            if self.generic_calls() <= most {
                return;
            }
            self.graph.most_instances = Some(instances);
        }
        if self.generic_calls() > most {
            for function in &mut self.functions {
                if function.is_generic && !function.public {
                    function.call = Err("it is private, and the driver has no room for it".into());
                }
            }
        }
        if self.generic_calls() > most {
            self.graph.most_instances = Some(1);
        }
    }

    fn generic_calls(&self) -> usize {
        let is_generic = |make: &&Make| match make {
            Make::Call(call) | Make::Step(call) => self.functions[call.function].is_generic,
            _ => false,
        };
        let selection = self.select(&self.calls());
        selection.nodes.iter().filter(is_generic).count()
    }

    /// Those of these nodes that have not been refused, with all that they need.
    fn select(&self, roots: &[usize]) -> Selection<'_> {
        let mut selection = Selection::of(&self.graph);
        for &node in roots {
            _ = selection.add(node);
        }
        selection
    }

    fn calls(&self) -> Vec<usize> {
        Vec::from_iter(self.functions.iter().flat_map(|own| own.call.clone()))
    }

    pub fn has_examples(&self) -> bool {
        !self.graph.examples.is_empty()
    }

    /// A draft of nothing but the crate's examples. They must compile while it is still closed.
    pub fn draft_examples(&self, codes: &CheckCodes) -> Draft {
        let selection = self.select(&self.graph.examples);
        Draft::new(
            &selection.source(),
            selection.origins,
            Driver::default(),
            codes,
        )
    }

    /// Notes that the compiler has seen a draft.
    pub fn note_tried(&mut self, draft: &Draft) {
        self.graph.tried.extend(&draft.origins);
    }

    /// A draft, only to be checked, of all that could take the place of what has been refused.
    pub fn draft_alternatives(&mut self, codes: &CheckCodes) -> Option<Draft> {
        loop {
            let (source, origins) = Selection::of(&self.graph).alternatives(&self.calls())?;
            let draft = Draft::new(&source, origins, Driver::default(), codes);
            if !self.refuse_malformed(&draft) {
                return Some(draft);
            }
        }
    }

    /// Refuses the nodes of a draft that do not parse, as when a type has no name, and says whether
    /// there were any. rustc would stop at the first.
    pub fn refuse_malformed(&mut self, draft: &Draft) -> bool {
        let mut has_refused = false;
        for (line, node) in draft.lines() {
            if self.parsed.insert(node) && syn::parse_file(line).is_err() {
                self.refuse(node, "a type in its call has no name".into(), false);
                has_refused = true;
            }
        }
        has_refused
    }

    /// Whether the driver needs a copy of the crate in which everything is public.
    pub fn calls_private(&self) -> bool {
        (self.functions.iter()).any(|own| own.call.is_ok() && !own.public)
    }

    /// Leaves a node, and all that needs it, out of later drafts.
    /// `is_borrowing` says that its types were right, and only its lifetimes wrong.
    pub fn refuse(&mut self, node: usize, reason: String, is_borrowing: bool) {
        self.graph.refuse(node, reason, is_borrowing);
    }

    /// Leaves out the most unusual of the remaining instances, after an error that names no node,
    /// as a failed assertion about a type's size does. The last to go are all generic functions and
    /// sequences. False if none remains.
    pub fn simplify(&mut self) -> bool {
        if self.graph.simplify() {
            return true;
        }
        let mut has_changed = false;
        for function in &mut self.functions {
            if function.call.is_ok() && (function.is_generic || function.is_sequence) {
                function.call = Err("an instance of some generic function does not compile".into());
                has_changed = true;
            }
        }
        has_changed
    }

    pub fn draft(&self, crate_name: &str, codes: &CheckCodes) -> Draft {
        let mut selection = Selection::of(&self.graph);
        let mut functions = self.functions.clone();
        let mut entries = String::new();
        for (index, Function { name, call, .. }) in functions.iter_mut().enumerate() {
            *call = call.clone().and_then(|call| selection.add(call));
            if let Ok(call) = call {
                let _ = writeln!(
                    entries,
                    "#[export_name = {name:?}] fn e{index}() {{ system::run(n{call}) }}"
                );
            }
        }
        let source = selection.source() + &entries;
        let driver = Driver {
            name: identifier(crate_name),
            functions,
            nodes: selection.nodes,
            ..Driver::default()
        };
        Draft::new(&source, selection.origins, driver, codes)
    }
}

impl Draft {
    fn new(nodes: &str, origins: Vec<usize>, driver: Driver, codes: &CheckCodes) -> Self {
        Self {
            source: format!(
                "{HEADER}\n{nodes}const PANIC_CODE: i32 = {PANIC_CODE};\n\
                 const INVALID_VALUE: u8 = {};\nconst MISALIGNED: u8 = {};\n",
                codes.invalid_value, codes.misaligned,
            ),
            driver,
            origins,
        }
    }

    /// The name and text of each source file.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        MODULES.into_iter().chain([(DRIVER_ROOT, &*self.source)])
    }

    /// Whether the driver has a module of this name, which hides a crate that has it too.
    pub(crate) fn has_module(name: &str) -> bool {
        (MODULES.iter()).any(|(file, _)| file.strip_suffix(".rs") == Some(name))
    }

    /// The node of the plan that a line of [`DRIVER_ROOT`] was written for.
    pub fn node_at(&self, line: usize) -> Option<usize> {
        self.origins.get(line.checked_sub(2)?).copied()
    }

    /// The nodes of the plan that call the crate's function which holds this line.
    pub fn nodes_calling(&self, file: &str, line: u32) -> Vec<usize> {
        let functions = self.driver.functions.iter().enumerate();
        let above = functions.filter(|(_, own)| own.file == file && own.line <= line);
        let Some((index, _)) = above.max_by_key(|(_, own)| own.line) else {
            return Vec::new();
        };
        let calls_it = |make: &Make| match make {
            Make::Call(call) | Make::Step(call) => call.function == index,
            Make::Code { function, .. } => *function == Some(index),
            _ => false,
        };
        let nodes = self.driver.nodes.iter().zip(&self.origins);
        Vec::from_iter(
            nodes
                .filter(|(make, _)| calls_it(make))
                .map(|(_, &node)| node),
        )
    }

    /// The nodes of the plan that name the instance to which a constant belongs. `path` is as rustc
    /// writes it, such as `demo::Ring::<2>::CHECK`.
    pub fn nodes_with(&self, path: &str) -> Vec<usize> {
        last_instance_in(&plain(path))
            .map_or_else(Vec::new, |instance| self.nodes_containing(instance))
    }

    /// The nodes of the plan that give any item the generic arguments of that instance.
    pub fn nodes_with_arguments_of(&self, path: &str) -> Vec<usize> {
        let path = plain(path);
        let instance = last_instance_in(&path).unwrap_or_default();
        (instance.find('<')).map_or_else(Vec::new, |at| self.nodes_containing(&instance[at..]))
    }

    fn nodes_containing(&self, text: &str) -> Vec<usize> {
        let naming = self.lines().filter(|(line, _)| plain(line).contains(text));
        Vec::from_iter(naming.map(|(_, node)| node))
    }

    /// The source of each node, with the node of the plan that it stands for.
    fn lines(&self) -> impl Iterator<Item = (&str, usize)> {
        let lines = self.source.lines().skip(1);
        lines.zip(self.origins.iter().copied())
    }
}

/// Spells types in one way, whether rustc or the driver wrote them.
fn plain(text: &str) -> String {
    text.replace("::<", "<").replace("doubles::", "")
}

/// Of the names in a path that have generic arguments, the one that ends last, with those.
fn last_instance_in(path: &str) -> Option<&str> {
    let (mut open, mut found) = (Vec::new(), None);
    for (at, character) in path.char_indices() {
        if character == '<' {
            let before = path[..at].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
            open.push((before.len() < at).then_some(before.len()));
        } else if character == '>'
            && !path[..at].ends_with('-')
            && let Some(Some(start)) = open.pop()
        {
            found = Some(&path[start..=at]);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use ucsan_model::driver::{Call, Handling};

    use super::super::graph::{CALL, Form, choice};
    use super::*;

    /// A public and a private generic function, each with ten instances.
    fn plan() -> Plan {
        let mut graph = Graph::default();
        let function = |index: usize| {
            let instance = |number: usize| {
                let call = Call {
                    callee: format!("f{index}::<{number}>"),
                    function: index,
                    arguments: Vec::new(),
                    may_panic: false,
                    is_unsafe: false,
                    is_async: false,
                    result: Handling::Read,
                };
                graph.add(CALL, Form::Make(Make::Call(call)))
            };
            let instances = (0..10).map(instance).collect();
            let node = graph.add(CALL, choice(instances));
            graph.of_instances.insert(node);
            Function {
                name: format!("f{index}"),
                file: String::new(),
                line: 1,
                public: index == 0,
                is_unsafe: false,
                is_generic: true,
                is_constructor: false,
                is_wanted: true,
                is_sequence: false,
                call: Ok(node),
            }
        };
        let functions = (0..2).map(function).collect();
        let parsed = HashSet::new();
        Plan {
            graph,
            functions,
            parsed,
        }
    }

    #[test]
    fn a_large_driver_loses_instances_and_then_private_functions() {
        for (most, calls, has_private) in
            [(20, 20, true), (7, 6, true), (3, 2, false), (0, 1, false)]
        {
            let mut plan = plan();
            plan.shrink(most);
            assert_eq!(
                (plan.generic_calls(), plan.calls_private()),
                (calls, has_private)
            );
        }
    }
}
