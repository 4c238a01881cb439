//! The statements that build the input and call the entry.
//!
//! In C, an object whose type the entry's file knows is filled by name, as in `t->left->slot`.
//! Any other is a block of bytes called `repro_N`, with the names in comments.

use std::collections::BTreeSet;

use ucsan_explorer::{Storage, Witness};
use ucsan_model::{Extent, Origin};
use ucsan_model::{FunctionId, Passing, Shape, Type};

use super::command::Build;
use super::parts::Parts;
use super::syntax::{self, comment};
use super::{call, containers};
use crate::fault::region_of;
use ucsan_seeds::view::{Form, Leaf, Path, Target, View, bytes, pointee, value};

struct Writer<'a> {
    parts: &'a mut Parts,
    view: &'a View<'a>,
    witness: &'a Witness,
    build: &'a Build,
    entry: FunctionId,
    /// Whether the parameters are variables of their own names and types.
    by_name: bool,
    /// Whether the run called a stub through a pointer.
    calls_back: bool,
    /// The parts of the input that the code branched on, by object and offset.
    tested: BTreeSet<(usize, i64)>,
    /// For each object so far, its address and whether its paths are valid C here.
    places: Vec<Option<(String, bool)>>,
}

pub(super) fn write(
    parts: &mut Parts,
    view: &View<'_>,
    entry: FunctionId,
    witness: &Witness,
    build: &Build,
) {
    let symbol = view.program.symbol(entry);
    let name = view
        .program
        .function(entry)
        .and_then(|f| f.body.as_ref())
        .map(|body| &*body.name);
    let spellable = |p: &ucsan_model::Parameter| {
        syntax::is_identifier(&p.name) && p.name != symbol && !p.ty.name().contains('{')
    };
    let by_name = !build.cpp
        && name == Some(symbol)
        && view
            .signature
            .as_ref()
            .is_some_and(|s| s.parameters.iter().all(spellable));
    let branches = (0..witness.conditions.len()).filter(|&i| witness.conditions[i].taken.is_some());
    let tested = view.parts_in(&witness.formula, &branches.collect::<Vec<_>>());
    let mut writer = Writer {
        calls_back: witness
            .stubs
            .iter()
            .any(|&site| view.program.callee(site).is_none()),
        tested: tested.into_keys().collect(),
        parts,
        view,
        witness,
        build,
        entry,
        by_name,
        places: Vec::new(),
    };
    let call = if by_name {
        call::by_name(writer.parts, view, symbol)
    } else {
        call::by_symbol(writer.parts, view, entry, symbol)
    };
    for index in 0..view.objects.len() {
        let place = writer.create(index);
        writer.places.push(place);
        writer.fill(index);
    }
    (0..view.objects.len()).for_each(|index| writer.link(index));
    (0..view.objects.len()).for_each(|index| writer.complete(index));
    writer.parts.body.push(call);
}

