//! Pairs pointers with their lengths, among parameters and among the fields of a struct.
//!
//! A wrong pair gives false findings and a missing one only hides overflows, so an unclear case stays lazy.

use ucsan_model::{Field, Parameter, Shape, Type};
use ucsan_runtime::abi::{Origin, Source};

use super::evidence::{Candidate, Evidence};
use super::names::{self, Measure};
use super::rule::{Rule, Spot, parameter};
use crate::types::{PointerField, target};

fn is_length(ty: &Type) -> bool {
    matches!(ty.shape(), Shape::Integer { .. })
}

/// Whether it points to raw bytes.
fn is_bytes(pointer: &Type) -> bool {
    target(pointer).is_some_and(|to| {
        matches!(
            to.shape(),
            Shape::Void
                | Shape::Integer {
                    character: true,
                    ..
                }
        )
    })
}

/// Whether it points to something that an array could be made of.
fn is_data(pointer: &Type) -> bool {
    matches!(pointer.shape(), Shape::Pointer { reference: false, to } if matches!(to.shape(), Shape::Void) || to.size().is_some() && !matches!(to.shape(), Shape::Function))
}

/// Whether it could be an array without its length's name saying so.
fn looks_like_array(name: &str, ty: &Type) -> bool {
    let scalar =
        |to: Type| to.is_const() && matches!(to.shape(), Shape::Integer { .. } | Shape::Float);
    is_data(ty) && (is_bytes(ty) || names::is_array(name) || target(ty).is_some_and(scalar))
}

fn is_one_struct(pointer: &Parameter) -> bool {
    let is_struct = |to: Type| matches!(to.shape(), Shape::Record { .. });
    target(&pointer.ty).is_some_and(is_struct) && !names::is_array(&pointer.name)
}

