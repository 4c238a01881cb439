//! Parses rustdoc's JSON, in the format of any toolchain that can compile a driver.
//!
//! `rustdoc_types` describes one version of the format. What an item contains has hardly changed
//! since Rust 1.85, but its envelope has, so the envelope here has only the fields that are needed.

use std::collections::HashMap;

use itertools::Itertools;
use rustdoc_types::{Id, ItemEnum, Visibility};
use serde::Deserialize;
use serde_json::Value;

use crate::rust::api::{self, Span, digest};

/// The format of Rust 1.85.
const OLDEST_FORMAT: u64 = 37;
/// The first format that needs no [`upgrade`].
const CURRENT_FORMAT: u64 = 41;

#[derive(Debug, thiserror::Error)]
pub enum RustdocError {
    #[error(transparent)]
    Syntax(serde_json::Error),
    #[error("it has no `format_version` of {OLDEST_FORMAT} or more")]
    Version,
    #[error("its format, version {version}, is not as expected: {cause}")]
    Shape {
        version: u64,
        #[source]
        cause: serde_json::Error,
    },
    #[error("it does not list the crate's root module")]
    NoRoot,
}

#[derive(Deserialize)]
pub(super) struct Document {
    root: Id,
    pub index: HashMap<Id, Item>,
    /// This also has the items of other crates.
    pub paths: HashMap<Id, Summary>,
    /// The number of each of the crate's own items that has a path.
    #[serde(skip)]
    numbers: HashMap<api::Id, Id>,
    /// The value of each constant, as source. A name of one letter may be a parameter's, and has none.
    #[serde(skip)]
    pub constants: HashMap<String, String>,
}

#[derive(Deserialize, Hash)]
pub(super) struct Summary {
    pub path: Vec<String>,
    kind: String,
}

/// One document among all that have been read.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub document: &'a Document,
    pub all: &'a [Document],
}

impl<'a> Scope<'a> {
    /// An item, and the document of the crate that defines it.
    pub fn definition(self, id: Id) -> Option<(Self, &'a Item)> {
        if let Some(item) = self.document.index.get(&id).filter(|item| item.is_local()) {
            return Some((self, item));
        }
        let id = self.document.id(id);
        self.all.iter().find_map(|document| {
            let item = document.index.get(document.numbers.get(&id)?)?;
            Some((Self { document, ..self }, item))
        })
    }
}

#[derive(Deserialize)]
pub(super) struct Item {
    pub id: Id,
    crate_id: u32,
    name: Option<String>,
    span: Option<rustdoc_types::Span>,
    pub visibility: Visibility,
    /// Older formats have strings here, and newer ones objects.
    attrs: Vec<Value>,
    pub inner: ItemEnum,
}

impl Document {
    /// A format newer than any that is known is accepted if it still has the expected shape.
    pub fn parse(json: &[u8]) -> Result<Self, RustdocError> {
        let mut reader = serde_json::Deserializer::from_slice(json);
        // Each level of a type takes six of JSON. rustdoc has recursed as deeply to write them.
        reader.disable_recursion_limit();
        let mut json = Value::deserialize(&mut reader).map_err(RustdocError::Syntax)?;
        let Some(version @ OLDEST_FORMAT..) = json["format_version"].as_u64() else {
            return Err(RustdocError::Version);
        };
        if version < CURRENT_FORMAT {
            upgrade(&mut json["index"]);
        }
        let mut document: Self =
            serde_json::from_value(json).map_err(|cause| RustdocError::Shape { version, cause })?;
        let own = document.index.values().filter(|item| item.is_local());
        let constant = |item: &Item| match &item.inner {
            ItemEnum::Constant { const_, .. } if item.name().len() > 1 => {
                let value = const_.value.as_ref().filter(|_| !const_.is_literal);
                Some((
                    item.name().to_owned(),
                    value.unwrap_or(&const_.expr).clone(),
                ))
            }
            _ => None,
        };
        let constants = own.clone().filter_map(constant).sorted().collect();
        let named = own.filter(|item| document.paths.contains_key(&item.id));
        document.numbers = named.map(|item| (document.id(item.id), item.id)).collect();
        document.constants = constants;
        Ok(document)
    }

    /// What stands for one of this document's numbers in all documents.
    pub fn id(&self, id: Id) -> api::Id {
        match self.paths.get(&id) {
            Some(summary) => digest(summary),
            None => digest(&(self.root().map(Item::name).ok(), id)),
        }
    }

    pub fn root(&self) -> Result<&Item, RustdocError> {
        self.index.get(&self.root).ok_or(RustdocError::NoRoot)
    }

    /// Rustdoc leaves the items that it strips, and most of other crates, out of the index.
    pub fn items<'a>(&self, ids: impl IntoIterator<Item = &'a Id>) -> Vec<&Item> {
        ids.into_iter()
            .filter_map(|id| self.index.get(id))
            .collect()
    }
}

/// Format 39 renamed a path's `name` to `path`. Format 41 changed the list of a `use<..>` bound,
/// which is not needed.
fn upgrade(json: &mut Value) {
    match json {
        Value::Array(values) => values.iter_mut().for_each(upgrade),
        Value::Object(fields) => {
            if fields.contains_key("id")
                && fields.contains_key("args")
                && let Some(name) = fields.remove("name")
            {
                fields.insert("path".into(), name);
            }
            if let Some(Value::Array(captured)) = fields.get_mut("use") {
                captured.clear();
            }
            fields.values_mut().for_each(upgrade);
        }
        _ => {}
    }
}

impl Item {
    pub fn is_local(&self) -> bool {
        self.crate_id == 0
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    pub fn has_attribute(&self, word: &str) -> bool {
        (self.attrs.iter()).any(|attribute| attribute.to_string().contains(word))
    }

    /// What is hidden from the documentation is no part of the interface.
    pub fn is_public(&self) -> bool {
        self.visibility == Visibility::Public && !self.has_attribute("doc(hidden)")
    }

    pub fn span(&self) -> Span {
        self.span.as_ref().map_or_else(Span::default, |span| Span {
            file: span.filename.clone(),
            line: span.begin.0 as u32,
            column: span.begin.1 as u32,
        })
    }
}
