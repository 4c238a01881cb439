//! The stored form of input objects.

use serde::{Deserialize, Serialize};
use ucsan_model::{Extent, Input, InputObject, Origin, Program, SourceMap};

use super::names::{Call, Symbol};
use crate::view::View;

const OBJECT_LIMIT: usize = 100_000;

/// No byte of an object lies further than this from its offset 0.
pub(crate) const OFFSET_LIMIT: i64 = 1 << 28;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Object {
    /// For people.
    #[serde(default)]
    name: String,
    #[serde(flatten)]
    origin: Origin<Symbol, Call>,
    #[serde(default)]
    start: i32,
    #[serde(with = "hex")]
    bytes: Vec<u8>,
    /// The half-open ranges of offsets that the run read.
    #[serde(default)]
    read: Vec<(i32, i32)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pointers: Vec<i32>,
}

impl Object {
    pub fn of(view: &View<'_>, index: usize, sources: &SourceMap<'_>) -> Option<Self> {
        let (program, object) = (view.program, &view.input.objects[index]);
        let origin = object.origin.rename(
            |&global| Some(Symbol::of_global(program, global)),
            |&site| Some(Call::of(program, site, sources)),
        )?;
        let mut read: Vec<(i32, i32)> = Vec::new();
        for (offset, _) in (object.start..)
            .zip(&object.read)
            .filter(|(_, read)| **read)
        {
            match read.last_mut() {
                Some((_, end)) if *end == offset => *end += 1,
                _ => read.push((offset, offset + 1)),
            }
        }
        Some(Self {
            name: view.name(index),
            origin,
            start: object.start,
            bytes: object.bytes.clone(),
            read,
            pointers: object.pointers.clone(),
        })
    }

    /// The origin in `program`, where `indices` says what became of each earlier object.
    fn origin(&self, program: &Program, indices: &[Option<usize>]) -> Option<Origin> {
        let mut origin =
            (self.origin).rename(|global| global.global(program), |call| call.site(program))?;
        if let Origin::Pointee { parent, .. } = &mut origin {
            *parent = (*indices.get(*parent)?)?;
        }
        Some(origin)
    }
}

/// Makes sure that indices and offsets are in range, so that nothing later has to.
pub(super) fn check(objects: &[Object]) -> Result<(), String> {
    if objects.len() > OBJECT_LIMIT {
        return Err(format!(
            "it has more than the limit of {OBJECT_LIMIT} objects"
        ));
    }
    for (index, object) in objects.iter().enumerate() {
        let wrong = |what: &str| Err(format!("object {index} {what}"));
        let end = i64::from(object.start) + object.bytes.len() as i64;
        let mut offsets = vec![object.start.into(), end];
        offsets.extend(object.pointers.iter().map(|&offset| i64::from(offset)));
        if let Origin::Pointee {
            parent,
            offset,
            extent,
            ..
        } = object.origin
        {
            offsets.push(offset.into());
            if parent >= index {
                return wrong("does not come after its parent");
            }
            if let Extent::Counted {
                object,
                offset,
                width,
                ..
            } = extent
            {
                offsets.push(offset.into());
                if object >= objects.len() || !(1..=8).contains(&width) {
                    return wrong("is counted by an integer that does not exist");
                }
            }
        }
        if offsets.iter().any(|offset| offset.abs() > OFFSET_LIMIT) {
            return wrong(&format!("has an offset beyond the limit of {OFFSET_LIMIT}"));
        }
        if !object
            .read
            .iter()
            .flat_map(|&(from, to)| [from, to])
            .is_sorted()
        {
            return wrong("has `read` ranges that are out of order");
        }
    }
    Ok(())
}

/// Leaves out, with a note in `changes`, what the program no longer has a place for.
pub(super) fn bind(objects: &[Object], program: &Program, changes: &mut Vec<String>) -> Input {
    let (mut input, mut indices) = (Input::default(), Vec::new());
    for (key, object) in (0..).zip(objects) {
        let origin = object.origin(program, &indices);
        indices.push(origin.is_some().then_some(input.objects.len()));
        let Some(origin) = origin else {
            if !matches!(object.origin, Origin::Pointee { .. }) {
                changes.push(format!("`{}` is no longer in the program", object.name));
            }
            continue;
        };
        let was_read = |offset: i32| {
            let next = object.read.partition_point(|&(_, end)| end <= offset);
            object
                .read
                .get(next)
                .is_some_and(|&(from, _)| from <= offset)
        };
        input.objects.push(InputObject {
            origin,
            key,
            start: object.start,
            bytes: object.bytes.clone(),
            read: (object.start..)
                .take(object.bytes.len())
                .map(was_read)
                .collect(),
            pointers: object.pointers.clone(),
        });
    }
    crate::view::bytes::renumber_counts(&mut input, &indices);
    input
}

/// Bytes as pairs of hexadecimal digits.
mod hex {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&crate::view::bytes::hex(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        let wrong = || D::Error::custom("`bytes` must be pairs of hexadecimal digits");
        let text = String::deserialize(from)?;
        let digits = text.chars().filter(|c| !c.is_whitespace());
        let digits: Option<Vec<u8>> = digits.map(|c| Some(c.to_digit(16)? as u8)).collect();
        match digits.ok_or_else(wrong)?.as_chunks() {
            (pairs, []) => Ok(pairs.iter().map(|[high, low]| high << 4 | low).collect()),
            _ => Err(wrong()),
        }
    }
}
