//! Pairs pointers with their lengths, among parameters and among the fields of a struct.
//!
//! A wrong pair gives false findings and a missing one only hides overflows, so an unclear case stays lazy.

use ucsan_model::naming::{self, Measure};
use ucsan_model::{Field, Parameter, Shape, Type};
use ucsan_runtime::abi::{Origin, Source};

use super::evidence::{Candidate, Evidence};
use super::rule::{Rule, Spot};
use crate::executor::pointee_of;
use crate::types::{PointerField, is_byte, is_integer, is_record, target};

/// Whether it points to raw bytes.
fn is_bytes(pointer: &Type) -> bool {
    target(pointer).is_some_and(|to| is_byte(&to))
}

/// Whether it points to something that an array could be made of.
fn is_data(pointer: &Type) -> bool {
    let Shape::Pointer { to, reference } = pointer.shape() else {
        return false;
    };
    match to.shape() {
        Shape::Void => !reference,
        Shape::Function => false,
        _ => !reference && to.size().is_some(),
    }
}

/// Whether a name says that it measures something, but not what.
fn is_general_length(name: &str) -> bool {
    naming::measure(name).is_some_and(|(subject, _)| subject.is_empty())
}

/// Whether it could be an array without its length's name saying so.
fn looks_like_array(name: &str, ty: &Type) -> bool {
    let scalar =
        |to: Type| to.is_const() && matches!(to.shape(), Shape::Integer { .. } | Shape::Float);
    is_data(ty) && (is_bytes(ty) || naming::is_array(name) || target(ty).is_some_and(scalar))
}

pub(super) fn is_one_struct(pointer: &Parameter) -> bool {
    target(&pointer.ty).is_some_and(|to| is_record(&to)) && !naming::is_array(&pointer.name)
}

/// The index of a pointer parameter's length, and whether that is a guess.
fn length_parameter(all: &[Parameter], index: usize) -> Option<(usize, bool)> {
    let pointer = &all[index];
    let holds_length = |at: usize| {
        is_integer(&all[at].ty)
            || (!is_bytes(&all[at].ty) && target(&all[at].ty).is_some_and(|to| is_integer(&to)))
    };
    let named = |pointer: &Parameter| {
        (0..all.len())
            .filter(|&at| holds_length(at))
            .filter_map(|at| Some((naming::measures(&all[at].name, &pointer.name)?, at)))
            .collect::<Vec<_>>()
    };
    match named(pointer)[..] {
        [] => {}
        // One struct is not measured by a size that stands elsewhere in the list.
        [(_, at)] if at.abs_diff(index) > 1 && is_one_struct(pointer) => return None,
        // A length that is passed by address is often a result.
        [(_, at)] => {
            return (is_data(&pointer.ty) && (is_integer(&all[at].ty) || is_bytes(&pointer.ty)))
                .then_some((at, !is_integer(&all[at].ty)));
        }
        _ => return None,
    }
    if !looks_like_array(&pointer.name, &pointer.ty) {
        return None;
    }
    let free = |at: usize| {
        let claimed = all.iter().any(|other| {
            target(&other.ty).is_some() && named(other).iter().any(|&(_, length)| length == at)
        });
        all.get(at)
            .filter(|length| is_integer(&length.ty) && !claimed)
            .and_then(|length| naming::measure(&length.name))
    };
    // Buffers in a row, then lengths in a row.
    let is_buffer = |at: &usize| looks_like_array(&all[*at].name, &all[*at].ty);
    let before = (0..index).rev().take_while(is_buffer).count();
    let after = (index + 1..all.len()).take_while(is_buffer).count();
    let first = index + after + 1;
    let lengths = (first..all.len())
        .take_while(|&at| is_integer(&all[at].ty) && naming::measure(&all[at].name).is_some())
        .count();
    if before + after > 0 && lengths > before + after {
        let is_paired = is_bytes(&pointer.ty) && (before == 0 || lengths == before + after + 1);
        return (is_paired && free(first + before).is_some()).then_some((first + before, true));
    }
    if let Some((subject, measure)) = free(index + 1) {
        // Two in a row may be a count and a size, or what is used and what is there.
        let counts_it = all
            .get(index + 2)
            .is_some_and(|next| is_integer(&next.ty) && naming::is_count(&next.name));
        let alone = (lengths == 1 || free(index + 2).is_none()) && !counts_it;
        let certain = subject.is_empty()
            && (measure > Measure::Number || !is_plain_char(&pointer.ty))
            && before == 0
            // A count of bytes is called a length, so this one may be of pixels or samples.
            && !(is_bytes(&pointer.ty) && naming::has_word(&all[index + 1].name, &["count"]));
        // Text with a name of its own, such as `version`, is not measured by the size of something else.
        let is_text = is_plain_char(&pointer.ty)
            && target(&pointer.ty).is_some_and(|to| to.is_const())
            && pointer.name.len() > 3
            && !naming::is_array(&pointer.name);
        // Text ends by itself, so its limit is no length. The size beside `char **` is that of its result.
        let is_output = target(&pointer.ty).is_some_and(|to| is_bytes(&to) && !to.is_const());
        if is_text && measure == Measure::Capacity || is_output && measure == Measure::Length {
            return None;
        }
        return (alone
            && !naming::is_other_way(&subject, &pointer.name)
            && (naming::abbreviates(&subject, &pointer.name)
                || measure > Measure::Number && is_bytes(&pointer.ty) && !is_text))
            .then_some((index + 1, !certain));
    }
    let earlier = index
        .checked_sub(1)
        .filter(|&at| at == 0 || target(&all[at - 1].ty).is_none())?;
    let (subject, _) = free(earlier)?;
    let may_be_text = is_plain_char(&pointer.ty) && !naming::is_array(&pointer.name);
    (subject.is_empty() && !may_be_text).then_some((earlier, true))
}

