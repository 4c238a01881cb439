//! The objects of an input as a small graph, for drawing.

use ucsan_model::Origin;

use super::{Form, Target, View};
use ucsan_model::{Object, ObjectField};

const NODE_LIMIT: usize = 24;
const FIELD_LIMIT: usize = 12;

impl View<'_> {
    /// The first node holds the parameters, globals and results; each other is a pointer's object.
    pub fn graph(&self) -> Vec<Object> {
        let is_pointee =
            |&i: &usize| matches!(self.input.objects[i].origin, Origin::Pointee { .. });
        let (mut pointees, roots): (Vec<_>, Vec<_>) = (0..self.objects.len()).partition(is_pointee);
        pointees.truncate(NODE_LIMIT);
        let fields = |object: usize, prefix: &str| -> Vec<ObjectField> {
            let field = |leaf: &super::Leaf| {
                let binding = self.binding(object, leaf, 32);
                let target = match (leaf.form, self.target(object, leaf.offset)) {
                    (Form::Pointer, Target::Own(to) | Target::Shared(to, _)) => Some(to),
                    _ => None,
                };
                let name = binding.name.strip_prefix(prefix).unwrap_or(&binding.name);
                ObjectField {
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
        let mut nodes = vec![Object {
            name: "input".into(),
            fields: inputs.take(NODE_LIMIT).collect(),
        }];
        nodes.extend(pointees.iter().map(|&object| {
            let typed = &self.objects[object];
            Object {
                name: typed
                    .ty
                    .as_ref()
                    .map_or_else(|| "bytes".into(), |ty| ty.name()),
                fields: fields(object, &self.handle(object)),
            }
        }));
        nodes
    }
}
