//! Reads the items of rustdoc's JSON.

use rustdoc_types::{ItemEnum, StructKind, VariantKind, Visibility};

use super::document::{Document, Item, RustdocError};
use super::paths;
use super::types::{TypeReader, is_lifetime, parameters};
use crate::rust::api::{
    Api, Bindings, Bound, Definition, Function, Generic, Impl, Kind, Owner, Path, Ty, Variant,
    identifier,
};

impl Api {
    /// Reads what `rustdoc --output-format=json` wrote, with private and hidden items documented.
    pub fn read(json: &[u8]) -> Result<Self, RustdocError> {
        let document = Document::parse(json)?;
        let mut api = Self {
            paths: paths::all(&document, document.root()?),
            ..Self::default()
        };
        let mut items = Vec::from_iter(document.index.values().filter(|item| item.is_local()));
        items.sort_by_cached_key(|item| (item.span(), item.id));
        for item in items {
            api.add(&document, item);
        }
        api.functions
            .sort_by_cached_key(|function| function.span.clone());
        Ok(api)
    }

    fn add(&mut self, document: &Document, item: &Item) {
        use ItemEnum::{ExternCrate, ExternType, Macro, Module, Use};
        if matches!(
            item.inner,
            Module(_) | Use(_) | Macro(_) | ExternCrate { .. } | ExternType
        ) {
            return;
        }
        if !matches!(item.visibility, Visibility::Public | Visibility::Default) {
            self.private.push(item.span());
        }
        let mut reader = TypeReader::new(document);
        match (&item.inner, self.paths.get(&item.id).cloned()) {
            (ItemEnum::Function(_), Some(path)) => {
                let function = function(document, item, Owner::Module(path), Vec::new());
                self.functions.extend(function);
            }
            (ItemEnum::Constant { type_, .. }, Some(path)) => {
                self.constants.push((path, reader.ty(type_)));
            }
            (ItemEnum::Static(own), Some(path)) if !own.is_mutable => {
                self.constants.push((path, reader.ty(&own.type_)));
            }
            (ItemEnum::Struct(_) | ItemEnum::Enum(_) | ItemEnum::Union(_), _) => {
                self.types.insert(item.id, definition(document, item));
            }
            (ItemEnum::Trait(body), Some(_)) => self.add_trait(document, item, body),
            (ItemEnum::Impl(body), _) if !body.is_synthetic && body.blanket_impl.is_none() => {
                self.add_impl(document, item, body);
            }
            _ => {}
        }
    }

    fn add_trait(&mut self, document: &Document, item: &Item, body: &rustdoc_types::Trait) {
        let mut generics = TypeReader::new(document).generics(&body.generics, Vec::new());
        let bound = Bound {
            id: item.id,
            library: None,
            name: item.name().into(),
            args: Vec::from_iter(generics.iter().map(|own| Ty::parameter(&own.name))),
            bindings: Vec::new(),
        };
        generics.push(Generic::new("Self", vec![bound.clone()]));
        let owner = Owner::Type {
            ty: Ty::parameter("Self"),
            of_trait: Some(bound),
        };
        for member in document.items(&body.items) {
            let method = function(document, member, owner.clone(), generics.clone());
            self.functions.extend(method);
        }
    }

