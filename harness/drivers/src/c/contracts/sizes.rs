//! Guesses which numbers measure which buffers, and gives all plain data its role.

use ucsan_model::naming::{self, Measure};

use super::{Role, Size, Source};
use crate::c::api::{Data, Element, Parameter, Shape, Type};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Among {
    Parameters,
    Fields,
}

/// Whether an integer's name, or else its type, says that it is a length.
pub(in crate::c) fn is_length(name: &str, ty: &Type) -> bool {
    let is_unnamed = name.len() <= 1 && ty.spelling.contains("size");
    naming::measure(name).is_some() || naming::is_count(name) || is_unnamed
}

/// Gives a buffer a size, unless it has one that is better known, and its factors their role.
pub fn set_size(all: &mut [Parameter], buffer: usize, size: Size, source: Source) {
    if source < all[buffer].contract.source {
        return;
    }
    all[buffer].contract.adopt(Role::Buffer(size), source);
    for index in 0..all.len() {
        let is_factor = all.iter().any(|other| match &other.contract.role {
            Role::Buffer(Size::Product { factors, .. }) => factors.contains(&index),
            Role::Strings(count) => *count == Some(index),
            _ => false,
        });
        let own = &mut all[index];
        if is_factor && own.contract.role != Role::Length {
            (own.contract.role, own.contract.source) = (Role::Length, source);
        } else if !is_factor && own.contract.role == Role::Length {
            own.contract.role = plain_role(own);
        }
    }
}

pub(super) fn guess(all: &mut [Parameter], among: Among) {
    for parameter in all.iter_mut() {
        parameter.contract.role = plain_role(parameter);
    }
    for index in 0..all.len() {
        if let Some(length) = all[index].ty.data().and_then(|data| data.length) {
            set_size(all, index, Size::fixed(length), Source::Type);
        }
    }
    let rules = [
        pair_by_name,
        pair_by_mention,
        pair_with_end,
        pair_with_next,
        pair_strings,
    ];
    for rule in rules {
        for index in 0..all.len() {
            rule(all, index);
        }
    }
    if among == Among::Parameters {
        find_text_cursor(all);
        pair_the_rest(all);
        return;
    }
    // A field that points to nothing known is more likely an output, or optional.
    for field in all {
        if matches!(field.contract.role, Role::Output | Role::Stream) {
            field.contract.role = Role::Nothing;
        }
    }
}

/// Its role where no other parameter has anything to do with it.
fn plain_role(parameter: &Parameter) -> Role {
    let name = &parameter.name;
    match &parameter.ty.shape {
        Shape::Integer(_) | Shape::Choice(_) | Shape::Float => Role::Number,
        Shape::Data(data) if data.is_reference => Role::Output,
        Shape::Data(data)
            if data.element == Element::Char && (data.is_const || !is_output(name)) =>
        {
            Role::String
        }
        Shape::Data(data) if is_bulk(name, data) => Role::Buffer(Size::Unknown),
        Shape::Data(_) | Shape::PointerToPointer { .. } => Role::Output,
        Shape::Text => Role::Buffer(Size::Ranged),
        Shape::Callback(_) => Role::Callback,
        Shape::Stream => Role::Stream,
        _ => Role::Nothing,
    }
}

fn is_output(name: &str) -> bool {
    naming::has_word(
        name,
        &[
            "out",
            "output",
            "dst",
            "dest",
            "destination",
            "result",
            "to",
        ],
    )
}

/// Whether a pointer leads to many elements, and not to one that the callee sets.
fn is_bulk(name: &str, data: &Data) -> bool {
    let is_length = naming::measure(name).is_some();
    data.element.size() == 1 && !matches!(data.element, Element::Other(_))
        || data.is_const
        || data.pointee.contains("char")
        || naming::is_array(name) && !is_length
}

/// A buffer or a string that has no size yet.
fn is_open(parameter: &Parameter) -> bool {
    matches!(
        parameter.contract.role,
        Role::String | Role::Buffer(Size::Unknown)
    )
}

