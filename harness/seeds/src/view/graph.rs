//! The objects of an input as a small graph, for drawing.

use ucsan_model::{Object, ObjectField, Type};

use super::leaves::{Form, Leaf};
use super::objects::View;

const NODE_LIMIT: usize = 24;
const FIELD_LIMIT: usize = 12;

impl View<'_> {
    /// The first node holds the parameters, globals and results; each other is a pointer's object.
    pub fn graph(&self) -> Vec<Object> {
        let is_pointee = |&i: &usize| self.input.objects[i].pointer().is_some();
        let (mut pointees, roots): (Vec<_>, Vec<_>) = (0..self.objects.len()).partition(is_pointee);
        pointees.truncate(NODE_LIMIT);
        let fields = |object: usize, prefix: &str| -> Vec<ObjectField> {
            let node_behind = |leaf: &Leaf| {
                let (to, _) = self.target(object, leaf.offset).destination()?;
                (leaf.form == Form::Pointer).then_some(pointees.binary_search(&to).ok()? + 1)
            };
            let field = |leaf: &Leaf| {
                let binding = self.binding(object, leaf, 32);
                let name = binding.name.strip_prefix(prefix).unwrap_or(&binding.name);
                ObjectField {
                    name: name.trim_start_matches("->").trim_start_matches('.').into(),
                    value: binding.value,
                    target: node_behind(leaf),
                }
            };
            let leaves = &self.objects[object].leaves;
            leaves.iter().take(FIELD_LIMIT).map(field).collect()
        };
        let inputs = roots.into_iter().flat_map(|root| fields(root, ""));
        let mut nodes = vec![Object {
            name: "input".into(),
            fields: inputs.take(NODE_LIMIT).collect(),
        }];
        nodes.extend(pointees.iter().map(|&object| Object {
            name: (self.objects[object].ty.as_ref()).map_or("bytes".into(), Type::name),
            fields: fields(object, &self.handle(object)),
        }));
        nodes
    }
}
