//! Puts a fault, its input and its causes into words.

use std::collections::BTreeSet;

use ucsan_explorer::{Access, Fault, Origin, Region, Storage, Witness};
use ucsan_model::{Shape, SiteKind, Type, bare_name};
use ucsan_runtime::abi::Code;

use super::causes::Needs;
use super::explain;
use crate::source::Sources;
use crate::view::value::count;
use crate::view::{Form, Path, Target, View, bytes};
use crate::{Binding, Cause, Finding};

const CAUSE_LIMIT: usize = 4;
const BINDING_LIMIT: usize = 64;
/// The characters for a run of bytes.
const ROOM: usize = 72;

pub(super) fn describe(
    finding: &mut Finding,
    view: &View<'_>,
    witness: &Witness,
    needs: &Needs,
    sources: &Sources<'_>,
) {
    let region = witness
        .fault
        .as_ref()
        .and_then(|fault| fault.region.as_ref());
    finding.message = message(witness);
    finding.detail = detail(view, witness).unwrap_or_default();
    finding.allocated = region.and_then(|region| sources.innermost(&region.allocated));
    finding.freed = region.and_then(|region| sources.innermost(&region.freed));
    finding.input = bindings(view, witness, needs);
    finding.objects = view.graph();
    let mut sites = BTreeSet::new();
    let cause = |&index: &usize| {
        let condition = witness.conditions[index];
        let is_new = condition.taken.is_some() && sites.insert(condition.site);
        let is_new = is_new && !view.program.in_rust_library(condition.site);
        Some(Cause {
            place: sources.innermost(&[condition.site]).filter(|_| is_new)?,
            condition: explain::condition(view, &witness.formula, index),
        })
    };
    finding.causes = needs
        .conditions
        .iter()
        .rev()
        .filter_map(cause)
        .take(CAUSE_LIMIT)
        .collect();
    finding.causes.reverse();
    (finding.causes).dedup_by(|a, b| a.place.line == b.place.line && a.condition == b.condition);
    if let Some(call) = &view.call {
        call.describe(finding, view, witness);
    }
}

fn message(witness: &Witness) -> String {
    let access = match &witness.fault {
        Some(Fault {
            access: Access::Write,
            length,
            ..
        }) => format!("write of {}", count(*length, "byte")),
        Some(Fault {
            access: Access::Read,
            length,
            ..
        }) => format!("read of {}", count(*length, "byte")),
        _ => "access".into(),
    };
    let region = witness
        .fault
        .as_ref()
        .and_then(|fault| fault.region.as_ref());
    let on_stack = region.is_some_and(|region| region.storage == Storage::Stack);
    let inside = witness.inside.as_deref();
    let text = match super::code_of(witness) {
        Some(Code::OutOfBounds) => format!("out-of-bounds {access}"),
        Some(Code::UseAfterFree) if on_stack => format!("use after scope: {access}"),
        Some(Code::UseAfterFree) => format!("use after free: {access}"),
        Some(Code::NullDereference) => format!("null dereference: {access}"),
        Some(Code::Uninitialised) => "use of an uninitialised value".into(),
        Some(Code::DivisionOverflow) => "division overflows".into(),
        Some(Code::Upcast) => format!("{access} before the start of an input object"),
        Some(Code::Leak) => return "memory leak".into(),
        Some(Code::Abort) if inside.is_some_and(|name| name.contains("assert")) => {
            return "failed assertion".into();
        }
        Some(code) => code.name().replace('-', " "),
        None => format!("exit with code {}", witness.code),
    };
    match inside.filter(|name| !text.contains(name)) {
        Some(name) => format!("{text} by `{}`", bare_name(name)),
        None => text,
    }
}

fn detail(view: &View<'_>, witness: &Witness) -> Option<String> {
    let (fault, code) = (witness.fault.as_ref()?, super::code_of(witness)?);
    let Some(region) = &fault.region else {
        let has_address = !matches!(code, Code::Uninitialised | Code::Leak);
        return has_address.then(|| format!("at address {:#x}", fault.address));
    };
    let (object, offset) = (object_name(view, region), region.offset);
    let sized = match &object {
        Some(name) => format!("`{name}`, which is {}", count(region.size, "byte")),
        None if region.storage == Storage::Heap => {
            format!("a heap block of {}", count(region.size, "byte"))
        }
        None => format!("an object of {}", count(region.size, "byte")),
    };
    let named = object
        .as_ref()
        .map_or_else(|| sized.clone(), |name| format!("`{name}`"));
    Some(match (code, region.field) {
        (Code::OutOfBounds, Some((start, size))) => {
            let field = array_name(view, region, start);
            let field = field.map_or_else(|| "an array field".into(), |name| format!("`{name}`"));
            match offset.wrapping_sub(start) {
                offset @ ..0 => format!("at offset {offset} of {field}"),
                offset => format!(
                    "at offset {offset} of {field}, which is {}",
                    count(size, "byte")
                ),
            }
        }
        (Code::OutOfBounds, None) if is_lazy(view, region) => {
            format!("at offset {offset} of {named}")
        }
        (Code::OutOfBounds, None) => format!("at offset {offset} of {sized}"),
        (Code::DoubleFree, _) => format!("{named} is already free"),
        (Code::Leak, _) => format!("{named} is never freed"),
        (Code::InvalidFree, _) if offset == 0 && region.storage != Storage::Heap => {
            format!("{named} is not on the heap")
        }
        (Code::InvalidFree, _) if offset == 0 => format!("{named} came from another allocator"),
        (Code::Uninitialised, _) => format!("it comes from {named}"),
        _ => format!("at offset {offset} of {named}"),
    })
}

