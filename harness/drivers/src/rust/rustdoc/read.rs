//! Reads the items of rustdoc's JSON.

use std::collections::{BTreeSet, HashMap};

use rustdoc_types::{ItemEnum, StructKind, VariantKind, Visibility};

use super::document::{Document, Item, RustdocError, Scope};
use super::types::{TypeReader, is_lifetime, parameters};
use super::{paths, traits};
use crate::rust::api::{
    Api, Bindings, Bound, Definition, Function, Generic, Id, Impl, Kind, Owner, Path, Ty, Variant,
    identifier,
};

impl Api {
    /// Reads what `rustdoc --output-format=json` wrote, with private and hidden items documented.
    /// `dependency` gives the same for a crate that some signature names, if it can.
    pub fn read(
        json: &[u8],
        mut dependency: impl FnMut(&str) -> Option<Vec<u8>>,
    ) -> Result<Self, RustdocError> {
        let mut documents = vec![Document::parse(json)?];
        let (mut api, mut unread) = Self::of(&documents)?;
        let mut dependencies = Vec::new();
        let mut names = unread.named;
        for _ in 0..2 {
            let before = documents.len();
            for name in names {
                let document = dependency(&name).and_then(|json| Document::parse(&json).ok());
                if let Some(document) = document.filter(|own| own.root().is_ok()) {
                    documents.push(document);
                    dependencies.push(name);
                }
            }
            if documents.len() == before {
                break;
            }
            (api, unread) = Self::of(&documents)?;
            names = unread.only_implementors(&api);
        }
        Ok(Self {
            dependencies,
            ..api
        })
    }

    /// The first document is the crate's own. Also gives the other crates that they name.
    fn of(all: &[Document]) -> Result<(Self, Unread), RustdocError> {
        let mut api = Self::default();
        for document in all {
            api.paths.extend(paths::all(document, document.root()?));
        }
        let mut unread = Unread::default();
        for (index, document) in all.iter().enumerate() {
            let mut part = Part {
                api: &mut api,
                scope: Scope { document, all },
                is_imported: index > 0,
                unread: &mut unread,
            };
            let mut items = Vec::from_iter(document.index.values().filter(|item| item.is_local()));
            items.sort_by_cached_key(|item| (item.span(), item.id));
            for item in items {
                part.add(item);
            }
        }
        api.functions
            .sort_by_cached_key(|function| function.span.clone());
        Ok((api, unread))
    }
}

/// The crates that have not been read.
#[derive(Default)]
struct Unread {
    /// Those that some signature names.
    named: BTreeSet<String>,
    /// For each trait, those that its impls name.
    implementors: HashMap<Id, BTreeSet<String>>,
}

impl Unread {
    /// Those with the only types that meet some bound of the crate's own functions.
    fn only_implementors(&self, api: &Api) -> BTreeSet<String> {
        let generics = api.functions.iter().flat_map(|own| &own.generics);
        let bounds = generics.flat_map(|own| &own.bounds);
        let mut unmet = BTreeSet::from_iter(bounds.map(|own| own.id));
        unmet.retain(|id| api.paths.contains_key(id) && !api.traits.contains_key(id));
        for own in api.impls.values().flatten() {
            if !own.ty.has(&|part| matches!(part.kind, Kind::Foreign(_))) {
                unmet.remove(&own.of_trait.id);
            }
        }
        let crates = unmet.iter().filter_map(|id| self.implementors.get(id));
        crates.flatten().cloned().collect()
    }
}

/// Adds the items of one document.
struct Part<'a> {
    api: &'a mut Api,
    scope: Scope<'a>,
    /// Whether it is a dependency's, of which only the public items can be used.
    is_imported: bool,
    unread: &'a mut Unread,
}

