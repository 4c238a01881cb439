//! The statements that build the input and call the entry.
//!
//! In C, an object whose type the entry's file knows is filled by name, as in `t->left->slot`.
//! Any other is a block of bytes called `repro_N`, with the names in comments.

use std::collections::BTreeSet;

use ucsan_explorer::Witness;
use ucsan_model::{Argument, Binding, Origin, Parameter, Passing, Shape, Type};
use ucsan_runtime::abi::Code;
use ucsan_runtime::abi::layout::pointee_slot;
use ucsan_seeds::view::{Form, Leaf, Path, Target, View, scalar};

use super::command::Build;
use super::parts::Parts;
use super::syntax::{self, comment};
use super::{call, containers};
use crate::fault::{branches, faulting_object, region_of};

struct Writer<'a> {
    parts: &'a mut Parts,
    view: &'a View<'a>,
    witness: &'a Witness,
    build: &'a Build,
    /// Whether the parameters are variables of their own names and types.
    by_name: bool,
    /// Whether the run called a stub through a pointer.
    calls_back: bool,
    /// The parts of the input that the code branched on, by object and offset.
    tested: BTreeSet<(usize, i64)>,
    /// For each object so far, its address and whether its paths are valid C here.
    addresses: Vec<Option<(String, bool)>>,
}

