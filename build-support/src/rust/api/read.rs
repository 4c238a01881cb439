//! Reads the items of rustdoc's JSON. Its format changes with the toolchain, so whatever is not as
//! expected reads as absent.

use serde_json::Value;

use super::paths::{self, identifier};
use super::types::TypeReader;
use super::{Api, Definition, Function, Generic, Impl, Owner, Path, Span, Variant};
use crate::rust::ty::{Bindings, Bound, Kind, Ty};

pub(super) struct Document<'a>(pub &'a Value);

impl<'a> Document<'a> {
    pub fn item(&self, id: &Value) -> &'a Value {
        &self.0["index"][id.to_string()]
    }
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn has_attribute(item: &Value, word: &str) -> bool {
    (list(&item["attrs"]).iter()).any(|attribute| attribute.to_string().contains(word))
}

/// What is hidden from the documentation is no part of the interface.
pub(super) fn is_public(item: &Value) -> bool {
    item["visibility"] == "public" && !has_attribute(item, "doc(hidden)")
}

fn span(item: &Value) -> Span {
    let number = |at: usize| item["span"]["begin"][at].as_u64().unwrap_or(0) as u32;
    Span {
        file: text(&item["span"]["filename"]).into(),
        line: number(0),
        column: number(1),
    }
}

impl Api {
    pub(in crate::rust) fn read(json: &Value) -> Self {
        let document = Document(json);
        let mut api = Self {
            paths: paths::all(&document),
            ..Self::default()
        };
        let index = json["index"].as_object().into_iter().flatten();
        let mut items: Vec<_> = index.map(|(_, item)| item).collect();
        items.retain(|item| item["crate_id"] == 0);
        items.sort_by_cached_key(|item| (span(item), item["id"].as_u64()));
        for item in items {
            api.add(&document, item);
        }
        api.functions
            .sort_by_cached_key(|function| function.span.clone());
        api
    }

    fn add(&mut self, document: &Document<'_>, item: &Value) {
        let (id, inner) = (item["id"].as_u64().unwrap_or_default(), &item["inner"]);
        let Some((kind, body)) = inner.as_object().and_then(|inner| inner.iter().next()) else {
            return;
        };
        let is_restricted = item["visibility"] != "public" && item["visibility"] != "default";
        if is_restricted && !matches!(kind.as_str(), "module" | "use" | "macro" | "extern_crate") {
            self.private.push(span(item));
        }
        let (mut reader, path) = (TypeReader::new(document), self.paths.get(&id).cloned());
        match (kind.as_str(), path) {
            ("function", Some(path)) => {
                let function = function(document, item, Owner::Module(path), Vec::new());
                self.functions.extend(function);
            }
            ("constant" | "static", Some(path)) if body["is_mutable"] != true => {
                self.constants.push((path, reader.ty(&body["type"])));
            }
            ("struct" | "enum" | "union", _) => {
                self.types.insert(id, definition(document, item, body));
            }
            ("trait", Some(_)) => self.add_trait(document, item, body),
            ("impl", _) if body["is_synthetic"] != true && body["blanket_impl"].is_null() => {
                self.add_impl(document, item, body);
            }
            _ => {}
        }
    }

    fn add_trait(&mut self, document: &Document<'_>, item: &Value, body: &Value) {
        let mut generics = TypeReader::new(document).generics(&body["generics"], Vec::new());
        let parameter = |name: &str| Ty::new(Kind::Parameter(name.into()), []);
        let bound = Bound {
            id: item["id"].as_u64().unwrap_or_default(),
            library: None,
            name: text(&item["name"]),
            args: generics.iter().map(|own| parameter(&own.name)).collect(),
            bindings: Vec::new(),
        };
        generics.push(Generic {
            name: "Self".into(),
            bounds: vec![bound.clone()],
            constant: None,
        });
        let (ty, of_trait) = (parameter("Self"), Some(bound));
        let owner = Owner::Type { ty, of_trait };
        let methods = list(&body["items"]).iter().map(|id| document.item(id));
        let method = |item| function(document, item, owner.clone(), generics.clone());
        self.functions.extend(methods.filter_map(method));
    }