impl Part<'_> {
    fn add(&mut self, item: &Item) {
        use ItemEnum::{ExternCrate, ExternType, Macro, Module, Use};
        if matches!(item.inner, Macro(_))
            && !self.is_imported
            && item.visibility == Visibility::Public
        {
            self.api.macros.push(identifier(item.name()));
        }
        if matches!(
            item.inner,
            Module(_) | Use(_) | Macro(_) | ExternCrate { .. } | ExternType
        ) {
            return;
        }
        if !self.is_imported && !matches!(item.visibility, Visibility::Public | Visibility::Default)
        {
            self.api.private.push(item.span());
        }
        let mut reader = TypeReader::new(self.scope);
        let id = self.scope.document.id(item.id);
        match (&item.inner, self.api.paths.get(&id).cloned()) {
            (ItemEnum::Function(_), Some(path)) => {
                if let Some(function) = self.function(item, Owner::Module(path), Vec::new()) {
                    self.add_function(function);
                }
            }
            (ItemEnum::Constant { type_, .. }, Some(path)) => {
                self.api.constants.push((path, reader.ty(type_)));
            }
            (ItemEnum::Static(own), Some(path)) if !own.is_mutable => {
                self.api.constants.push((path, reader.ty(&own.type_)));
            }
            (ItemEnum::Struct(_) | ItemEnum::Enum(_) | ItemEnum::Union(_), _) => {
                let definition = definition(self.scope, item, self.is_imported);
                self.api.types.insert(id, definition);
            }
            (ItemEnum::TypeAlias(alias), _) if alias.generics.params.is_empty() => {
                let ty = reader.ty(&alias.type_);
                if let Some(Ok(number)) = item.name().get(1..).map(str::parse::<u8>) {
                    self.api.numerals.push((number.into(), ty.clone()));
                }
                let is_open =
                    |part: &Ty| matches!(part.kind, Kind::Parameter(_) | Kind::Foreign(_));
                if !ty.args.is_empty() && !ty.has(&is_open) && self.api.is_nameable(&ty) {
                    self.api.aliases.push(ty);
                }
            }
            (ItemEnum::Trait(body), Some(_)) => self.add_trait(id, item, body),
            (ItemEnum::Impl(body), _) if !body.is_synthetic && body.blanket_impl.is_none() => {
                self.add_impl(item, body);
            }
            _ => {}
        }
    }

    fn add_function(&mut self, function: Function) {
        if !self.is_imported {
            self.api.functions.push(function);
        } else if self.api.is_public(&function) {
            self.api.imported.push(function);
        }
    }

    fn add_trait(&mut self, id: Id, item: &Item, body: &rustdoc_types::Trait) {
        let mut reader = TypeReader::new(self.scope);
        let mut generics = reader.generics(&body.generics, Vec::new());
        if self.api.is_exported(id) {
            reader.bounds(&body.bounds);
            self.unread.named.append(&mut reader.unread);
            let found = traits::implementable(self.api, self.scope, body);
            self.api.traits.extend(found.map(|found| (id, found)));
        }
        let bound = Bound {
            id,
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
        for member in self.scope.document.items(&body.items) {
            if let Some(method) = self.function(member, owner.clone(), generics.clone()) {
                self.add_function(method);
            }
        }
    }

    fn add_impl(&mut self, item: &Item, body: &rustdoc_types::Impl) {
        let mut reader = TypeReader::new(self.scope);
        let generics = reader.generics(&body.generics, Vec::new());
        let ty = reader.ty(&body.for_);
        let named = reader.unread.clone();
        let of_trait = body.trait_.as_ref().map(|path| reader.bound(path));
        if let Some(bound) = &of_trait {
            let crates = self.unread.implementors.entry(bound.id).or_default();
            crates.extend(named);
        }
        if self.api.is_nameable(&ty) {
            self.unread.named.append(&mut reader.unread);
        } else if self.is_imported {
            return;
        }
        let this = Bindings::from([("Self".to_owned(), ty.clone())]);
        let members = self.scope.document.items(&body.items);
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
                && let Some(outer) = self.api.paths.get(id)
            {
                let public = match &outer.public {
                    Some(outer) if member.is_public() => Some(format!("{outer}::{name}")),
                    _ => None,
                };
                let defined = format!("{}::{name}", outer.defined);
                let ty = reader.ty(type_).replaced(&this);
                self.api.constants.push((Path { defined, public }, ty));
            } else if let Some(mut method) = self.function(member, owner, generics.clone())
                // Of the derived methods only these are of use, because they build a value.
                && (matches!(name, "default" | "clone") || !item.has_attribute("automatically_derived"))
            {
                let resolved = |ty: &Ty| {
                    let ty = own_associated(ty, &associated).replaced(&this);
                    self.api.substitute(&ty, &Bindings::new())
                };
                method.is_derived = item.has_attribute("automatically_derived");
                method.result = resolved(&method.result);
                for bound in method.generics.iter_mut().flat_map(|own| &mut own.bounds) {
                    *bound = bound.map(&resolved);
                }
                for (_, ty) in &mut method.parameters {
                    *ty = resolved(ty);
                }
                self.add_function(method);
            }
        }
        if !body.is_negative
            && let Some(of_trait) = of_trait
        {
            self.api.impls.entry(of_trait.id).or_default().push(Impl {
                is_imported: self.is_imported,
                of_trait,
                ty,
                generics,
                associated,
            });
        }
    }

    /// None unless the item is a function with a body.
    fn function(&mut self, item: &Item, owner: Owner, outer: Vec<Generic>) -> Option<Function> {
        let body = match &item.inner {
            ItemEnum::Function(body) if body.has_body => body,
            _ => return None,
        };
        let mut reader = TypeReader::new(self.scope);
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
        let mut named = std::mem::take(&mut reader.unread);
        let result = reader.or_unit(&body.sig.output);
        // In a result, `impl Trait` is no parameter.
        let hidden = |own: &Generic| (own.name.clone(), Ty::foreign("impl Trait"));
        let result = result.replaced(&reader.anonymous.iter().map(hidden).collect());
        let is_inherited =
            item.visibility == Visibility::Default && !item.has_attribute("doc(hidden)");
        let function = Function {
            name: identifier(item.name()),
            owner,
            span: item.span(),
            public: item.is_public() || is_inherited,
            is_unsafe: body.header.is_unsafe,
            is_async: body.header.is_async,
            is_derived: false,
            generics,
            inherited,
            explicit,
            parameters,
            result,
        };
        if self.api.is_public(&function) {
            self.unread.named.append(&mut named);
        }
        Some(function)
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
    ty.map(&|part| own_associated(part, associated))
}