pub(super) fn write(parts: &mut Parts, view: &View<'_>, witness: &Witness, build: &Build) {
    let program = view.program;
    let symbol = program.symbol(view.entry);
    let spellable = |p: &Parameter| {
        syntax::is_identifier(&p.name) && p.name != symbol && !p.ty.name().contains('{')
    };
    let by_name = !build.cpp
        && program.body(view.entry).is_some_and(|b| b.name == symbol)
        && view.signature.is_some()
        && view.parameters().all(spellable);
    let tested = view.parts_in(&witness.formula, &branches(witness));
    let mut writer = Writer {
        calls_back: (witness.stubs.iter()).any(|&site| program.callee(site).is_none()),
        tested: tested.into_keys().collect(),
        parts,
        view,
        witness,
        build,
        by_name,
        addresses: Vec::new(),
    };
    if program.harness_initialiser(view.entry).is_some() {
        call::harness_initialiser(writer.parts);
    }
    let call = if by_name {
        call::by_name(writer.parts, view, symbol)
    } else {
        call::by_symbol(writer.parts, view, symbol)
    };
    for index in 0..view.objects.len() {
        let address = writer.create(index);
        writer.addresses.push(address);
        writer.fill(index);
    }
    (0..view.objects.len()).for_each(|index| writer.link(index));
    // Elements are complete before they move into the nodes of their container.
    (0..view.objects.len())
        .rev()
        .for_each(|index| writer.complete(index));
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
            Origin::Parameter { index } if self.by_name => {
                view.parameters().nth(index as usize).and(named())
            }
            Origin::Parameter { index } => {
                let arguments = &view.program.body(view.entry)?.arguments;
                let passed = |a: &Argument| {
                    a.parameter == index && !matches!(a.passing, Passing::Result { .. })
                };
                (arguments.iter().any(passed)).then(|| (format!("repro_argument_{index}"), false))
            }
            Origin::Result { .. } | Origin::Output { .. } => {
                // With room for a whole register, and for the end of a string.
                let size = object.span().end.max(15) + 1;
                let storage = format!("static char {block}[{size}]; /* {name} */");
                self.parts.declarations.push(storage);
                (object.start >= 0).then_some((block, false))
            }
            Origin::Global { global } => {
                let variable = view.program.global(global)?;
                let (symbol, is_here) = (&variable.symbol, global.unit() == view.entry.unit());
                let is_plain =
                    syntax::is_identifier(symbol) && !view.parameters().any(|p| p.name == *symbol);
                if is_here && is_plain && is_known && variable.defined && self.by_name {
                    return named();
                }
                if variable.local && !is_here || !self.build.units.contains(&global.unit()) {
                    let now = object.initialiser(view.program);
                    if !holds_at(&now, object.start.into(), &object.bytes) {
                        let name = view.name(index);
                        self.parts.caveats.insert(format!(
                            "`{name}` is private to another file, and keeps its initialiser"
                        ));
                    }
                    return None;
                }
                let address = syntax::address_of(symbol);
                self.emit(format!("char *{block} = {address}; /* {name} */"));
                Some((block, false))
            }
            Origin::Pointee { parent, offset, .. } => {
                let (holder, holder_is_named) = self.addresses.get(parent)?.clone()?;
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
                self.emit(format!("char *{block} = (char *){memory}; /* {name} */"));
                if is_reached {
                    let pointer = displaced(&holder, offset.into());
                    self.emit(format!("repro_point({pointer}, {block});"));
                }
                Some((block, false))
            }
        }
    }

    /// An expression for a new block of the object's exact size.
    fn allocation(&self, index: usize) -> String {
        let span = self.view.input.objects[index].span();
        let region =
            region_of(self.witness).filter(|_| faulting_object(self.witness) == Some(index));
        let is_bounds = self.witness.code == Code::OutOfBounds as u8;
        let overrun = region.filter(|r| r.field.is_none() && r.freed.is_empty() && is_bounds);
        let ty = self.view.objects[index].ty.as_ref();
        let declared = ty.and_then(Type::size).unwrap_or(1);
        let mut size = self.view.input.size(index);
        if self.is_characters(index) {
            size = size.map(|size| containers::allocation(size / declared) * declared);
        }
        match overrun.map(|region| region.size).or(size) {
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
        let count = self.view.input.objects[index].counted_by();
        let count = count.and_then(|(object, offset)| self.view.leaf_at(object, offset));
        count.is_some_and(containers::counts_characters)
    }

    /// Writes the fields of C++ containers that follow from their lengths.
    fn complete(&mut self, index: usize) {
        if let Some((address, _)) = &self.addresses[index] {
            let statements = containers::statements(self.view, index, |at| displaced(address, at));
            self.parts.body.extend(statements);
        }
    }

    /// The length of a faulting copy, whose other operand the run may not have got to.
    fn interrupted(&self) -> u64 {
        let fault = self.witness.fault.as_ref();
        fault.map_or(0, |fault| fault.length.min(1 << 24))
    }

    /// Whether a pointer, whose object this is, is one that the code calls.
    fn is_callback(&self, leaf: &Leaf, object: Option<usize>) -> bool {
        if leaf.pointee().is_some() {
            return leaf.is_function_pointer();
        }
        // A pointer with no declared type may be a slot of a virtual table.
        self.calls_back && object.is_none_or(|at| self.view.input.objects[at].bytes.is_empty())
    }

    /// Assigns to a leaf by name.
    fn assign(&mut self, leaf: &Leaf, value: &str, object: usize) {
        let is_variable = self.view.input.objects[object].is_parameter()
            && leaf.path == self.view.objects[object].path;
        if is_variable && let Some(ty) = &leaf.ty {
            let declaration = ty.unqualified().declare(&leaf.path.to_string());
            let zeroed = format!("{declaration} = 0;");
            if let Some(line) = self.parts.body.iter_mut().find(|line| **line == zeroed) {
                return *line = format!("{declaration} = {value};");
            }
        }
        self.emit(format!("repro_set({}, {value});", leaf.path));
    }

    /// Writes all but the pointers.
    fn fill(&mut self, index: usize) {
        let Some((address, is_named)) = self.addresses[index].clone() else {
            return;
        };
        let (view, object) = (self.view, &self.view.input.objects[index]);
        let end = (view.input.size(index)).map_or(i64::MAX, |size| size.min(1 << 40) as i64);
        let start = if end == i64::MAX { i64::MIN } else { 0 };
        for leaf in &view.objects[index].leaves {
            let range = object.clip(leaf.offset.max(start)..leaf.range().end.min(end));
            // All other memory starts as zeros.
            let data = if object.is_global() {
                object.slice(range.clone())
            } else {
                object.trimmed(range.clone())
            };
            if leaf.form == Form::Pointer || data.is_empty() {
                continue;
            }
            if is_named
                && range == leaf.range()
                && let Some(literal) = literal(view.number(index, leaf), leaf)
            {
                self.assign(leaf, &literal, index);
                continue;
            }
            let (place, data) = (displaced(&address, range.start), syntax::data(&data));
            let Binding { name, value } = view.binding(index, leaf, 0);
            let note = match leaf.form {
                Form::Bytes if name == place => String::new(),
                Form::Bytes => format!(" /* {} */", comment(&name)),
                _ => format!(" /* {} */", comment(&format!("{name} = {value}"))),
            };
            self.emit(format!("repro_copy({place}, {data});{note}"));
        }
    }

    /// Writes the pointers that have no object of their own.
    fn link(&mut self, index: usize) {
        let Some((address, is_named)) = self.addresses[index].clone() else {
            return;
        };
        let object = &self.view.input.objects[index];
        let initial = object.initialiser(self.view.program);
        let end = self.view.input.size(index).unwrap_or(u64::MAX);
        let leaves = &self.view.objects[index].leaves;
        for leaf in leaves.iter().filter(|leaf| leaf.form == Form::Pointer) {
            let now = object.slice(leaf.range());
            let is_initial = now != [0; 8] && holds_at(&initial, leaf.offset, &now);
            let is_outside = end < u64::MAX && (leaf.offset < 0 || leaf.range().end as u64 > end);
            if !is_initial
                && !is_outside
                && let Some(value) = self.pointer_value(index, leaf)
            {
                let name = comment(&leaf.path.to_string());
                let place = displaced(&address, leaf.offset);
                self.emit(if is_named && leaf.ty.is_some() {
                    format!("repro_set({}, {value});", leaf.path)
                } else {
                    format!("repro_point({place}, {value}); /* {name} */")
                });
            }
        }
    }

    /// What a pointer has to be set to, if it does not have its value yet.
    fn pointer_value(&self, index: usize, leaf: &Leaf) -> Option<String> {
        const CALLBACK: &str = "(void *)repro_callback";
        let may_be_called = self.calls_back && !self.tested.contains(&(index, leaf.offset));
        Some(match self.view.target(index, leaf.offset) {
            // The explored run took a call through any input pointer, even null, for a stub.
            Target::Null if may_be_called && self.is_callback(leaf, None) => CALLBACK.into(),
            Target::Null if self.view.input.objects[index].is_global() => "0".into(),
            Target::Own(to) if self.is_callback(leaf, Some(to)) => CALLBACK.into(),
            Target::Null | Target::Own(_) => return None,
            Target::Shared(to, offset) => {
                let (address, _) = self.addresses[to].as_ref()?;
                format!("(void *)({})", displaced(address, offset))
            }
            Target::Unused(_) if self.is_callback(leaf, None) => CALLBACK.into(),
            Target::Unused(at) if pointee_slot(at).is_none() => format!("(void *){at:#x}"),
            Target::Unused(_) => {
                let size = leaf.pointee().and_then(|ty| ty.size()).unwrap_or(0);
                format!("repro_new({})", size.max(8).max(self.interrupted()))
            }
        })
    }

    fn emit(&mut self, statement: String) {
        self.parts.body.push(statement);
    }
}