/// An integer, or a pointer to one, that measures nothing yet.
fn is_free(parameter: &Parameter) -> bool {
    match (&parameter.contract.role, &parameter.ty.shape) {
        (Role::Number, Shape::Integer(_)) => true,
        (Role::Output, Shape::Data(data)) => matches!(data.element, Element::Integer(_)),
        _ => false,
    }
}

/// The callee tells a length by address, and is not told one, unless it also fills the buffer.
fn can_measure(length: &Parameter, buffer: &Parameter) -> bool {
    let is_string =
        buffer.contract.role == Role::String && buffer.ty.data().is_some_and(|data| data.is_const);
    is_free(length) && (length.ty.integer().is_some() || !is_string)
}

/// Whether a length has a pointer's name among its words, as `maxDstSize` and `src_len_ptr` have.
fn mentions(length: &Parameter, pointer: &Parameter) -> bool {
    let (words, wanted) = (naming::words(&length.name), naming::words(&pointer.name));
    let is_measure = naming::measure(&length.name).is_some() && pointer.ty.data().is_some();
    is_measure
        && words.len() > wanted.len()
        && words
            .windows(wanted.len().max(1))
            .any(|some| some == wanted)
}

/// Whether a length is named after some other pointer than this one.
fn is_anothers(all: &[Parameter], length: usize, buffer: usize) -> bool {
    (0..all.len()).any(|other| other != buffer && mentions(&all[length], &all[other]))
}

fn pair_by_mention(all: &mut [Parameter], buffer: usize) {
    let is_its = |&length: &usize| is_free(&all[length]) && mentions(&all[length], &all[buffer]);
    if let Some(length) = (0..all.len())
        .find(is_its)
        .filter(|_| is_open(&all[buffer]))
    {
        set_size(all, buffer, Size::counted_by(length), Source::Name);
    }
}

fn pair_by_name(all: &mut [Parameter], buffer: usize) {
    let is_named = |&index: &usize| {
        can_measure(&all[index], &all[buffer])
            && naming::measures(&all[index].name, &all[buffer].name).is_some()
    };
    let mut named: Vec<_> = (0..all.len()).filter(is_named).collect();
    named.sort_by_key(|&index| all[index].ty.integer().is_none());
    let is_data = all[buffer].ty.data().is_some_and(|data| !data.is_reference);
    let is_candidate =
        is_open(&all[buffer]) || is_data && all[buffer].contract.role == Role::Output;
    if let [first, others @ ..] = &named[..]
        && is_candidate
    {
        set_size(all, buffer, Size::counted_by(*first), Source::Name);
        for &other in others {
            if all[other].ty.integer().is_some() {
                all[other]
                    .contract
                    .adopt(Role::SameAs(*first), Source::Name);
            }
        }
    }
}

fn pair_with_end(all: &mut [Parameter], buffer: usize) {
    let [start, end, ..] = &all[buffer..] else {
        return;
    };
    let element = |pointer: &Parameter| pointer.ty.data().map(|data| data.element);
    let is_end =
        naming::is_end(&end.name) || naming::has_word(&end.name, &["last", "limit", "stop"]);
    if is_open(start) && is_open(end) && element(start) == element(end) && is_end {
        all[buffer]
            .contract
            .adopt(Role::Buffer(Size::Ranged), Source::Name);
        all[buffer + 1]
            .contract
            .adopt(Role::End(buffer), Source::Name);
    }
}