fn definition(scope: Scope<'_>, item: &Item, is_imported: bool) -> Definition {
    let document = scope.document;
    let mut variants = match &item.inner {
        ItemEnum::Enum(body) => document.items(&body.variants),
        _ => Vec::new(),
    };
    variants.retain(|own| !own.has_attribute("doc(hidden)"));
    // A struct is its own only variant.
    variants.push(item);
    let (lifetimes, others): (Vec<_>, Vec<_>) =
        parameters(item).iter().partition(|own| is_lifetime(own));
    let variants = variants.iter().filter_map(|own| variant(scope, own));
    Definition {
        span: item.span(),
        is_imported,
        lifetimes: lifetimes.len(),
        parameters: others.iter().map(|own| own.name.clone()).collect(),
        variants: variants.filter(|own| own.public || !is_imported).collect(),
    }
}

/// None unless the item is a struct, or a variant of an enum.
fn variant(scope: Scope<'_>, item: &Item) -> Option<Variant> {
    let document = scope.document;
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
    let (mut fields, mut open_fields) = (Vec::new(), Vec::new());
    for member in &members {
        if let ItemEnum::StructField(ty) = &member.inner {
            let field = (identifier(member.name()), TypeReader::new(scope).ty(ty));
            open_fields.extend(member.is_public().then(|| field.clone()));
            fields.push(field);
        }
    }
    let in_enum = matches!(item.inner, ItemEnum::Variant(_));
    Some(Variant {
        name: in_enum.then(|| item.name().to_owned()),
        fields,
        open_fields,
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
        Api::read(json.to_string().as_bytes(), |_| None)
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
        assert!(message(Api::read(b"{\"root\":", |_| None)).contains("EOF"));
        assert!(message(Api::read(b"[]", |_| None)).contains("format_version"));
        assert!(message(read(30, json!("infer"))).contains("format_version"));
        assert!(message(read(99, json!({"novel": 1}))).contains("version 99"));
        let empty = br#"{"root": 0, "index": {}, "paths": {}, "format_version": 57}"#;
        assert!(message(Api::read(empty, |_| None)).contains("root module"));
    }
}
