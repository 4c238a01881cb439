//! `seed report`: a seed's entry, types and objects, decoded with the debug information.

use std::collections::{BTreeSet, VecDeque};
use std::fmt;

use itertools::Itertools;
use serde::Serialize;
use ucsan_model::words::{count, printable};
use ucsan_model::{Extent, Field, Origin, Shape, SourceFiles, SourceMap, Type, demangle, stored};

use crate::file::{BoundSeed, Expected};
use crate::view::{Form, Leaf, Selection, Target, View, hex, pointee};

const TYPE_LIMIT: usize = 200;

/// Everything in a seed, in the program's own terms. It prints as text, and serialises as JSON.
#[derive(Debug, Serialize)]
pub struct Description {
    schema: u32,
    entry: EntryFunction,
    finding: Expected,
    changes: Vec<String>,
    types: Vec<Definition>,
    objects: Vec<DecodedObject>,
    references: Vec<Reference>,
}

#[derive(Debug, Serialize)]
struct EntryFunction {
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
struct DecodedObject {
    id: usize,
    name: String,
    r#type: Option<String>,
    origin: String,
    parent: Option<usize>,
    /// Where the pointer to this object lies in the parent.
    offset: Option<i64>,
    start: i32,
    bytes: String,
    fields: Vec<DecodedField>,
}

#[derive(Debug, Serialize)]
struct DecodedField {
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
    let files = SourceFiles::default();
    let sources = SourceMap::new(seed.program, &files);
    let place = sources.definition(seed.task.entry);
    let reference = |(from, leaf): (usize, &Leaf)| {
        let (to, to_offset) = view.target(from, leaf.offset).destination()?;
        Some(Reference {
            from,
            pointer: leaf.path.to_string(),
            offset: leaf.offset,
            to,
            to_offset,
        })
    };
    let object = |id| object(&view, id, &sources);
    Description {
        schema: stored::SCHEMA,
        entry: EntryFunction {
            signature: signature(&view, &place.function)
                .unwrap_or_else(|| demangle(seed.program.symbol(seed.task.entry))),
            name: place.function,
            file: place.file,
            line: place.line,
        },
        finding: seed.seed.finding.clone(),
        changes: seed.changes.clone(),
        types: definitions(&view, &sources),
        objects: (0..view.objects.len()).map(object).collect(),
        references: view.pointers().filter_map(reference).collect(),
    }
}

impl Description {
    pub fn to_json(&self) -> String {
        stored::to_json_document(self)
    }
}

fn signature(view: &View<'_>, name: &str) -> Option<String> {
    if let Some(call) = &view.call {
        return Some(call.replay.statements.join(" "));
    }
    let signature = view.signature.as_ref()?;
    let parameters = view.parameters().map(|p| p.ty.declare(&p.name));
    let list = parameters
        .chain(signature.variadic.then(|| "...".into()))
        .join(", ");
    let call = format!("{name}({})", if list.is_empty() { "void" } else { &list });
    Some(match &signature.result {
        Some(ty) => ty.declare(&call),
        None => format!("void {call}"),
    })
}

/// The records and enums of the parameters and objects, and those that they hold by value.
fn definitions(view: &View<'_>, sources: &SourceMap<'_>) -> Vec<Definition> {
    let parameters = view
        .parameters()
        .map(|p| pointee(&p.ty).unwrap_or(p.ty.clone()));
    let objects = view.objects.iter().filter_map(|object| object.ty.clone());
    let mut queue: VecDeque<Type> = parameters.chain(objects).collect();
    let mut definitions = Vec::new();
    let mut seen = BTreeSet::new();
    while definitions.len() < TYPE_LIMIT
        && let Some(ty) = queue.pop_front()
    {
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
        let at = ty.declared_at();
        let at = at.map(|(file, line)| format!("{}:{line}", sources.shown(file)));
        let names: Vec<String> = fields.iter().map(|field| field.name.clone()).collect();
        if !seen.insert((ty.resolved().name(), at.clone(), names)) {
            continue;
        }
        queue.extend(fields.iter().map(|field| field.ty.clone()));
        let member = |field: Field| Member {
            declaration: (field.ty).declare(if field.base { "(base)" } else { &field.name }),
            r#type: field.ty.name(),
            size: field.ty.size(),
            offset: field.offset,
            bits: field.bits,
            base: field.base,
            name: field.name,
        };
        definitions.push(Definition {
            name: ty.unqualified().name(),
            kind,
            size: ty.size(),
            at,
            fields: fields.into_iter().map(member).collect(),
            enumerators,
        });
    }
    definitions
}

/// Says where an object comes from.
fn origin(view: &View<'_>, id: usize, sources: &SourceMap<'_>) -> String {
    let call = |site, occurrence: u32| {
        let place = sources.innermost(&[site]).unwrap_or_default();
        let number = u64::from(occurrence) + 1;
        format!("call {number} of `{}` at {place}", view.callee(site))
    };
    let objects = &view.input.objects;
    match objects[id].origin {
        Origin::Parameter { index } => format!("parameter {index}"),
        Origin::Global { .. } => "a global".into(),
        Origin::Result { site, occurrence } => {
            let number = objects[..id].iter().filter(|o| o.is_result()).count();
            format!("result({number}), from {}", call(site, occurrence))
        }
        Origin::Output { .. } if objects[id].origin.is_variadic() => "an argument for `...`".into(),
        Origin::Output {
            site,
            occurrence,
            argument,
        } => {
            let call = call(site, occurrence);
            format!("written through argument {argument} by {call}")
        }
        Origin::Pointee { parent, offset, .. } => {
            let mut text = format!("behind offset {offset} of object {parent}");
            if let Some(size) = view.input.size(id) {
                text += &format!(", {}", count(size, "byte"));
            }
            if let Some(Extent::Counted { guessed: true, .. } | Extent::String { guessed: true }) =
                objects[id].extent()
            {
                text += " by a guess";
            }
            text
        }
    }
}

fn object(view: &View<'_>, id: usize, sources: &SourceMap<'_>) -> DecodedObject {
    let stored = &view.input.objects[id];
    let field = |leaf: &Leaf| {
        let binding = view.binding(id, leaf, 4096);
        let mut listed = stored.clip(leaf.range());
        DecodedField {
            name: binding.name,
            r#type: leaf.ty.as_ref().map(Type::name),
            offset: leaf.offset,
            size: leaf.size,
            value: match (leaf.form, view.target(id, leaf.offset)) {
                _ if listed.is_empty() && stored.is_global() => "as initialised".into(),
                (Form::Pointer, Target::Own(to)) => format!("&object({to})"),
                _ => binding.value,
            },
            read: listed.any(|offset| stored.was_read(offset)),
        }
    };
    DecodedObject {
        id,
        name: view.name(id),
        r#type: view.objects[id].ty.as_ref().map(Type::name),
        origin: origin(view, id, sources),
        parent: stored.pointer().map(|(parent, _)| parent),
        offset: stored.pointer().map(|(_, offset)| offset),
        start: stored.start,
        bytes: hex(&stored.bytes),
        fields: view.leaves(id, Selection::All).iter().map(field).collect(),
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |text: &str| writeln!(f, "{}", printable(text));
        let (entry, found) = (&self.entry, &self.finding);
        line(&format!("entry    {}", entry.signature))?;
        line(&format!("         at {}:{}", entry.file, entry.line))?;
        line(&format!(
            "finding  {}: {} in `{}` at {}:{}",
            found.id, found.kind, found.function, found.file, found.line
        ))?;
        for ty in &self.types {
            let size = ty.size.map_or("incomplete".into(), |n| count(n, "byte"));
            let at = ty.at.as_ref().map(|at| format!(", at {at}"));
            line("")?;
            line(&format!("{}: {size}{}", ty.name, at.unwrap_or_default()))?;
            for field in &ty.fields {
                let mut text = format!("{:>6}  {}", field.offset, field.declaration);
                if let Some((low, width)) = field.bits {
                    text += &format!(" : {width}, from bit {low}");
                }
                line(&text)?;
            }
            for (name, value) in &ty.enumerators {
                line(&format!("        {name} = {value}"))?;
            }
        }
        for object in &self.objects {
            let mut name = object.name.clone();
            name.extend(object.r#type.as_ref().map(|ty| format!(" ({ty})")));
            line("")?;
            line(&format!("object {}: {name}, {}", object.id, object.origin))?;
            for field in &object.fields {
                let DecodedField { name, value, .. } = field;
                let unread = if field.read { "" } else { "  (not read)" };
                line(&format!("{:>6}  {name} = {value}{unread}", field.offset))?;
            }
        }
        if !self.references.is_empty() {
            line("")?;
            line("references")?;
        }
        for reference in &self.references {
            let mut text = format!("  object {} --> object {}", reference.from, reference.to);
            if reference.to_offset != 0 {
                text += &format!(" at offset {}", reference.to_offset);
            }
            line(&format!("{text}, by {}", reference.pointer))?;
        }
        Ok(())
    }
}
