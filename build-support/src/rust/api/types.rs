//! Reads the types and bounds of rustdoc's JSON.

use serde_json::Value;

use super::read::{Document, list, text};
use super::{DEPTH_LIMIT, Generic};
use crate::rust::ty::{Bindings, Bound, Kind, Ty};

const PRELUDE: &str = "AsMut AsRef Box Clone Default DoubleEndedIterator Drop ExactSizeIterator \
    Extend From Into IntoIterator Iterator Option Ord PartialEq PartialOrd String ToString Vec";

pub(super) struct TypeReader<'a> {
    document: &'a Document<'a>,
    /// A parameter for each `impl Trait` that was read.
    pub anonymous: Vec<Generic>,
    depth: usize,
}

impl<'a> TypeReader<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        Self {
            document,
            anonymous: Vec::new(),
            depth: 0,
        }
    }

    /// Null is the result of a function that has none.
    pub fn ty(&mut self, json: &Value) -> Ty {
        let Some((kind, body)) = json.as_object().and_then(|json| json.iter().next()) else {
            return Ty::unit();
        };
        let mutable = body["is_mutable"] == true;
        match kind.as_str() {
            "primitive" => Ty::plain(&text(body)),
            "generic" => Ty::new(Kind::Parameter(text(body)), []),
            "resolved_path" => self.named(body),
            "tuple" => Ty::new(Kind::Tuple, self.all(list(body))),
            "slice" => Ty::new(Kind::Slice, [self.ty(body)]),
            "array" => Ty::new(
                Kind::Array,
                [self.ty(&body["type"]), constant(&body["len"])],
            ),
            "raw_pointer" => Ty::new(Kind::Pointer { mutable }, [self.ty(&body["type"])]),
            "borrowed_ref" => {
                let is_static = body["lifetime"] == "'static";
                Ty::new(
                    Kind::Reference { mutable, is_static },
                    [self.ty(&body["type"])],
                )
            }
            "qualified_path" => {
                let of = self.ty(&body["self_type"]);
                Ty::new(Kind::Associated(text(&body["name"])), [of])
            }
            "impl_trait" => {
                let (bounds, constant) = (self.bounds(body), None);
                let name = format!("impl {}", self.anonymous.len());
                let ty = Ty::new(Kind::Parameter(name.clone()), []);
                self.anonymous.push(Generic {
                    name,
                    bounds,
                    constant,
                });
                ty
            }
            "function_pointer" if body["header"]["abi"] == "Rust" => {
                let inputs = list(&body["sig"]["inputs"]).iter().map(|input| &input[1]);
                Ty::new(
                    Kind::Function,
                    self.all(inputs.chain([&body["sig"]["output"]])),
                )
            }
            "dyn_trait" if let Some(bound) = self.bound(&body["traits"][0]["trait"]) => {
                Ty::new(Kind::Dyn(bound), [])
            }
            other => Ty::new(Kind::Foreign(other.replace('_', " ")), []),
        }
    }

    fn all<'v>(&mut self, types: impl IntoIterator<Item = &'v Value>) -> Vec<Ty> {
        types.into_iter().map(|ty| self.ty(ty)).collect()
    }

    /// Without the lifetimes.
    fn arguments(&mut self, json: &Value) -> Vec<Ty> {
        let angled = list(&json["angle_bracketed"]["args"]).iter();
        let mut args = self.all(list(&json["parenthesized"]["inputs"]));
        for arg in angled.filter(|arg| arg["lifetime"].is_null()) {
            args.push(match &arg["type"] {
                Value::Null => constant(&arg["const"]["expr"]),
                ty => self.ty(ty),
            });
        }
        args
    }

    fn named(&mut self, json: &Value) -> Ty {
        let (item, mut args) = (
            self.document.item(&json["id"]),
            self.arguments(&json["args"]),
        );
        if let Some(path) = self.library_path(&json["id"]) {
            let all = list(&json["args"]["angle_bracketed"]["args"]).len();
            let lifetimes = all.saturating_sub(args.len());
            return Ty::new(Kind::Library { path, lifetimes }, args);
        }
        let body = item["inner"]
            .as_object()
            .and_then(|inner| inner.values().next());
        let Some(body) = body.filter(|_| item["crate_id"] == 0 && self.depth < DEPTH_LIMIT) else {
            return Ty::new(Kind::Foreign(text(&json["path"])), []);
        };
        self.depth += 1;
        let mut bindings = Bindings::new();
        let parameters = list(&body["generics"]["params"]).iter();
        for (index, own) in parameters
            .filter(|own| own["kind"]["lifetime"].is_null())
            .enumerate()
        {
            if index == args.len() {
                args.push(match &own["kind"]["type"]["default"] {
                    Value::Null => constant(&own["kind"]["const"]["default"]),
                    default => replaced(&self.ty(default), &bindings),
                });
            }
            bindings.insert(text(&own["name"]), args[index].clone());
        }
        let ty = match item["inner"]["type_alias"].is_object() {
            true => replaced(&self.ty(&body["type"]), &bindings),
            false => Ty::new(Kind::Own(json["id"].as_u64().unwrap_or_default()), args),
        };
        self.depth -= 1;
        ty
    }

    /// The standard library exports an item from the first module of the path that defines it.
    fn library_path(&self, id: &Value) -> Option<String> {
        let path: Vec<_> = list(&self.document.0["paths"][id.to_string()]["path"])
            .iter()
            .filter_map(Value::as_str)
            .collect();
        Some(match path[..] {
            ["core" | "alloc" | "std", .., name] if PRELUDE.split(' ').any(|own| own == name) => {
                name.to_owned()
            }
            ["core", "sync", "atomic", name] => format!("std::sync::atomic::{name}"),
            ["core" | "alloc" | "std", module, .., name] => format!("std::{module}::{name}"),
            _ => return None,
        })
    }

    pub fn bound(&mut self, json: &Value) -> Option<Bound> {
        let (id, path, args) = (json["id"].as_u64()?, text(&json["path"]), &json["args"]);
        let constraints = list(&args["angle_bracketed"]["constraints"]).iter();
        let mut bindings: Vec<_> = constraints
            .map(|own| (text(&own["name"]), &own["binding"]["equality"]["type"]))
            .filter(|(_, ty)| !ty.is_null())
            .collect();
        if args["parenthesized"].is_object() {
            bindings.push(("Output".into(), &args["parenthesized"]["output"]));
        }
        Some(Bound {
            id,
            library: self.library_path(&json["id"]),
            name: path.rsplit("::").next().unwrap_or_default().to_owned(),
            args: self.arguments(args),
            bindings: (bindings.into_iter().map(|(name, ty)| (name, self.ty(ty)))).collect(),
        })
    }

    fn bounds(&mut self, json: &Value) -> Vec<Bound> {
        let bound = |own: &Value| self.bound(&own["trait_bound"]["trait"]);
        list(json).iter().filter_map(bound).collect()
    }

    /// Adds a list of parameters, and its `where` clause, to those of the enclosing item.
    pub fn generics(&mut self, json: &Value, mut generics: Vec<Generic>) -> Vec<Generic> {
        for own in list(&json["params"]) {
            let (ty, constant) = (&own["kind"]["type"], &own["kind"]["const"]);
            if ty["is_synthetic"] == false || constant.is_object() {
                generics.push(Generic {
                    name: text(&own["name"]),
                    bounds: self.bounds(&ty["bounds"]),
                    constant: constant.is_object().then(|| self.ty(&constant["type"])),
                });
            }
        }
        for predicate in list(&json["where_predicates"]) {
            let predicate = &predicate["bound_predicate"];
            let is_meant = |own: &&mut Generic| predicate["type"]["generic"] == *own.name;
            if let Some(own) = generics.iter_mut().find(is_meant) {
                own.bounds.extend(self.bounds(&predicate["bounds"]));
            }
        }
        generics
    }
}

/// A literal, or else the name of a const parameter.
fn constant(json: &Value) -> Ty {
    let text = text(json);
    let digits = text.trim_end_matches("usize").replace('_', "");
    match digits.parse::<i128>().is_ok() || text == "true" || text == "false" {
        true => Ty::plain(&digits),
        false => Ty::new(Kind::Parameter(text), []),
    }
}

/// Unlike `Api::substitute`, leaves alone the parameters within what it puts in.
fn replaced(ty: &Ty, bindings: &Bindings) -> Ty {
    match &ty.kind {
        Kind::Parameter(name) => bindings.get(name).unwrap_or(ty).clone(),
        kind => {
            let args: Vec<_> = ty.args.iter().map(|arg| replaced(arg, bindings)).collect();
            Ty::new(kind.clone(), args)
        }
    }
}