fn pair_with_next(all: &mut [Parameter], buffer: usize) {
    let [pointer, next, rest @ ..] = &all[buffer..] else {
        return;
    };
    let measures = |length: &Parameter| {
        let is_size = length.ty.spelling.ends_with("size_t") && !naming::is_position(&length.name);
        can_measure(length, pointer) && (is_length(&length.name, &length.ty) || is_size)
    };
    let measure = naming::measure(&next.name);
    let (subject, kind) = measure.clone().unwrap_or((String::new(), Measure::Number));
    let is_about_it = subject.is_empty() || naming::abbreviates(&subject, &pointer.name);
    let is_text = pointer.contract.role == Role::String
        && pointer.ty.data().is_some_and(|data| data.is_const);
    // A name or a path is not measured by the size of something else.
    let is_other = naming::is_other_way(&subject, &pointer.name)
        || is_text
            && (kind == Measure::Capacity || !is_about_it && naming::is_string(&pointer.name));
    if !is_open(pointer) || !measures(next) || is_other || is_anothers(all, buffer + 1, buffer) {
        return;
    }
    let mut factors = vec![buffer + 1];
    let counts_items = |count: &Parameter| {
        let counts = naming::measure(&count.name).is_some_and(|(_, kind)| kind == Measure::Number);
        is_free(count) && (counts || naming::is_count(&count.name) || count.name == "nmemb")
    };
    if rest.first().is_some_and(counts_items) && naming::has_word(&next.name, &["size"]) {
        factors.insert(0, buffer + 2);
    }
    let source = if is_about_it && measure.is_some() {
        Source::Name
    } else {
        Source::Position
    };
    let size = Size::Product {
        factors,
        times: 1,
        extra: 0,
    };
    set_size(all, buffer, size, source);
}

/// As `argc` and `argv`.
fn pair_strings(all: &mut [Parameter], list: usize) {
    let Shape::PointerToPointer { to_text: true, .. } = all[list].ty.shape else {
        return;
    };
    let counts = |&index: &usize| {
        all.get(index).is_some_and(|count| {
            let is_count = count.name == "argc" || is_length(&count.name, &count.ty);
            is_free(count) && count.ty.integer().is_some() && is_count
        })
    };
    let count = [list + 1, list.wrapping_sub(1)].into_iter().find(counts);
    if naming::is_array(&all[list].name) && !is_output(&all[list].name) {
        all[list].contract.adopt(Role::Strings(count), Source::Name);
        if let Some(count) = count {
            all[count].contract.adopt(Role::Length, Source::Name);
        }
    }
}

/// A `const char **` is the input, and is moved on as that is read, if nothing else could be.
fn find_text_cursor(all: &mut [Parameter]) {
    const CURSORS: &[&str] = &[
        "cursor", "cur", "pos", "p", "pp", "s", "str", "text", "in", "input",
    ];
    let is_cursor = |own: &Parameter| {
        let is_text = matches!(&own.ty.shape, Shape::PointerToPointer { pointee, .. } if pointee == "const char *");
        is_text && own.contract.role == Role::Output && naming::has_word(&own.name, CURSORS)
    };
    let is_other_source = |own: &Parameter| {
        is_open(own)
            || own.ty.class().is_some()
            || is_length(&own.name, &own.ty)
            || naming::is_end(&own.name)
    };
    if let Some(cursor) = all
        .iter()
        .position(is_cursor)
        .filter(|_| !all.iter().any(is_other_source))
    {
        all[cursor]
            .contract
            .adopt(Role::Strings(None), Source::Name);
    }
}

/// Buffers and lengths that are left over go together in order, wherever they stand.
fn pair_the_rest(all: &mut [Parameter]) {
    for buffer in 0..all.len() {
        let own = &all[buffer];
        let is_user_data = own
            .ty
            .data()
            .is_some_and(|data| data.element == Element::Void)
            && !naming::is_array(&own.name);
        let is_name = own.contract.role == Role::String && naming::is_string(&own.name);
        if !is_open(own) || is_user_data || is_name {
            continue;
        }
        // Room for output may stand apart from its capacity, with the object that fills it between them.
        let is_room = own.ty.data().is_some_and(|data| !data.is_const);
        let is_passed_over = |between: &Parameter| {
            between.ty.data().is_some()
                || between.contract.role == Role::Length
                || is_room && between.ty.class().is_some()
        };
        let measures = |&index: &usize| {
            let length = &all[index];
            is_free(length)
                && !is_anothers(all, index, buffer)
                && length.ty.integer().is_some()
                && all[buffer.min(index) + 1..buffer.max(index)]
                    .iter()
                    .all(is_passed_over)
                && naming::measure(&length.name).is_some_and(|(subject, kind)| {
                    (kind == Measure::Length || is_room && kind == Measure::Capacity)
                        && !naming::is_other_way(&subject, &own.name)
                })
        };
        if let Some(length) = (0..all.len()).find(measures) {
            set_size(all, buffer, Size::counted_by(length), Source::Position);
        }
    }
}
