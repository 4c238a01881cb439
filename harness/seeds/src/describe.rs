//! `seed report`: a seed's entry, types and objects, decoded with the debug information.

use std::collections::{BTreeSet, VecDeque};
use std::fmt;

use serde::Serialize;
use ucsan_model::{Extent, Origin};
use ucsan_model::{Shape, Type, demangle};

use crate::bound::BoundSeed;
use crate::file::Expected;
use crate::view::{Form, Selection, Target, View, bytes};
use ucsan_model::SourceMap;
use ucsan_model::words::count;
use ucsan_model::words::printable;

const TYPE_LIMIT: usize = 200;

/// Everything in a seed, in the program's own terms. It prints as text, and serialises as JSON.
#[derive(Debug, Serialize)]
pub struct Description {
    schema: u32,
    entry: Entry,
    finding: Expected,
    changes: Vec<String>,
    types: Vec<Definition>,
    objects: Vec<Object>,
    references: Vec<Reference>,
}

#[derive(Debug, Serialize)]
struct Entry {
    name: String,
    signature: String,
    file: String,
    line: u32,
}

#[derive(Debug, Serialize)]
struct Definition {
    name: String,
    kind: &'static str,
    size: Option<u64>,
    /// `file:line`.
    at: Option<String>,
    fields: Vec<Member>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    enumerators: Vec<(String, i128)>,
}

#[derive(Debug, Serialize)]
struct Member {
    name: String,
    r#type: String,
    offset: u64,
    size: Option<u64>,
    /// The lowest bit and the width of a bit-field.
    #[serde(skip_serializing_if = "Option::is_none")]
    bits: Option<(u32, u32)>,
    base: bool,
    #[serde(skip)]
    declaration: String,
}

#[derive(Debug, Serialize)]
struct Object {
    id: usize,
    name: String,
    r#type: Option<String>,
    origin: String,
    parent: Option<usize>,
    /// Of the pointer in the parent.
    offset: Option<i32>,
    start: i32,
    bytes: String,
    fields: Vec<Value>,
}

#[derive(Debug, Serialize)]
struct Value {
    name: String,
    r#type: Option<String>,
    offset: i64,
    size: u64,
    value: String,
    read: bool,
}

#[derive(Debug, Serialize)]
struct Reference {
    from: usize,
    pointer: String,
    offset: i64,
    to: usize,
    to_offset: i64,
}

/// The entry, its types and every object, decoded.
pub fn describe(seed: &BoundSeed<'_>) -> Description {
    let view = seed.view();
    let files = ucsan_model::SourceFiles::default();
    let sources = SourceMap::new(seed.program, &files);
    let place = sources.definition(seed.task.entry);
    let mut references = Vec::new();
    for (from, typed) in view.objects.iter().enumerate() {
        for leaf in typed
            .leaves
            .iter()
            .filter(|leaf| leaf.form == Form::Pointer)
        {
            let (to, to_offset) = match view.target(from, leaf.offset) {
                Target::Own(to) => (to, 0),
                Target::Shared(to, offset) => (to, offset),
                _ => continue,
            };
            let (pointer, offset) = (leaf.path.to_string(), leaf.offset);
            references.push(Reference {
                from,
                pointer,
                offset,
                to,
                to_offset,
            });
        }
    }
    Description {
        schema: ucsan_model::stored::SCHEMA,
        entry: Entry {
            signature: (view
                .call
                .as_ref()
                .map(|call| call.replay.statements.join(" ")))
            .or_else(|| signature(&view, &place.function))
            .unwrap_or_else(|| demangle(seed.program.symbol(seed.task.entry))),
            name: place.function,
            file: place.file,
            line: place.line,
        },
        finding: seed.seed.finding.clone(),
        changes: seed.changes.clone(),
        types: definitions(&view, &sources),
        objects: (0..view.objects.len())
            .map(|id| object(&view, id, &sources))
            .collect(),
        references,
    }
}