fn holds_at(memory: &[u8], offset: i64, bytes: &[u8]) -> bool {
    (memory.get(offset as usize..)).is_some_and(|rest| rest.starts_with(bytes))
}

fn displaced(address: &str, offset: i64) -> String {
    match (offset, address.starts_with("repro_")) {
        (1.., true) => format!("{address} + {offset}"),
        _ => Path::Name(address.to_owned()).behind().displaced(offset),
    }
}

/// A scalar as C writes it, where that gives exactly its bits.
fn literal(bits: u128, leaf: &Leaf) -> Option<String> {
    let is_plain = leaf.form == Form::Scalar && leaf.bits.is_none() && leaf.size <= 8;
    let ty = is_plain.then_some(leaf.ty.as_ref()?)?;
    let width = 8 * leaf.size as u32;
    match ty.shape() {
        Shape::Integer { signed: true, .. } if bits == 1 << 63 => None,
        Shape::Integer { signed: true, .. } => Some(scalar(bits, width, None)),
        Shape::Integer { .. } | Shape::Enum { .. } => Some(scalar(bits, width, Some(ty))),
        Shape::Bool if bits == 1 => Some("1".into()),
        Shape::Float if width >= 32 => {
            let text = scalar(bits, width, Some(ty));
            let suffix = if width == 32 { "f" } else { "" };
            text.ends_with(|c: char| c.is_ascii_digit())
                .then(|| text + suffix)
        }
        _ => None,
    }
}