/// Whether it is an input object that has no size of its own.
fn is_lazy(view: &View<'_>, region: &Region) -> bool {
    matches!(region.storage, Storage::Input(index) if index < view.objects.len()
        && region.size == 0 && bytes::extent(view.input, index).is_none())
}

fn object_name(view: &View<'_>, region: &Region) -> Option<String> {
    let program = view.program;
    match region.storage {
        Storage::Input(index) => (index < view.objects.len()).then(|| view.handle(index).into()),
        Storage::Global(id) => {
            let symbol = &program.global(id)?.symbol;
            // The compiler's own, such as string literals.
            (!symbol.starts_with(['.']) && !symbol.starts_with("__const."))
                .then(|| bare_name(symbol))
        }
        Storage::Stack => {
            let site = *region.allocated.first()?;
            let SiteKind::Variable { name } = program.site(site)?.kind else {
                return None;
            };
            Some(program.unit(site.unit())?.string(name?).to_owned())
        }
        Storage::Heap => None,
    }
}

/// The array field that starts at `offset`, where the object's type is known.
fn array_name(view: &View<'_>, region: &Region, offset: i64) -> Option<Path> {
    let (path, ty) = match region.storage {
        Storage::Input(index) => {
            let object = view.objects.get(index)?;
            (object.path.clone(), object.ty.clone()?)
        }
        Storage::Global(id) => (
            Path::Plain(object_name(view, region)?),
            view.program.global_type(id)?,
        ),
        _ => return None,
    };
    find_array(&ty, path, offset.try_into().ok()?, 32)
}

fn find_array(ty: &Type, path: Path, offset: u64, depth: u32) -> Option<Path> {
    let depth = depth.checked_sub(1)?;
    match ty.shape() {
        Shape::Record { fields, .. } => fields.iter().rev().find_map(|field| {
            let within = offset.checked_sub(field.offset)?;
            let path = path.member(if field.base { "" } else { &field.name });
            match field.ty.shape() {
                Shape::Array { .. } if within == 0 => Some(path),
                _ if within < field.ty.size()? => find_array(&field.ty, path, within, depth),
                _ => None,
            }
        }),
        Shape::Array { element, .. } => {
            let size = element.size().filter(|&size| size > 0)?;
            find_array(
                &element,
                path.element((offset / size) as i64),
                offset % size,
                depth,
            )
        }
        _ => None,
    }
}

/// What the fault needs, and whatever else is not zero. An object follows the pointer to it.
fn bindings(view: &View<'_>, witness: &Witness, needs: &Needs) -> Vec<Binding> {
    let needed = view.parts_in(&witness.formula, &needs.conditions);
    let objects = &view.input.objects;
    let region = witness
        .fault
        .as_ref()
        .and_then(|fault| fault.region.as_ref());
    let faulted = |index| region.is_some_and(|region| region.storage == Storage::Input(index));
    let mut order: Vec<usize> = (0..objects.len()).collect();
    order.sort_by_cached_key(|&index| match objects[view.root(index)].origin {
        Origin::Parameter { index } => (index as usize, 0),
        _ => (usize::MAX, view.root(index)),
    });
    let mut shown = Vec::new();
    for index in order {
        let root = &objects[view.root(index)].origin;
        if matches!(root, Origin::Global { global } if needs.initialised.contains(global)) {
            continue;
        }
        for leaf in &view.objects[index].leaves {
            let is_needed = needed.contains_key(&(index, leaf.offset));
            let listed = bytes::clip(&objects[index], leaf.range());
            let is_zero = match leaf.bits {
                Some(_) => view.number(index, leaf) == 0,
                None => bytes::slice(&objects[index], listed)
                    .iter()
                    .all(|&byte| byte == 0),
            };
            let matters = match (leaf.form, view.target(index, leaf.offset)) {
                // What it points to speaks for it, if there is anything to say.
                (Form::Pointer, Target::Own(child)) => {
                    let is_bytes = view.objects[child]
                        .leaves
                        .iter()
                        .any(|l| l.form == Form::Bytes);
                    let is_buffer = bytes::extent(view.input, child).is_some();
                    let is_silent = !needed.keys().any(|&(object, _)| object == child);
                    faulted(child) && is_buffer && !is_bytes || is_needed && is_silent && !is_bytes
                }
                (Form::Pointer, Target::Unused(_)) => is_needed,
                _ if root.is_errno() => !is_zero,
                (Form::Bytes, _) => is_needed || !is_zero || faulted(index),
                _ => is_needed || !is_zero,
            };
            if matters && shown.len() < BINDING_LIMIT {
                let mut binding = view.binding(index, leaf, ROOM);
                // That of `read`, for one, draws how much is left to read and not the result.
                if matches!(objects[index].origin, Origin::Result { site, .. } if !witness.stubs.contains(&site))
                {
                    binding.value += " (drawn by its model)";
                }
                shown.push(binding);
            }
        }
    }
    shown
}
