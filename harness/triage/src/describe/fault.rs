//! Puts a fault into words: what happened, and to which object.

use ucsan_explorer::{Access, Region, Storage, Witness};
use ucsan_model::words::count;
use ucsan_model::{Shape, SiteKind, Type, bare_name};
use ucsan_runtime::abi::Code;
use ucsan_seeds::view::{Path, View};

use crate::fault::{code_of, faulting_object, region_of};

/// Whether a local was used after its scope ended.
pub(super) fn is_out_of_scope(witness: &Witness) -> bool {
    matches!(
        code_of(witness),
        Some(Code::UseAfterFree | Code::DanglingResult)
    ) && region_of(witness).is_some_and(|region| region.storage == Storage::Stack)
}

/// `inside` is the library function to name as the one in which it happened.
pub(super) fn message(witness: &Witness, inside: Option<&str>) -> String {
    let (verb, length) = match &witness.fault {
        Some(fault) if fault.access == Access::Read => ("read", fault.length),
        Some(fault) if fault.access == Access::Write => ("write", fault.length),
        _ => ("", 0),
    };
    let access = match verb {
        "" => "access".into(),
        _ => format!("{verb} of {}", count(length, "byte")),
    };
    let text = match code_of(witness) {
        // Only an assertion of the C++ library finds one with no address.
        Some(Code::OutOfBounds) if witness.fault.is_none() => {
            return "out-of-bounds access past the size of a container".into();
        }
        Some(Code::OutOfBounds) => format!("out-of-bounds {access}"),
        Some(Code::UseAfterFree) if is_out_of_scope(witness) => {
            format!("use after scope: {access}")
        }
        Some(Code::UseAfterFree) => format!("use after free: {access}"),
        Some(Code::NullDereference) if verb == "read" && length == 0 => {
            return "call through a null pointer".into();
        }
        Some(Code::OverlappingCopy) => format!(
            "copy of {} between overlapping ranges",
            count(length, "byte")
        ),
        Some(Code::MismatchedFree) => "mismatched release".into(),
        Some(Code::MissingArgument) => "read of a variadic argument that was not passed".into(),
        Some(Code::DanglingResult) => return "the result is a dangling pointer".into(),
        Some(Code::FloatOverflow) => {
            return "conversion of a float to an integer type that cannot hold it".into();
        }
        Some(Code::BadCast) => return "use of an object as a class that it is not of".into(),
        Some(Code::Misaligned) => format!("misaligned {access}"),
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
    // "Double free by `free`" would say nothing more.
    let kind = code_of(witness).map_or("", Code::name);
    match inside.filter(|&name| !kind.contains(name) && name != verb) {
        Some(name) => format!("{text} by `{}`", bare_name(name)),
        None => text,
    }
}

/// A name in backquotes. What a driver drew for a part of an argument has none to show.
fn quote(path: &Path) -> String {
    if path.is_drawn() {
        "a buffer of the caller's".into()
    } else {
        format!("`{path}`")
    }
}

pub(super) fn detail(view: &View<'_>, witness: &Witness) -> Option<String> {
    let fault = witness.fault.as_ref()?;
    let code = code_of(witness)?;
    let Some(region) = &fault.region else {
        let has_address = !matches!(code, Code::Uninitialised | Code::Leak);
        return has_address.then(|| format!("at address {:#x}", fault.address));
    };
    let object = object_name(view, region);
    let offset = region.offset;
    let size = count(region.size, "byte");
    let sized = match &object {
        Some(name) => format!("{}, which is {size}", quote(name)),
        None if region.storage == Storage::Heap => format!("a heap block of {size}"),
        None => format!("an object of {size}"),
    };
    let named = object.as_ref().map_or_else(|| sized.clone(), quote);
    // An input object may have no size of its own to name.
    let is_unbounded = |index| view.input.size(index).is_none();
    let is_lazy = region.size == 0 && faulting_object(witness).is_some_and(is_unbounded);
    Some(match (code, region.field) {
        (Code::OutOfBounds, Some((start, size))) => {
            let field = array_name(view, region, start);
            let field = field.map_or_else(|| "an array field".into(), |name| quote(&name));
            let size = count(size, "byte");
            match offset.wrapping_sub(start) {
                offset @ ..0 => format!("at offset {offset} of {field}"),
                offset => format!("at offset {offset} of {field}, which is {size}"),
            }
        }
        (Code::OutOfBounds, None) if !is_lazy => format!("at offset {offset} of {sized}"),
        (Code::DoubleFree, _) => format!("{named} is already free"),
        (Code::MismatchedFree, _) if fault.length != 0 => format!(
            "{sized} is released as one of {}",
            count(fault.length, "byte")
        ),
        (Code::MismatchedFree, _) => format!("{named} came from another allocator"),
        (Code::DanglingResult, _) => format!("it points into {named}, whose lifetime has ended"),
        (Code::Leak, _) => format!("{named} is never freed"),
        (Code::InvalidFree, _) if offset == 0 && region.storage != Storage::Heap => {
            format!("{named} is not on the heap")
        }
        (Code::InvalidFree, _) if offset == 0 => format!("{named} came from another allocator"),
        (Code::Uninitialised, _) => format!("it comes from {named}"),
        _ => format!("at offset {offset} of {named}"),
    })
}

/// The detail of a fault in a caller's buffer of this name.
pub(crate) fn in_buffer(witness: &Witness, name: &str) -> Option<String> {
    let region = region_of(witness)?;
    let size = count(region.size, "byte");
    Some(format!(
        "at offset {} of `{name}`, which is {size}",
        region.offset
    ))
}

fn object_name(view: &View<'_>, region: &Region) -> Option<Path> {
    let program = view.program;
    match region.storage {
        Storage::Input(index) => Some(view.objects.get(index)?.path.handle().clone()),
        Storage::Global(id) => {
            let symbol = &program.global(id)?.symbol;
            // The compiler's own, such as string literals.
            (!symbol.starts_with(['.']) && !symbol.starts_with("__const."))
                .then(|| Path::Name(bare_name(symbol)))
        }
        Storage::Stack => {
            let site = *region.allocated.first()?;
            let SiteKind::Variable { name } = program.site(site)?.kind else {
                return None;
            };
            let name = program.unit(site.unit())?.string(name?);
            Some(Path::Name(name.to_owned()))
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
        Storage::Global(id) => (object_name(view, region)?, view.program.global_type(id)?),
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
            let path = path.element((offset / size) as i64);
            find_array(&element, path, offset % size, depth)
        }
        _ => None,
    }
}