/// The index of a pointer parameter's length, and whether that is a guess.
fn length_parameter(all: &[Parameter], index: usize) -> Option<(usize, bool)> {
    let pointer = &all[index];
    let holds_length = |at: usize| {
        is_length(&all[at].ty)
            || (!is_bytes(&all[at].ty) && target(&all[at].ty).is_some_and(|to| is_length(&to)))
    };
    let named = |pointer: &Parameter| {
        (0..all.len())
            .filter(|&at| holds_length(at))
            .filter_map(|at| Some((names::measures(&all[at].name, &pointer.name)?, at)))
            .collect::<Vec<_>>()
    };
    match named(pointer)[..] {
        [] => {}
        // One struct is not measured by a size that stands elsewhere in the list.
        [(_, at)] if at.abs_diff(index) > 1 && is_one_struct(pointer) => return None,
        // A length that is passed by address is often a result.
        [(_, at)] => {
            return (is_data(&pointer.ty) && (is_length(&all[at].ty) || is_bytes(&pointer.ty)))
                .then_some((at, !is_length(&all[at].ty)));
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
            .filter(|length| is_length(&length.ty) && !claimed)
            .and_then(|length| names::measure(&length.name))
    };
    // Buffers in a row, then lengths in a row.
    let is_buffer = |at: &usize| looks_like_array(&all[*at].name, &all[*at].ty);
    let (before, after) = (
        (0..index).rev().take_while(is_buffer).count(),
        (index + 1..all.len()).take_while(is_buffer).count(),
    );
    let first = index + after + 1;
    let lengths = (first..all.len())
        .take_while(|&at| is_length(&all[at].ty) && names::measure(&all[at].name).is_some())
        .count();
    if before + after > 0 && lengths > before + after {
        return free(first + before)
            .filter(|_| is_bytes(&pointer.ty) && (before == 0 || lengths == before + after + 1))
            .map(|_| (first + before, true));
    }
    if let Some((subject, measure)) = free(index + 1) {
        // Two in a row may be a count and a size, or what is used and what is there.
        let counts_it = all
            .get(index + 2)
            .is_some_and(|next| is_length(&next.ty) && names::is_count(&next.name));
        let alone = (lengths == 1 || free(index + 2).is_none()) && !counts_it;
        let certain = subject.is_empty()
            && (measure > Measure::Number || !is_plain_char(&pointer.ty))
            && before == 0;
        // Text with a name of its own, such as `version`, is not measured by the size of something else.
        let is_text = is_plain_char(&pointer.ty)
            && target(&pointer.ty).is_some_and(|to| to.is_const())
            && pointer.name.len() > 3
            && !names::is_array(&pointer.name);
        return (alone
            && !names::is_other_way(&subject, &pointer.name)
            && (names::abbreviates(&subject, &pointer.name)
                || measure > Measure::Number && is_bytes(&pointer.ty) && !is_text))
            .then_some((index + 1, !certain));
    }
    let earlier = index
        .checked_sub(1)
        .filter(|&at| at == 0 || target(&all[at - 1].ty).is_none())?;
    free(earlier)
        .filter(|(subject, _)| subject.is_empty() && !is_plain_char(&pointer.ty))
        .map(|_| (earlier, true))
}

/// Whether a pointer parameter and the next are the two ends of a buffer. With a third in front, it
/// is more likely a cursor, which may look back.
fn ends_at_next(all: &[Parameter], index: usize) -> bool {
    let element = |at: usize| Some(target(&all.get(at)?.ty)?.resolved().name());
    is_data(&all[index].ty)
        && all.get(index + 1).is_some_and(|end| names::is_end(&end.name))
        && element(index) == element(index + 1)
        && (0..index).all(|at| element(at) != element(index))
        // The `end` of structs may be the last node of a list.
        && target(&all[index].ty).is_some_and(|to| !matches!(to.shape(), Shape::Record { .. }))
}

fn length_field(all: &[Field], index: usize) -> Option<&Field> {
    let pointer = all.get(index).filter(|pointer| is_data(&pointer.ty))?;
    let integers = || {
        all.iter()
            .filter(|field| field.bits.is_none() && is_length(&field.ty))
    };
    let named: Vec<_> = integers()
        .filter(|field| names::measures(&field.name, &pointer.name).is_some())
        .collect();
    // A cursor comes with what is left, which needs no other field to be right.
    if let [left] = named[..]
        && left.name.to_lowercase().contains("avail")
    {
        return Some(left);
    }
    let general: Vec<_> = integers()
        .filter(|field| names::measure(&field.name).is_some_and(|(subject, _)| subject.is_empty()))
        .collect();
    let only_array = all
        .iter()
        .filter(|field| looks_like_array(&field.name, &field.ty))
        .count()
        == 1
        && looks_like_array(&pointer.name, &pointer.ty);
    // In a larger struct, or beside a position, other fields index it under invariants that we do not know.
    let simple =
        integers().count() <= 3 && !integers().any(|field| names::is_position(&field.name));
    match (&named[..], &general[..]) {
        (&[length], []) if simple => Some(length),
        ([], &[length]) if simple && only_array => Some(length),
        _ => None,
    }
}

fn is_plain_char(pointer: &Type) -> bool {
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
    let (role, name, length) = match &member.within {
        Some((record, start, fields, index)) => {
            let spot = |field: &Field| {
                (
                    Spot {
                        object: parent,
                        offset: (start + field.offset) as i32,
                        ty: field.ty.clone(),
                    },
                    true,
                )
            };
            (
                format!("{record}.{}", fields[*index].name),
                None,
                length_field(fields, *index).map(spot),
            )
        }
        None if parent.origin == Origin::Parameter as u32 && offset == 0 => {
            let index = parent.place as usize;
            if ends_at_next(parameters, index) {
                let ty = member.ty.clone();
                return Rule::Until(Spot {
                    object: parameter(index + 1),
                    offset: 0,
                    ty,
                });
            }
            let spot = |(at, guessed): (usize, bool)| {
                let spot = Spot {
                    object: parameter(at),
                    offset: 0,
                    ty: parameters[at].ty.clone(),
                };
                (
                    target(&spot.ty).map_or(spot.clone(), |ty| Spot {
                        object: spot.pointee(),
                        offset: 0,
                        ty,
                    }),
                    guessed,
                )
            };
            (
                index.to_string(),
                Some(&parameters[index].name),
                length_parameter(parameters, index).map(spot),
            )
        }
        None => (format!("{}[]", parent.key()), None, None),
    };
    let plain = is_plain_char(&member.ty);
    let seen_as_string = evidence.strings.contains(&role);
    if !seen_as_string
        && is_bytes(&member.ty)
        && length.as_ref().is_none_or(|&(_, guessed)| guessed)
    {
        evidence.candidates.insert(
            Source::new(Origin::Pointee, parent.key(), offset).key(),
            Candidate {
                role,
                zero_test_counts: plain && name.is_some() && length.is_none(),
            },
        );
    }
    // With a number beside it that we could not pair, a string may be longer than it looks.
    let unpaired = name.is_some()
        && parameters.iter().any(|other| {
            is_length(&other.ty)
                && names::measure(&other.name).is_some_and(|(subject, _)| subject.is_empty())
        });
    let constant = target(&member.ty).is_some_and(|to| to.is_const());
    match length {
        Some((_, true)) if seen_as_string => Rule::Lazy,
        Some((length, guessed)) => Rule::Counted { length, guessed },
        None if seen_as_string => Rule::String {
            guessed: !(plain && constant && name.is_some()) || unpaired,
        },
        None if plain
            && constant
            && !unpaired
            && name.is_some_and(|name| names::is_string(name)) =>
        {
            Rule::String { guessed: true }
        }
        None => Rule::Lazy,
    }
}
