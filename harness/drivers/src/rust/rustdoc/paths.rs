//! The paths that lead to each item of a crate.

use std::collections::{HashMap, HashSet, VecDeque};

use rustdoc_types::ItemEnum;

use super::document::{Document, Item};
use crate::rust::Draft;
use crate::rust::api::{Id, Path, identifier};

pub(super) fn all(document: &Document, root: &Item) -> HashMap<Id, Path> {
    let mut public = walk(document, root, true);
    let defined = walk(document, root, false).into_iter();
    let path = |(id, defined)| {
        let public = public.remove(&id);
        (document.id(id), Path { defined, public })
    };
    defined.map(path).collect()
}

/// Goes breadth first, so each path is a shortest. Only a public path goes through `use`.
fn walk(document: &Document, root: &Item, public: bool) -> HashMap<rustdoc_types::Id, String> {
    let mut modules = VecDeque::from([(root, identifier(root.name()))]);
    let mut paths = HashMap::new();
    let mut entered = HashSet::new();
    if Draft::has_module(root.name()) {
        modules[0].1.insert_str(0, "::");
    }
    while let Some((parent, prefix)) = modules.pop_front() {
        let ItemEnum::Module(module) = &parent.inner else {
            continue;
        };
        for item in document.items(&module.items) {
            let (target, name, is_glob) = match &item.inner {
                _ if public && !item.is_public() => continue,
                ItemEnum::Use(import) => match document.items(&import.id)[..] {
                    [target] if public => (target, &*import.name, import.is_glob),
                    _ => continue,
                },
                _ => (item, item.name(), false),
            };
            if is_glob {
                if entered.insert((target.id, prefix.clone())) {
                    modules.push_front((target, prefix.clone()));
                }
            } else if !matches!(name, "" | "_") && !paths.contains_key(&target.id) {
                let path = format!("{prefix}::{}", identifier(name));
                paths.insert(target.id, path.clone());
                modules.push_back((target, path));
            }
        }
    }
    paths
}
