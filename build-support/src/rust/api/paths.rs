//! The paths that lead to each item of a crate.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::Value;

use super::Path;
use super::read::{Document, is_public, list};
use crate::rust::ty::Id;

/// Those that a name can be in some edition.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return static struct trait true try type typeof unsafe unsized use virtual where while yield";

pub(in crate::rust) fn identifier(name: &str) -> String {
    match KEYWORDS.split(' ').any(|keyword| keyword == name) {
        true => format!("r#{name}"),
        false => name.to_owned(),
    }
}

pub(super) fn all(document: &Document<'_>) -> HashMap<Id, Path> {
    let mut public = walk(document, true);
    let defined = walk(document, false).into_iter();
    let path = |(id, defined)| {
        let public = public.remove(&id);
        (id, Path { defined, public })
    };
    defined.map(path).collect()
}

/// Breadth first, so each path is a shortest. Only a public one goes through `use`.
fn walk(document: &Document<'_>, public: bool) -> HashMap<Id, String> {
    let root = document.item(&document.0["root"]);
    let name = identifier(root["name"].as_str().unwrap_or_default());
    let mut modules: VecDeque<(&Value, String)> = [(root, name)].into();
    let (mut paths, mut entered) = (HashMap::new(), HashSet::new());
    while let Some((module, prefix)) = modules.pop_front() {
        let members = list(&module["inner"]["module"]["items"]).iter();
        for item in members.map(|id| document.item(id)) {
            let import = &item["inner"]["use"];
            if public && !is_public(item) || !public && import.is_object() {
                continue;
            }
            let (target, name) = match import.is_object() {
                true => (document.item(&import["id"]), &import["name"]),
                false => (item, &item["name"]),
            };
            let Some((id, name)) = target["id"].as_u64().zip(name.as_str()) else {
                continue;
            };
            if import["is_glob"] == true {
                if entered.insert((id, prefix.clone())) {
                    modules.push_front((target, prefix.clone()));
                }
            } else if name != "_" && !paths.contains_key(&id) {
                let path = format!("{prefix}::{}", identifier(name));
                paths.insert(id, path.clone());
                modules.push_back((target, path));
            }
        }
    }
    paths
}