impl Writer<'_> {
    /// Gives an object its memory. None if it can have none.
    fn create(&mut self, index: usize) -> Option<(String, bool)> {
        let (view, block) = (self.view, format!("repro_{index}"));
        let (object, typed) = (&view.input.objects[index], &view.objects[index]);
        let is_known = typed.ty.as_ref().is_some_and(|ty| !ty.is_opaque());
        let named = || Some((typed.path.address(), is_known));
        let name = comment(&view.name(index));
        match object.origin {
            Origin::Parameter { index } if self.by_name => view
                .signature
                .as_ref()?
                .parameters
                .get(index as usize)
                .and_then(|_| named()),
            Origin::Parameter { index } => {
                let arguments = &view.program.function(self.entry)?.body.as_ref()?.arguments;
                let passed = |a: &ucsan_model::Argument| {
                    a.parameter == index && !matches!(a.passing, Passing::Result { .. })
                };
                arguments
                    .iter()
                    .any(passed)
                    .then(|| (format!("repro_argument_{index}"), false))
            }
            Origin::Result { .. } | Origin::Output { .. } => {
                // With room for a whole register, and for the end of a string.
                let size = bytes::span(object).end.max(15) + 1;
                self.parts
                    .declarations
                    .push(format!("static char {block}[{size}]; /* {name} */"));
                (object.start >= 0).then_some((block, false))
            }
            Origin::Global { global } => {
                let variable = view.program.global(global)?;
                let (symbol, is_here) = (&variable.symbol, global.unit() == self.entry.unit());
                let mut parameters = view.signature.iter().flat_map(|s| &s.parameters);
                let is_plain =
                    syntax::is_identifier(symbol) && !parameters.any(|p| p.name == *symbol);
                if is_here && is_plain && is_known && variable.defined && self.by_name {
                    return named();
                }
                if variable.local && !is_here || !self.build.units.contains(&global.unit()) {
                    let now = view.program.initial_bytes(global).unwrap_or_default();
                    if now
                        .get(object.start as usize..)
                        .is_none_or(|now| !now.starts_with(&object.bytes))
                    {
                        let caveat = format!(
                            "`{}` is private to another file, and keeps its initialiser",
                            view.name(index)
                        );
                        self.parts.caveats.insert(caveat);
                    }
                    return None;
                }
                self.parts.body.push(format!(
                    "char *{block} = {}; /* {name} */",
                    syntax::address_of(symbol)
                ));
                Some((block, false))
            }
            Origin::Pointee { parent, offset, .. } => {
                let (holder, holder_is_named) = self.places.get(parent)?.clone()?;
                let leaf = view.leaf_at(parent, offset.into())?;
                if self.is_callback(leaf, Some(index)) {
                    return None;
                }
                let memory = self.allocation(index);
                let is_reached = matches!(view.target(parent, offset.into()), Target::Own(_))
                    || containers::owns(view, parent, leaf);
                let is_short =
                    matches!(&typed.path, Path::Behind(pointer) if pointer.to_string().len() <= 60);
                if holder_is_named && is_reached && is_short && leaf.ty.is_some() {
                    self.assign(leaf, &memory, parent);
                    return named();
                }
                self.parts
                    .body
                    .push(format!("char *{block} = (char *){memory}; /* {name} */"));
                if is_reached {
                    self.parts.body.push(format!(
                        "repro_point({}, {block});",
                        displaced(&holder, offset.into())
                    ));
                }
                Some((block, false))
            }
        }
    }

    /// An expression for a new block of the object's exact size.
    fn allocation(&self, index: usize) -> String {
        let span = bytes::span(&self.view.input.objects[index]);
        let region = region_of(self.witness);
        let region = region.filter(|region| region.storage == Storage::Input(index));
        let overrun =
            region.filter(|r| r.field.is_none() && r.freed.is_empty() && self.witness.code == 152);
        let declared = self.view.objects[index]
            .ty
            .as_ref()
            .and_then(Type::size)
            .unwrap_or(1);
        let extent = bytes::extent(self.view.input, index);
        match overrun.map(|region| region.size).or(extent.map(|size| {
            if self.is_characters(index) {
                containers::allocation(size / declared) * declared
            } else {
                size
            }
        })) {
            // Older sanitizers let a program read one byte of an empty block.
            Some(0) if overrun.is_some_and(|region| region.offset >= 0) => {
                "(void *)((char *)repro_new(8) + 8)".into()
            }
            Some(size) => format!("repro_new({size})"),
            None if span.start < 0 => {
                let before = span.start.unsigned_abs().next_multiple_of(8);
                let size = before + declared.max(span.end.max(0) as u64);
                format!("(void *)((char *)repro_new({size}) + {before})")
            }
            None if span.is_empty() && region.is_none() => {
                format!("repro_new({})", declared.max(self.interrupted()))
            }
            None => format!("repro_new({})", declared.max(span.end as u64)),
        }
    }

    /// Whether an object holds the characters of a `std::string`.
    fn is_characters(&self, index: usize) -> bool {
        let Origin::Pointee {
            extent: Extent::Counted { object, offset, .. },
            ..
        } = self.view.input.objects[index].origin
        else {
            return false;
        };
        self.view
            .leaf_at(object, offset.into())
            .is_some_and(containers::counts_characters)
    }

    /// Writes the fields of C++ containers that follow from their lengths.
    fn complete(&mut self, index: usize) {
        if let Some((address, _)) = &self.places[index] {
            let at = |offset| displaced(address, offset);
            self.parts
                .body
                .extend(containers::statements(self.view, index, at));
        }
    }

    /// The length of a faulting copy, whose other operand the run may not have got to.
    fn interrupted(&self) -> u64 {
        let fault = self.witness.fault.as_ref();
        fault.map_or(0, |fault| fault.length.min(1 << 24))
    }

    /// Whether a pointer, whose object this is, is one that the code calls.
    fn is_callback(&self, leaf: &Leaf, object: Option<usize>) -> bool {
        match leaf.ty.as_ref().and_then(pointee) {
            Some((to, _)) => matches!(to.shape(), Shape::Function),
            // Such as a slot of a virtual table.
            None => {
                self.calls_back
                    && object.is_none_or(|index| self.view.input.objects[index].bytes.is_empty())
            }
        }
    }

    /// Assigns to a leaf by name.
    fn assign(&mut self, leaf: &Leaf, value: &str, object: usize) {
        let is_variable = matches!(
            self.view.input.objects[object].origin,
            Origin::Parameter { .. }
        ) && leaf.path == self.view.objects[object].path;
        if let Some(ty) = leaf.ty.as_ref().filter(|_| is_variable) {
            let declaration = ty.unqualified().declare(&leaf.path.to_string());
            if let Some(line) = self
                .parts
                .body
                .iter_mut()
                .find(|l| **l == format!("{declaration} = 0;"))
            {
                return *line = format!("{declaration} = {value};");
            }
        }
        self.parts
            .body
            .push(format!("repro_set({}, {value});", leaf.path));
    }

    /// Writes all but the pointers.
    fn fill(&mut self, index: usize) {
        let Some((address, is_named)) = self.places[index].clone() else {
            return;
        };
        let (view, object) = (self.view, &self.view.input.objects[index]);
        let is_global = matches!(object.origin, Origin::Global { .. });
        let end =
            bytes::extent(view.input, index).map_or(i64::MAX, |size| size.min(1 << 40) as i64);
        let start = if end == i64::MAX { i64::MIN } else { 0 };
        for leaf in view.objects[index]
            .leaves
            .iter()
            .filter(|leaf| leaf.form != Form::Pointer)
        {
            let range = bytes::clip(object, leaf.offset.max(start)..leaf.range().end.min(end));
            let mut data = bytes::slice(object, range.clone());
            if !is_global {
                data.truncate(
                    data.iter()
                        .rposition(|&byte| byte != 0)
                        .map_or(0, |last| last + 1),
                );
            }
            if data.is_empty() {
                continue;
            }
            match literal(view.number(index, leaf), leaf)
                .filter(|_| is_named && range == leaf.range())
            {
                Some(literal) => self.assign(leaf, &literal, index),
                None => {
                    let (place, data) = (displaced(&address, range.start), syntax::data(&data));
                    let binding = view.binding(index, leaf, 0);
                    let note = match leaf.form {
                        Form::Bytes if binding.name == place => String::new(),
                        Form::Bytes => format!(" /* {} */", comment(&binding.name)),
                        _ => format!(
                            " /* {} */",
                            comment(&format!("{} = {}", binding.name, binding.value))
                        ),
                    };
                    self.parts
                        .body
                        .push(format!("repro_copy({place}, {data});{note}"));
                }
            }
        }
    }

    /// Writes the pointers that have no object of their own.
    fn link(&mut self, index: usize) {
        let Some((address, is_named)) = self.places[index].clone() else {
            return;
        };
        let view = self.view;
        let is_global = matches!(view.input.objects[index].origin, Origin::Global { .. });
        let initial = match view.input.objects[index].origin {
            Origin::Global { global } => view.program.initial_bytes(global).unwrap_or_default(),
            _ => Vec::new(),
        };
        let end = bytes::extent(view.input, index).unwrap_or(u64::MAX);
        for leaf in view.objects[index]
            .leaves
            .iter()
            .filter(|leaf| leaf.form == Form::Pointer)
        {
            let now = bytes::slice(&view.input.objects[index], leaf.range());
            let is_initial = initial
                .get(leaf.offset as usize..)
                .is_some_and(|rest| rest.starts_with(&now));
            let value = match view.target(index, leaf.offset) {
                _ if is_initial && now != [0; 8]
                    || end < u64::MAX && (leaf.offset < 0 || leaf.range().end as u64 > end) =>
                {
                    continue;
                }
                // The explored run took a call through any input pointer, even null, for a stub.
                Target::Null
                    if self.calls_back
                        && !self.tested.contains(&(index, leaf.offset))
                        && self.is_callback(leaf, None) =>
                {
                    "(void *)repro_callback".into()
                }
                Target::Null if is_global => "0".into(),
                Target::Null => continue,
                Target::Own(to) if self.is_callback(leaf, Some(to)) => {
                    "(void *)repro_callback".into()
                }
                Target::Own(_) => continue,
                Target::Shared(to, offset) => match &self.places[to] {
                    Some((address, _)) => format!("(void *)({})", displaced(address, offset)),
                    None => continue,
                },
                Target::Unused(_) if self.is_callback(leaf, None) => {
                    "(void *)repro_callback".into()
                }
                Target::Unused(at) if ucsan_runtime::abi::layout::pointee_slot(at).is_none() => {
                    format!("(void *){at:#x}")
                }
                Target::Unused(_) => {
                    let size = leaf.ty.as_ref().and_then(|ty| pointee(ty)?.0.size());
                    format!(
                        "repro_new({})",
                        size.unwrap_or(0).max(8).max(self.interrupted())
                    )
                }
            };
            let name = comment(&leaf.path.to_string());
            self.parts.body.push(match is_named && leaf.ty.is_some() {
                true => format!("repro_set({}, {value});", leaf.path),
                false => format!(
                    "repro_point({}, {value}); /* {name} */",
                    displaced(&address, leaf.offset)
                ),
            });
        }
    }
}

fn displaced(address: &str, offset: i64) -> String {
    match (offset, address.starts_with("repro_")) {
        (1.., true) => format!("{address} + {offset}"),
        _ => Path::Name(address.to_owned()).behind().displaced(offset),
    }
}

/// A scalar as C writes it, where that gives exactly its bits.
fn literal(bits: u128, leaf: &Leaf) -> Option<String> {
    let ty = leaf
        .ty
        .as_ref()
        .filter(|_| leaf.form == Form::Scalar && leaf.bits.is_none() && leaf.size <= 8)?;
    let width = 8 * leaf.size as u32;
    match ty.shape() {
        Shape::Integer { signed: true, .. } if bits == 1 << 63 => None,
        Shape::Integer { signed: true, .. } => Some(value::scalar(bits, width, None)),
        Shape::Integer { .. } | Shape::Enum { .. } => Some(value::scalar(bits, width, Some(ty))),
        Shape::Bool if bits == 1 => Some("1".into()),
        Shape::Float if width >= 32 => {
            let text = value::scalar(bits, width, Some(ty));
            let suffix = if width == 32 { "f" } else { "" };
            text.ends_with(|c: char| c.is_ascii_digit())
                .then(|| text + suffix)
        }
        _ => None,
    }
}