    fn add_impl(&mut self, document: &Document<'_>, item: &Value, body: &Value) {
        let mut reader = TypeReader::new(document);
        let generics = reader.generics(&body["generics"], Vec::new());
        let (ty, of_trait) = (reader.ty(&body["for"]), reader.bound(&body["trait"]));
        let this = Bindings::from([("Self".to_owned(), ty.clone())]);
        let mut associated = Vec::new();
        let mut members = Vec::from_iter(list(&body["items"]).iter().map(|id| document.item(id)));
        members.sort_by_key(|member| !member["inner"]["assoc_type"].is_object());
        for member in members {
            let (name, inner) = (text(&member["name"]), &member["inner"]);
            let owner = Owner::Type {
                ty: ty.clone(),
                of_trait: of_trait.clone(),
            };
            if inner["assoc_type"].is_object() {
                associated.push((name, reader.ty(&inner["assoc_type"]["type"])));
            } else if let (true, None, Kind::Own(id)) =
                (inner["assoc_const"].is_object(), &of_trait, &ty.kind)
                && let Some(outer) = self.paths.get(id)
            {
                let public = outer.public.as_ref().filter(|_| is_public(member));
                let path = Path {
                    defined: format!("{}::{name}", outer.defined),
                    public: public.map(|outer| format!("{outer}::{name}")),
                };
                let ty = self.substitute(&reader.ty(&inner["assoc_const"]["type"]), &this);
                self.constants.push((path, ty));
            } else if let Some(mut method) = function(document, member, owner, generics.clone())
                // Of what is derived, only this is of use: it builds a value.
                && (name == "default" || !has_attribute(item, "automatically_derived"))
            {
                let result = own_associated(&method.result, &associated);
                method.result = self.substitute(&result, &this);
                for (_, ty) in &mut method.parameters {
                    *ty = self.substitute(ty, &this);
                }
                self.functions.push(method);
            }
        }
        if let Some(of_trait) = of_trait.filter(|_| body["is_negative"] != true) {
            self.impls.push(Impl {
                of_trait,
                ty,
                generics,
                associated,
            });
        }
    }
}

/// Looks up `Self::Name` among the types of the impl.
fn own_associated(ty: &Ty, associated: &[(String, Ty)]) -> Ty {
    let is_self = |of: &Ty| matches!(&of.kind, Kind::Parameter(name) if name == "Self");
    if let (Kind::Associated(name), true) = (&ty.kind, ty.args.iter().all(is_self))
        && let Some((_, value)) = associated.iter().find(|(own, _)| own == name)
    {
        return value.clone();
    }
    let args = ty.args.iter().map(|arg| own_associated(arg, associated));
    Ty::new(ty.kind.clone(), Vec::from_iter(args))
}

/// None unless the item is a function with a body.
fn function(
    document: &Document<'_>,
    item: &Value,
    owner: Owner,
    outer: Vec<Generic>,
) -> Option<Function> {
    let body = Some(&item["inner"]["function"]).filter(|body| body["has_body"] == true)?;
    let (mut reader, inherited) = (TypeReader::new(document), outer.len());
    let mut generics = reader.generics(&body["generics"], outer);
    let explicit = generics[inherited..]
        .iter()
        .map(|own| own.name.clone())
        .collect();
    let mut parameters: Vec<(String, Ty)> = Vec::new();
    for (index, input) in list(&body["sig"]["inputs"]).iter().enumerate() {
        let name = text(&input[0]);
        let is_word = name != "_" && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let name = if is_word {
            identifier(&name)
        } else {
            format!("arg{index}")
        };
        parameters.push((name, reader.ty(&input[1])));
    }
    generics.append(&mut reader.anonymous);
    let is_inherited = item["visibility"] == "default" && !has_attribute(item, "doc(hidden)");
    Some(Function {
        name: identifier(&text(&item["name"])),
        owner,
        span: span(item),
        public: is_public(item) || is_inherited,
        is_unsafe: body["header"]["is_unsafe"] == true,
        is_async: body["header"]["is_async"] == true,
        generics,
        explicit,
        parameters,
        result: reader.ty(&body["sig"]["output"]),
    })
}

fn definition(document: &Document<'_>, item: &Value, body: &Value) -> Definition {
    let variant = |item: &Value, kind: &Value, name: Option<String>| {
        let ids = [
            &kind["plain"]["fields"],
            &kind["struct"]["fields"],
            &kind["tuple"],
        ];
        let fields: Vec<_> = (ids.into_iter().flat_map(list))
            .map(|id| document.item(id))
            .collect();
        let field = |field: &&Value| {
            let ty = TypeReader::new(document).ty(&field["inner"]["struct_field"]);
            (identifier(&text(&field["name"])), ty)
        };
        Variant {
            public: (name.is_some() || fields.iter().all(|field| is_public(field)))
                && !has_attribute(item, "non_exhaustive"),
            name,
            fields: fields.iter().map(field).collect(),
        }
    };
    let mut variants: Vec<_> = (list(&body["variants"]).iter())
        .map(|id| document.item(id))
        .filter(|own| !has_attribute(own, "doc(hidden)"))
        .map(|own| {
            variant(
                own,
                &own["inner"]["variant"]["kind"],
                Some(text(&own["name"])),
            )
        })
        .collect();
    variants.extend((!body["kind"].is_null()).then(|| variant(item, &body["kind"], None)));
    let all = list(&body["generics"]["params"]).iter();
    let (lifetimes, parameters): (Vec<_>, Vec<_>) =
        (all.map(|own| text(&own["name"]))).partition(|name| name.starts_with('\''));
    Definition {
        lifetimes: lifetimes.len(),
        parameters,
        variants,
    }
}
