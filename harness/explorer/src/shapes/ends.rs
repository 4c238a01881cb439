//! What the parameters suggest about the end of a lazy object behind one of them.

use ucsan_model::{Parameter, Shape, Type, naming};
use ucsan_runtime::abi::{LazyEnd, Pointee};

use super::infer::{is_one_struct, is_plain_char};
use super::rule::parameter;
use crate::types::{is_byte, is_integer, target};

/// Fills in the end of the object behind the parameter at `index`, if it has one.
pub(super) fn mark(all: &[Parameter], index: usize, pointee: &mut Pointee) {
    let Some(element) = all.get(index).and_then(|own| target(&own.ty)) else {
        return;
    };
    let numbers = Vec::from_iter((0..all.len()).filter(|&at| is_integer(&all[at].ty)));
    let (end, length) = match numbers[..] {
        _ if is_argv(all, index) => (LazyEnd::Arguments, index - 1),
        [] if are_single(all, &element) && has_fixed_size(&element) => (LazyEnd::Struct, index),
        [first, second] if second == first + 1 && is_matrix(all, index, first) => {
            (LazyEnd::Matrix, first)
        }
        _ => return,
    };
    let Some(size) = element.size().filter(|&size| size > 0) else {
        return;
    };
    pointee.lazy_end = end as u8;
    pointee.size = size;
    pointee.length_source = parameter(length);
    pointee.length_bytes = all[length].ty.size().unwrap_or(8).clamp(1, 8) as u8;
}

/// Whether a parameter and the one before it are named and typed as those of `main`.
fn is_argv(all: &[Parameter], index: usize) -> bool {
    let Some([count, words]) = index.checked_sub(1).and_then(|at| all.get(at..=index)) else {
        return false;
    };
    (&*count.name, &*words.name) == ("argc", "argv")
        && is_integer(&count.ty)
        && count.ty.size() == Some(4)
        && target(&words.ty).is_some_and(|word| is_plain_char(&word))
}

/// Whether each parameter that points to a type is for one struct. The search may make them one object.
fn are_single(all: &[Parameter], ty: &Type) -> bool {
    let name = ty.resolved().name();
    let is_alike =
        |own: &&Parameter| target(&own.ty).is_some_and(|to| to.resolved().name() == name);
    all.iter().filter(is_alike).all(is_one_struct)
}

/// A struct that ends in an array may be the head of something longer, as `sockaddr` is.
fn has_fixed_size(ty: &Type) -> bool {
    match ty.shape() {
        Shape::Array { .. } => false,
        Shape::Record { fields, union, .. } => {
            let count = if union { fields.len() } else { 1 };
            !fields.is_empty()
                && fields
                    .iter()
                    .rev()
                    .take(count)
                    .all(|last| has_fixed_size(&last.ty))
        }
        _ => true,
    }
}

/// Whether the only pointer is to numbers, and the two integers from `first` on count rows and columns.
/// A width and a height are not enough, since a pixel may take several elements.
fn is_matrix(all: &[Parameter], index: usize, first: usize) -> bool {
    let counts = |words: &[&str]| {
        all[first..=first + 1]
            .iter()
            .any(|own| naming::has_word(&own.name, words))
    };
    let is_number =
        |ty: Type| !is_byte(&ty) && (is_integer(&ty) || matches!(ty.shape(), Shape::Float));
    all.iter().filter(|own| target(&own.ty).is_some()).count() == 1
        && target(&all[index].ty).is_some_and(is_number)
        && counts(&["rows", "nrows"])
        && counts(&["cols", "ncols", "columns"])
        && all[first].ty.size() == all[first + 1].ty.size()
        && all[first].ty.size() >= Some(4)
}