    fn add_impl(&mut self, document: &Document, item: &Item, body: &rustdoc_types::Impl) {
        let mut reader = TypeReader::new(document);
        let generics = reader.generics(&body.generics, Vec::new());
        let ty = reader.ty(&body.for_);
        let of_trait = body.trait_.as_ref().map(|path| reader.bound(path));
        let this = Bindings::from([("Self".to_owned(), ty.clone())]);
        let members = document.items(&body.items);
        let mut associated = Vec::new();
        for member in &members {
            if let ItemEnum::AssocType { type_, .. } = &member.inner {
                associated.push((member.name().to_owned(), reader.or_unit(type_)));
            }
        }
        for member in members {
            let name = member.name();
            let owner = Owner::Type {
                ty: ty.clone(),
                of_trait: of_trait.clone(),
            };
            if let ItemEnum::AssocConst { type_, .. } = &member.inner
                && of_trait.is_none()
                && let Kind::Own(id) = &ty.kind
                && let Some(outer) = self.paths.get(id)
            {
                let public = match &outer.public {
                    Some(outer) if member.is_public() => Some(format!("{outer}::{name}")),
                    _ => None,
                };
                let defined = format!("{}::{name}", outer.defined);
                let ty = self.substitute(&reader.ty(type_), &this);
                self.constants.push((Path { defined, public }, ty));
            } else if let Some(mut method) = function(document, member, owner, generics.clone())
                // Of the derived methods only `default` is of use, because it builds a value.
                && (name == "default" || !item.has_attribute("automatically_derived"))
            {
                let result = own_associated(&method.result, &associated);
                method.result = self.substitute(&result, &this);
                for (_, ty) in &mut method.parameters {
                    *ty = self.substitute(ty, &this);
                }
                self.functions.push(method);
            }
        }
        if !body.is_negative
            && let Some(of_trait) = of_trait
        {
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
    if let Kind::Associated(name) = &ty.kind
        && ty.args.iter().all(is_self)
        && let Some((_, value)) = associated.iter().find(|(own, _)| own == name)
    {
        return value.clone();
    }
    let args = ty.args.iter().map(|arg| own_associated(arg, associated));
    Ty::new(ty.kind.clone(), Vec::from_iter(args))
}

/// None unless the item is a function with a body.
fn function(
    document: &Document,
    item: &Item,
    owner: Owner,
    outer: Vec<Generic>,
) -> Option<Function> {
    let body = match &item.inner {
        ItemEnum::Function(body) if body.has_body => body,
        _ => return None,
    };
    let mut reader = TypeReader::new(document);
    let inherited = outer.len();
    let mut generics = reader.generics(&body.generics, outer);
    let explicit = Vec::from_iter(generics[inherited..].iter().map(|own| own.name.clone()));
    let mut parameters = Vec::new();
    for (index, (name, ty)) in body.sig.inputs.iter().enumerate() {
        if name != "_" && name.chars().all(|c| c.is_alphanumeric() || c == '_') {
            parameters.push((identifier(name), reader.ty(ty)));
        } else {
            parameters.push((format!("arg{index}"), reader.ty(ty)));
        }
    }
    generics.append(&mut reader.anonymous);
    let is_inherited = item.visibility == Visibility::Default && !item.has_attribute("doc(hidden)");
    Some(Function {
        name: identifier(item.name()),
        owner,
        span: item.span(),
        public: item.is_public() || is_inherited,
        is_unsafe: body.header.is_unsafe,
        is_async: body.header.is_async,
        generics,
        explicit,
        parameters,
        result: reader.or_unit(&body.sig.output),
    })
}

fn definition(document: &Document, item: &Item) -> Definition {
    let mut variants = match &item.inner {
        ItemEnum::Enum(body) => document.items(&body.variants),
        _ => Vec::new(),
    };
    variants.retain(|own| !own.has_attribute("doc(hidden)"));
    // A struct is its own only variant.
    variants.push(item);
    let (lifetimes, others): (Vec<_>, Vec<_>) =
        parameters(item).iter().partition(|own| is_lifetime(own));
    Definition {
        lifetimes: lifetimes.len(),
        parameters: others.iter().map(|own| own.name.clone()).collect(),
        variants: Vec::from_iter(variants.iter().filter_map(|own| variant(document, own))),
    }
}

/// None unless the item is a struct, or a variant of an enum.
fn variant(document: &Document, item: &Item) -> Option<Variant> {
    let members = match &item.inner {
        ItemEnum::Struct(body) => match &body.kind {
            StructKind::Unit => Vec::new(),
            StructKind::Tuple(fields) => document.items(fields.iter().flatten()),
            StructKind::Plain { fields, .. } => document.items(fields),
        },
        ItemEnum::Variant(body) => match &body.kind {
            VariantKind::Plain => Vec::new(),
            VariantKind::Tuple(fields) => document.items(fields.iter().flatten()),
            VariantKind::Struct { fields, .. } => document.items(fields),
        },
        _ => return None,
    };
    let mut fields = Vec::new();
    for member in &members {
        if let ItemEnum::StructField(ty) = &member.inner {
            fields.push((identifier(member.name()), TypeReader::new(document).ty(ty)));
        }
    }
    let in_enum = matches!(item.inner, ItemEnum::Variant(_));
    Some(Variant {
        name: in_enum.then(|| item.name().to_owned()),
        fields,
        public: (in_enum || members.iter().all(|field| field.is_public()))
            && !item.has_attribute("non_exhaustive"),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Reads a crate whose one item is a constant of this type.
    fn read(version: u32, ty: Value) -> Result<Api, RustdocError> {
        let item = |id, inner| json!({"id": id, "crate_id": 0, "name": "a", "visibility": "public", "attrs": [], "inner": inner});
        let module = json!({"module": {"is_crate": true, "items": [1], "is_stripped": false}});
        let constant =
            json!({"constant": {"type": ty, "const": {"expr": "_", "is_literal": false}}});
        let index = json!({"0": item(0, module), "1": item(1, constant)});
        let json = json!({"root": 0, "index": index, "paths": {}, "format_version": version});
        Api::read(json.to_string().as_bytes())
    }

    #[test]
    fn old_and_new_formats_are_read() {
        for (version, key) in [(37, "name"), (57, "path"), (99, "path")] {
            let ty = json!({"resolved_path": {key: "b::C", "id": 9, "args": null}});
            let api = read(version, ty).unwrap();
            assert_eq!(api.spell(&api.constants[0].1), "b::C");
        }
        assert!(read(39, json!({"impl_trait": [{"use": ["T"]}]})).is_ok());
    }

    #[test]
    fn what_cannot_be_read_is_an_error() {
        let message = |result: Result<Api, RustdocError>| result.err().unwrap().to_string();
        assert!(message(Api::read(b"{\"root\":")).contains("EOF"));
        assert!(message(Api::read(b"[]")).contains("format_version"));
        assert!(message(read(30, json!("infer"))).contains("format_version"));
        assert!(message(read(99, json!({"novel": 1}))).contains("version 99"));
        let empty = br#"{"root": 0, "index": {}, "paths": {}, "format_version": 57}"#;
        assert!(message(Api::read(empty)).contains("root module"));
    }
}
