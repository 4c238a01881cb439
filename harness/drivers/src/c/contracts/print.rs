//! Prints contracts as `ucsan.toml` states them.

use std::fmt::Write;

use itertools::Itertools;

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
        if let Some((nullable, source)) = contract.nullable {
            add(
                if nullable { "nullable" } else { "non_null" },
                quoted(name),
                source,
            );
        }
    }
    items
}

/// All that is known of each public function, with the source of each contract in a comment.
pub fn to_toml(api: &Api) -> String {
    let mut text = String::new();
    let declared = api
        .functions
        .iter()
        .filter(|function| function.is_declared());
    for function in declared.unique_by(|function| &function.name) {
        let is_bare = function
            .name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_');
        let start = text.len();
        let name = if is_bare {
            function.name.clone()
        } else {
            quoted(&function.name)
        };
        _ = writeln!(text, "\n[contracts.{name}]");
        let items = items(function);
        for key in items.iter().map(|item| item.key).unique() {
            let own = || items.iter().filter(|item| item.key == key);
            let values = own().map(|item| &item.text).join(", ");
            let origins = own().map(|item| &item.origin).join(", ");
            _ = match key {
                "buffers" | "ranges" | "values" => {
                    writeln!(text, "{key} = {{ {values} }}  # {origins}")
                }
                _ => writeln!(text, "{key} = [{values}]  # {origins}"),
            };
        }
        if let Some((failure, source)) = function.failure {
            let failure = serde_json::to_string(&failure).unwrap_or_default();
            _ = writeln!(text, "fails = {failure}  # {source}");
        }
        for (key, others) in [("after", &function.after), ("not_with", &function.not_with)] {
            if let Some((others, source)) = others {
                let names = others.iter().map(|&index| &api.functions[index].name);
                let names = names.unique().map(|name| quoted(name));
                _ = writeln!(text, "{key} = [{}]  # {source}", names.format(", "));
            }
        }
        for parameter in &function.parameters {
            if parameter.contract.role == Role::Buffer(Size::Unknown) {
                _ = writeln!(text, "# the size of `{}` is not known", parameter.name);
            }
        }
        // A table would hold for every overload, whose parameters differ.
        if api
            .functions
            .iter()
            .filter(|own| own.name == function.name)
            .count()
            > 1
        {
            let table = text.split_off(start);
            text += "\n# The first of several overloads:";
            text += &table.trim_end().replace('\n', "\n# ");
            text.push('\n');
        }
    }
    text
}
