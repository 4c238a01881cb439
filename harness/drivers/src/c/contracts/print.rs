//! Prints contracts as `ucsan.toml` states them.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use ucsan_model::Clause;

use super::{Effect, Role, Size, Source};
use crate::c::api::{Api, Function, Parameter};

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Position => "position",
            Self::Name => "name",
            Self::Behaviour => "behaviour",
            Self::Callers => "callers",
            Self::Type => "type",
            Self::Attribute => "attribute",
            Self::Stated => "ucsan.toml",
        })
    }
}

impl Size {
    /// As a contract states it, if it is a formula.
    pub fn text(&self, all: &[Parameter]) -> Option<String> {
        let Self::Product {
            factors,
            times,
            extra,
        } = self
        else {
            return None;
        };
        let mut parts: Vec<_> = factors
            .iter()
            .map(|&index| all[index].name.clone())
            .collect();
        if *times != 1 || parts.is_empty() {
            parts.push(times.to_string());
        }
        let product = parts.join(" * ");
        Some(if *extra > 0 {
            format!("{product} + {extra}")
        } else {
            product
        })
    }
}

/// One item of a key's table or list.
struct Item {
    key: &'static str,
    text: String,
    /// What it is about, and how that is known.
    origin: String,
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn items(function: &Function) -> Vec<Item> {
    let all = &function.parameters;
    let mut items = Vec::new();
    for Parameter { name, contract, .. } in all {
        let mut add = |key, text, source: Source| {
            let origin = format!("{name}: {source}");
            items.push(Item { key, text, origin });
        };
        let entry = |value: String| format!("{} = {value}", quoted(name));
        let known = match &contract.role {
            Role::Buffer(size) => size.text(all).map(|text| ("buffers", entry(quoted(&text)))),
            Role::End(start) => Some((
                "ranges",
                format!("{} = {}", quoted(&all[*start].name), quoted(name)),
            )),
            Role::Within(least, greatest) => {
                Some(("values", entry(format!("[{least}, {greatest}]"))))
            }
            Role::String => Some(("strings", quoted(name))),
            Role::Stream => Some(("inputs", quoted(name))),
            Role::Output => Some(("outputs", quoted(name))),
            Role::Initialises => Some(("initialises", quoted(name))),
            Role::Object(Effect::Frees) => Some(("frees", quoted(name))),
            Role::Object(Effect::Keeps) => Some(("keeps", quoted(name))),
            _ => None,
        };
        if let Some((key, text)) = known {
            add(key, text, contract.source);
        }
        if let Some(source) = contract.names_file {
            add("inputs", quoted(name), source);
        }
        match contract.nullable {
            // The trials may not have got as far as its use. Stated, it would make any crash on a
            // null a high finding, so it is printed as a comment.
            Some((true, Source::Behaviour)) => items.push(Item {
                key: "# nullable",
                text: quoted(name),
                origin: format!("{name}: trial calls survived it"),
            }),
            Some((true, source)) => add("nullable", quoted(name), source),
            Some((false, source)) => add("non_null", quoted(name), source),
            None => {}
        }
    }
    items
}

fn clauses(api: &Api, function: &Function) -> Vec<Clause> {
    let mut clauses = Vec::new();
    let mut add = |text: String, source: String| clauses.push(Clause { text, source });
    let items = items(function);
    for key in items.iter().map(|item| item.key).unique() {
        let own = || items.iter().filter(|item| item.key == key);
        let values = own().map(|item| &item.text).join(", ");
        let text = match key {
            "buffers" | "ranges" | "values" => format!("{key} = {{ {values} }}"),
            _ => format!("{key} = [{values}]"),
        };
        add(text, own().map(|item| &item.origin).join(", "));
    }
    if let Some((failure, source)) = function.failure {
        let failure = serde_json::to_string(&failure).unwrap_or_default();
        add(format!("fails = {failure}"), source.to_string());
    }
    for (key, others) in [("after", &function.after), ("not_with", &function.not_with)] {
        if let Some((others, source)) = others {
            let names = others.iter().map(|&index| &api.functions[index].name);
            let names = names.unique().map(|name| quoted(name)).join(", ");
            add(format!("{key} = [{names}]"), source.to_string());
        }
    }
    for Parameter { name, contract, .. } in &function.parameters {
        if contract.role == Role::Buffer(Size::Unknown) {
            add(
                format!("# the size of `{name}` is not known"),
                String::new(),
            );
        }
    }
    clauses
}

/// The public functions. Of those with one name, the first stands for all.
fn first_overloads(api: &Api) -> impl Iterator<Item = &Function> {
    let declared = api.functions.iter().filter(|own| own.is_declared());
    declared.unique_by(|function| &function.name)
}

/// All that is known of each public function of which anything is, by its name.
pub fn by_function(api: &Api) -> BTreeMap<String, Vec<Clause>> {
    let all = first_overloads(api).map(|own| (own.name.clone(), clauses(api, own)));
    all.filter(|(_, clauses)| !clauses.is_empty()).collect()
}

/// All that is known of each public function, with the source of each contract in a comment.
pub fn to_toml(api: &Api) -> String {
    let mut text = String::new();
    for function in first_overloads(api) {
        let name = &function.name;
        let mut table = if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            format!("\n[contracts.{name}]")
        } else {
            format!("\n[contracts.{}]", quoted(name))
        };
        for Clause { text, source } in clauses(api, function) {
            _ = write!(table, "\n{text}");
            if !source.is_empty() {
                _ = write!(table, "  # {source}");
            }
        }
        // A table would hold for every overload, whose parameters differ.
        if api.functions.iter().filter(|own| own.name == *name).count() > 1 {
            text += "\n# The first of several overloads:";
            table = table.replace('\n', "\n# ");
        }
        _ = writeln!(text, "{table}");
    }
    text
}
