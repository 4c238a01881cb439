//! Lets the driver read the public fields of a result, as its caller may.

use itertools::Itertools;
use ucsan_model::driver::Make;

use super::graph::Form;
use super::values::Planner;
use crate::rust::api::{Kind, Ty};

/// How many of the crate's types deep the fields are read.
const DEPTH: usize = 3;

impl Planner<'_> {
    /// A node for each of the crate's types within this one that has public fields.
    pub(super) fn watchers(&mut self, ty: &Ty) -> Vec<usize> {
        let mut nodes = Vec::new();
        let mut level = vec![ty.clone()];
        for _ in 0..DEPTH {
            let mut fields = Vec::new();
            while let Some(ty) = level.pop() {
                nodes.extend(self.watcher(&ty, &mut fields));
                level.extend(ty.args);
            }
            level = fields.into_iter().unique().collect();
        }
        nodes
    }

    /// Adds the types of the fields that it reads to `fields`.
    fn watcher(&mut self, ty: &Ty, fields: &mut Vec<Ty>) -> Option<usize> {
        let api = self.api;
        let is_unknown = |part: &Ty| {
            matches!(
                part.kind,
                Kind::Parameter(_) | Kind::Associated(_) | Kind::Foreign(_)
            )
        };
        let Kind::Own(id) = &ty.kind else { return None };
        let (definition, path) = (api.types.get(id)?, api.paths.get(id)?.public.as_ref()?);
        if definition.is_imported || ty.has(&is_unknown) {
            return None;
        }
        let bindings = definition.bindings_in(ty);
        let mut reads = String::new();
        for variant in &definition.variants {
            let open = if variant.public {
                &variant.fields
            } else {
                &variant.open_fields
            };
            let name = variant.name.iter().map(|name| format!("::{name}")).join("");
            // What it holds may be stale by design. The mistake is then that it is public, which
            // shows when the driver sets it.
            let is_manual = |ty: &Ty| ty.library_path() == Some("std::mem::ManuallyDrop");
            for (field, ty) in open.iter().filter(|(_, ty)| !is_manual(ty)) {
                reads += &format!(
                    "if let {path}{name} {{ {field}: part, .. }} = self {{ watch::field(part) }} "
                );
                fields.push(api.substitute(ty, &bindings));
            }
        }
        if reads.is_empty() {
            return None;
        }
        let spelt = api.spell_static(ty).replace("'static", "'_");
        let source = format!(
            "impl watch::Watch for {spelt} {{ fn watch(&self) {{ {reads}watch::Follow::follow(self) }} }}"
        );
        Some(self.graph.add("", Form::Make(Make::Watcher(source))))
    }
}
