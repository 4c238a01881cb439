//! The objects of an input as a small graph, for drawing.

use ucsan_explorer::Origin;

use super::{Form, Path, Target, View};
use crate::{Node, NodeField};

const NODE_LIMIT: usize = 24;
const FIELD_LIMIT: usize = 12;

impl View<'_> {
    /// The first node holds the parameters, globals and results; each other is a pointer's object.
    pub fn graph(&self) -> Vec<Node> {
        let is_pointee =
            |&i: &usize| matches!(self.input.objects[i].origin, Origin::Pointee { .. });
        let (mut pointees, roots): (Vec<_>, Vec<_>) = (0..self.objects.len()).partition(is_pointee);
        pointees.truncate(NODE_LIMIT);
        let fields = |object: usize, prefix: &str| -> Vec<NodeField> {
            let field = |leaf: &super::Leaf| {
                let binding = self.binding(object, leaf, 32);
                let target = match (leaf.form, self.target(object, leaf.offset)) {
                    (Form::Pointer, Target::Own(to) | Target::Shared(to, _)) => Some(to),
                    _ => None,
                };
                let name = binding.name.strip_prefix(prefix).unwrap_or(&binding.name);
                NodeField {
                    name: name
                        .trim_start_matches("->")
                        .trim_start_matches('.')
                        .to_owned(),
                    value: binding.value,
                    target: target.and_then(|to| Some(pointees.binary_search(&to).ok()? + 1)),
                }
            };
            self.objects[object]
                .leaves
                .iter()
                .take(FIELD_LIMIT)
                .map(field)
                .collect()
        };
        let inputs = roots.into_iter().flat_map(|root| fields(root, ""));
        let mut nodes = vec![Node {
            name: "input".into(),
            fields: inputs.take(NODE_LIMIT).collect(),
        }];
        nodes.extend(pointees.iter().map(|&object| {
            let typed = &self.objects[object];
            let (Path::Plain(prefix) | Path::Behind(prefix)) = &typed.path;
            Node {
                name: typed
                    .ty
                    .as_ref()
                    .map_or_else(|| "bytes".into(), |ty| ty.name()),
                fields: fields(object, prefix),
            }
        }));
        nodes
    }
}