/// Whether a pointer parameter and the next are the two ends of a buffer. With a third in front, it
/// is more likely a cursor, which may look back.
fn ends_at_next(all: &[Parameter], index: usize) -> bool {
    let element = |at: usize| Some(target(&all.get(at)?.ty)?.resolved().name());
    is_data(&all[index].ty)
        && all.get(index + 1).is_some_and(|end| naming::is_end(&end.name))
        && element(index) == element(index + 1)
        && (0..index).all(|at| element(at) != element(index))
        // The `end` of structs may be the last node of a list.
        && target(&all[index].ty).is_some_and(|to| !is_record(&to))
}

fn length_field(all: &[Field], index: usize) -> Option<&Field> {
    let pointer = all.get(index).filter(|pointer| is_data(&pointer.ty))?;
    let is_whole_integer = |field: &&Field| field.bits.is_none() && is_integer(&field.ty);
    let integers = || all.iter().filter(is_whole_integer);
    let is_named = |field: &&Field| naming::measures(&field.name, &pointer.name).is_some();
    let named: Vec<_> = integers().filter(is_named).collect();
    // A cursor comes with what is left, which needs no other field to be right.
    if let [left] = named[..]
        && left.name.to_lowercase().contains("avail")
    {
        return Some(left);
    }
    let general = Vec::from_iter(integers().filter(|field| is_general_length(&field.name)));
    let is_array = |field: &&Field| looks_like_array(&field.name, &field.ty);
    let only_array = is_array(&pointer) && all.iter().filter(is_array).count() == 1;
    // In a larger struct, or beside a position, other fields index it under invariants that we do not know.
    let simple =
        integers().count() <= 3 && !integers().any(|field| naming::is_position(&field.name));
    match (&named[..], &general[..]) {
        (&[length], []) if simple => Some(length),
        ([], &[length]) if simple && only_array => Some(length),
        _ => None,
    }
}

pub(super) fn is_plain_char(pointer: &Type) -> bool {
    target(pointer).is_some_and(|to| to.resolved().name() == "char")
}

/// The extent of the object behind the pointer `member`, which lies at an offset in `parent`.
pub(super) fn rule(
    parameters: &[Parameter],
    evidence: &mut Evidence,
    parent: Source,
    offset: i32,
    member: &PointerField,
) -> Rule {
    let role;
    let mut name = None;
    let mut length = None;
    if let Some(within) = &member.within {
        role = format!("{}.{}", within.name, within.fields[within.index].name);
        if let Some(field) = length_field(&within.fields, within.index) {
            let offset = (within.start + field.offset) as i32;
            length = Some((Spot::new(parent, offset, field.ty.clone()), true));
        }
    } else if parent.origin == Origin::Parameter as u32 && offset == 0 {
        let index = parent.place as usize;
        if ends_at_next(parameters, index) {
            return Rule::Until(Spot::parameter(index + 1, &member.ty));
        }
        role = index.to_string();
        name = Some(&parameters[index].name);
        if let Some((at, guessed)) = length_parameter(parameters, index) {
            let spot = Spot::parameter(at, &parameters[at].ty);
            length = Some((spot.follow().unwrap_or(spot), guessed));
        }
    } else {
        role = format!("{}[]", parent.key());
    }
    let plain = is_plain_char(&member.ty);
    let seen_as_string = evidence.strings.contains(&role);
    let is_measured = matches!(length, Some((_, false)));
    if !seen_as_string && is_bytes(&member.ty) && !is_measured {
        let candidate = Candidate {
            role,
            zero_test_counts: plain && name.is_some() && length.is_none(),
        };
        let key = pointee_of(parent, offset).key();
        evidence.candidates.insert(key, candidate);
    }
    // With a number beside it that we could not pair, a string may be longer than it looks.
    let is_length = |other: &Parameter| is_integer(&other.ty) && is_general_length(&other.name);
    let unpaired = name.is_some() && parameters.iter().any(is_length);
    let constant = target(&member.ty).is_some_and(|to| to.is_const());
    let is_text = plain && constant && name.is_some() && !unpaired;
    match length {
        Some((_, true)) if seen_as_string => Rule::Lazy,
        Some((length, guessed)) => Rule::Counted { length, guessed },
        None if seen_as_string => Rule::String { guessed: !is_text },
        None if is_text && name.is_some_and(|name| naming::is_string(name)) => {
            Rule::String { guessed: true }
        }
        None => Rule::Lazy,
    }
}