impl Description {
    pub fn to_json(&self) -> String {
        ucsan_model::stored::to_json_document(self)
    }
}

fn signature(view: &View<'_>, name: &str) -> Option<String> {
    let signature = view.signature.as_ref()?;
    let mut list: Vec<String> = signature
        .parameters
        .iter()
        .map(|p| p.ty.declare(&p.name))
        .collect();
    list.extend(signature.variadic.then(|| "...".into()));
    let call = format!(
        "{name}({})",
        if list.is_empty() {
            "void".into()
        } else {
            list.join(", ")
        }
    );
    Some(
        signature
            .result
            .as_ref()
            .map_or_else(|| format!("void {call}"), |ty| ty.declare(&call)),
    )
}

/// The records and enums of the parameters and objects, and those that they hold by value.
fn definitions(view: &View<'_>, sources: &SourceMap<'_>) -> Vec<Definition> {
    let parameters = view.signature.iter().flat_map(|s| &s.parameters);
    let parameters =
        parameters.map(|p| crate::view::pointee(&p.ty).map_or(p.ty.clone(), |(to, _)| to));
    let objects = view.objects.iter().filter_map(|object| object.ty.clone());
    let mut queue: VecDeque<Type> = parameters.chain(objects).collect();
    let (mut definitions, mut seen) = (Vec::new(), BTreeSet::new());
    while let Some(ty) = queue.pop_front().filter(|_| definitions.len() < TYPE_LIMIT) {
        let (kind, fields, enumerators) = match ty.shape() {
            Shape::Array { element, .. } => {
                queue.push_front(element);
                continue;
            }
            Shape::Record { union, fields, .. } => {
                (if union { "union" } else { "struct" }, fields, Vec::new())
            }
            Shape::Enum { enumerators, .. } => ("enum", Vec::new(), enumerators),
            _ => continue,
        };
        let name = ty.unqualified().name();
        let at = ty
            .declared_at()
            .map(|(file, line)| format!("{}:{line}", sources.shown(file)));
        let names: Vec<String> = fields.iter().map(|field| field.name.clone()).collect();
        if !seen.insert((ty.resolved().name(), at.clone(), names)) {
            continue;
        }
        queue.extend(fields.iter().map(|field| field.ty.clone()));
        let member = |field: ucsan_model::Field| Member {
            declaration: field
                .ty
                .declare(if field.base { "(base)" } else { &field.name }),
            r#type: field.ty.name(),
            size: field.ty.size(),
            offset: field.offset,
            bits: field.bits,
            base: field.base,
            name: field.name,
        };
        let (size, fields) = (ty.size(), fields.into_iter().map(member).collect());
        definitions.push(Definition {
            name,
            kind,
            size,
            at,
            fields,
            enumerators,
        });
    }
    definitions
}

