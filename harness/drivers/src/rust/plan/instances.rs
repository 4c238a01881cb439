//! The instances of its generic functions that a crate has itself, as its debug information names them.

use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools;

use crate::rust::api::{Api, Bindings, Function, Kind, Path, Ty};

const PRIMITIVES: [&str; 2] = ["char", "str"];

/// Names such as `first<u32>`, by the file and line of their function.
#[derive(Default)]
pub struct Instances(HashMap<(PathBuf, u32), Vec<String>>);

impl FromIterator<(String, u32, String)> for Instances {
    fn from_iter<I: IntoIterator<Item = (String, u32, String)>>(found: I) -> Self {
        let by_place = |(file, line, name): (String, _, _)| ((PathBuf::from(file), line), name);
        Self(found.into_iter().map(by_place).sorted().into_group_map())
    }
}

impl Instances {
    /// A parameter whose type the driver cannot name, such as a closure, is left open.
    pub(super) fn of(&self, api: &Api, function: &Function) -> Vec<Bindings> {
        let span = &function.span;
        let names = self.0.get(&(span.file.clone(), span.line));
        let mut generics: Vec<_> = function.generics.iter().map(|own| &own.name).collect();
        generics.sort_by_key(|name| *name != "Self");
        let bindings = |name: &String| {
            let args = name.strip_prefix(&function.name)?;
            let args = args.strip_prefix('<')?.strip_suffix('>')?;
            let args = Some(split(args, ',')).filter(|args| args.len() == generics.len())?;
            let pairs = generics.iter().zip(args);
            let bindings: Bindings = (pairs
                .filter_map(|(name, arg)| Some(((*name).clone(), parse(api, arg)?))))
            .collect();
            (!bindings.is_empty()).then_some(bindings)
        };
        names.into_iter().flatten().filter_map(bindings).collect()
    }
}

/// Splits at each separator that is outside all brackets.
fn split(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let parts = text.split(|c| {
        depth += i32::from("<([{".contains(c)) - i32::from(">)]}".contains(c));
        depth == 0 && c == separator
    });
    parts
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .collect()
}

fn parse(api: &Api, text: &str) -> Option<Ty> {
    let all =
        |parts: &[&str]| -> Option<Vec<Ty>> { parts.iter().map(|part| parse(api, part)).collect() };
    let within = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    if let Some(target) = text.strip_prefix('&') {
        let kind = Kind::Reference {
            mutable: target.starts_with("mut "),
            is_static: false,
        };
        let target = parse(api, target.trim_start_matches("mut "))?;
        return Some(Ty::new(kind, [target]));
    } else if let Some(members) = within('(', ')') {
        return Some(Ty::new(Kind::Tuple, all(&split(members, ','))?));
    } else if let Some(parts) = within('[', ']') {
        let parts = all(&split(parts, ';'))?;
        return match parts.len() {
            0 => None,
            2 => Some(Ty::new(Kind::Array, parts)),
            _ => Some(Ty::new(Kind::Slice, parts)),
        };
    }
    let plain = Ty::plain(text);
    if plain.number().is_some() || PRIMITIVES.contains(&text) || text.parse::<i128>().is_ok() {
        return Some(plain);
    }
    let (path, args) = text
        .strip_suffix('>')
        .and_then(|text| text.split_once('<'))
        .unwrap_or((text, ""));
    let mut args = split(args, ',');
    args.retain(|arg| *arg != "alloc::alloc::Global");
    match path {
        "alloc::vec::Vec"
        | "alloc::boxed::Box"
        | "alloc::string::String"
        | "core::option::Option" => Some(Ty::library(path.rsplit("::").next()?, all(&args)?)),
        _ => {
            let is_it = |own: &Path| own.defined == path && own.public.is_some();
            let id = api
                .types
                .keys()
                .find(|id| api.paths.get(id).is_some_and(is_it))?;
            Some(Ty::new(Kind::Own(*id), all(&args)?))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_back_as_types() {
        let api = Api::default();
        let spelt = |text| parse(&api, text).map(|ty| api.spell(&ty));
        let nested = "alloc::vec::Vec<(u8, &mut [[i64; 3]]), alloc::alloc::Global>";
        assert_eq!(spelt(nested).unwrap(), "Vec<(u8, &mut [[i64; 3]])>");
        assert_eq!(spelt("demo::run::{closure_env#0}"), None);
    }
}