fn object(view: &View<'_>, id: usize, sources: &SourceMap<'_>) -> Object {
    let stored = &view.input.objects[id];
    let call = |site, occurrence: u32| {
        let place = sources.innermost(&[site]).unwrap_or_default();
        format!(
            "call {} of `{}` at {place}",
            u64::from(occurrence) + 1,
            view.callee(site)
        )
    };
    let is_result = |o: &&ucsan_model::InputObject| matches!(o.origin, Origin::Result { .. });
    let (origin, pointer) = match stored.origin {
        Origin::Parameter { index } => (format!("parameter {index}"), None),
        Origin::Global { .. } => ("a global".into(), None),
        Origin::Result { site, occurrence } => {
            let number = view.input.objects[..id].iter().filter(is_result).count();
            (
                format!("result({number}), from {}", call(site, occurrence)),
                None,
            )
        }
        Origin::Output {
            site,
            occurrence,
            argument,
        } => (
            format!(
                "written through argument {argument} by {}",
                call(site, occurrence)
            ),
            None,
        ),
        Origin::Pointee {
            parent,
            offset,
            extent,
            ..
        } => {
            let size =
                bytes::extent(view.input, id).map(|size| format!(", {}", count(size, "byte")));
            let guessed = matches!(
                extent,
                Extent::Counted { guessed: true, .. } | Extent::String { guessed: true }
            );
            let guessed = if guessed { " by a guess" } else { "" };
            let text = format!(
                "behind offset {offset} of object {parent}{}{guessed}",
                size.unwrap_or_default()
            );
            (text, Some((parent, offset)))
        }
    };
    let value = |leaf: crate::view::Leaf| {
        let binding = view.binding(id, &leaf, 4096);
        let listed = bytes::clip(stored, leaf.range());
        let unknown = listed.is_empty() && matches!(stored.origin, Origin::Global { .. });
        Value {
            name: binding.name,
            r#type: leaf.ty.as_ref().map(Type::name),
            offset: leaf.offset,
            size: leaf.size,
            value: match (leaf.form, view.target(id, leaf.offset)) {
                _ if unknown => "as initialised".into(),
                (Form::Pointer, Target::Own(to)) => format!("&object({to})"),
                _ => binding.value,
            },
            read: listed
                .into_iter()
                .any(|offset| bytes::was_read(stored, offset)),
        }
    };
    Object {
        id,
        name: view.name(id),
        r#type: view.objects[id].ty.as_ref().map(Type::name),
        origin,
        parent: pointer.map(|(parent, _)| parent),
        offset: pointer.map(|(_, offset)| offset),
        start: stored.start,
        bytes: bytes::hex(&stored.bytes),
        fields: view
            .leaves(id, Selection::All)
            .into_iter()
            .map(value)
            .collect(),
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (entry, found) = (&self.entry, &self.finding);
        let mut lines = vec![
            format!("entry    {}", entry.signature),
            format!("         at {}:{}", entry.file, entry.line),
            format!(
                "finding  {}: {} in `{}` at {}:{}",
                found.id, found.kind, found.function, found.file, found.line
            ),
        ];
        for ty in &self.types {
            let size = ty
                .size
                .map_or("incomplete".into(), |size| count(size, "byte"));
            let at = ty
                .at
                .as_ref()
                .map(|at| format!(", at {at}"))
                .unwrap_or_default();
            lines.extend([String::new(), format!("{}: {size}{at}", ty.name)]);
            lines.extend(ty.fields.iter().map(|field| match field.bits {
                Some((low, width)) => format!(
                    "{:>6}  {} : {width}, from bit {low}",
                    field.offset, field.declaration
                ),
                None => format!("{:>6}  {}", field.offset, field.declaration),
            }));
            lines.extend(
                ty.enumerators
                    .iter()
                    .map(|(name, value)| format!("        {name} = {value}")),
            );
        }
        for object in &self.objects {
            let ty = object
                .r#type
                .as_ref()
                .map(|ty| format!(" ({ty})"))
                .unwrap_or_default();
            lines.extend([
                String::new(),
                format!(
                    "object {}: {}{ty}, {}",
                    object.id, object.name, object.origin
                ),
            ]);
            lines.extend(object.fields.iter().map(|field| {
                let unread = if field.read { "" } else { "  (not read)" };
                format!(
                    "{:>6}  {} = {}{unread}",
                    field.offset, field.name, field.value
                )
            }));
        }
        if !self.references.is_empty() {
            lines.extend([String::new(), "references".into()]);
        }
        lines.extend(self.references.iter().map(
            |Reference {
                 from,
                 pointer,
                 to,
                 to_offset,
                 ..
             }| {
                let within = if *to_offset == 0 {
                    String::new()
                } else {
                    format!(" at offset {to_offset}")
                };
                format!("  object {from} --> object {to}{within}, by {pointer}")
            },
        ));
        lines
            .iter()
            .try_for_each(|line| writeln!(f, "{}", printable(line)))
    }
}
