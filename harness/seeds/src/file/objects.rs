//! The stored form of input objects.

use serde::{Deserialize, Serialize};
use ucsan_model::{Extent, Input, InputObject, Origin, Program, SourceMap};

use super::names::{CallName, SymbolName};
use crate::view::View;

const OBJECT_LIMIT: usize = 100_000;

/// No byte of an object lies further than this from its offset 0.
pub(crate) const OFFSET_LIMIT: i64 = 1 << 28;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StoredObject {
    /// The name is only for people who read the file.
    #[serde(default)]
    name: String,
    #[serde(flatten)]
    origin: Origin<SymbolName, CallName>,
    #[serde(default)]
    start: i32,
    #[serde(with = "spaced_hex")]
    bytes: Vec<u8>,
    /// The half-open ranges of offsets that the run read.
    #[serde(default)]
    read: Vec<(i32, i32)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pointers: Vec<i32>,
}

impl StoredObject {
    pub fn of(view: &View<'_>, index: usize, sources: &SourceMap<'_>) -> Option<Self> {
        let (program, object) = (view.program, &view.input.objects[index]);
        let origin = object.origin.rename(
            |&global| Some(SymbolName::of_global(program, global)),
            |&site| Some(CallName::of(program, site, sources)),
        )?;
        let mut read: Vec<(i32, i32)> = Vec::new();
        for offset in object.span().filter(|&at| object.was_read(at)) {
            let offset = offset as i32;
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

    /// The object in `program`, unless that no longer has its global or its call.
    fn bind(&self, program: &Program, key: u64) -> Option<InputObject> {
        let was_read = |offset: i32| {
            let next = self.read.partition_point(|&(_, end)| end <= offset);
            self.read.get(next).is_some_and(|&(from, _)| from <= offset)
        };
        let offsets = (self.start..).take(self.bytes.len());
        Some(InputObject {
            origin: (self.origin).rename(|name| name.global(program), |call| call.site(program))?,
            key,
            start: self.start,
            bytes: self.bytes.clone(),
            read: offsets.map(was_read).collect(),
            pointers: self.pointers.clone(),
        })
    }
}

/// Why the objects of a seed are refused. A number is the index of the object at fault.
#[derive(Debug, thiserror::Error)]
pub enum ObjectError {
    #[error("it has more than the limit of {OBJECT_LIMIT} objects")]
    TooMany,
    #[error("object {0} does not come after its parent")]
    BeforeParent(usize),
    #[error("object {0} is counted by an integer that does not exist")]
    NoCount(usize),
    #[error("object {0} has an offset beyond the limit of {OFFSET_LIMIT}")]
    FarOffset(usize),
    #[error("object {0} has `read` ranges that are out of order")]
    UnsortedReads(usize),
}

/// Makes sure that indices and offsets are in range, so that nothing later has to.
pub(super) fn check(objects: &[StoredObject]) -> Result<(), ObjectError> {
    if objects.len() > OBJECT_LIMIT {
        return Err(ObjectError::TooMany);
    }
    for (index, object) in objects.iter().enumerate() {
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
                return Err(ObjectError::BeforeParent(index));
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
                    return Err(ObjectError::NoCount(index));
                }
            }
        }
        if offsets.iter().any(|offset| offset.abs() > OFFSET_LIMIT) {
            return Err(ObjectError::FarOffset(index));
        }
        let bounds = object.read.iter().flat_map(|&(from, to)| [from, to]);
        if !bounds.is_sorted() {
            return Err(ObjectError::UnsortedReads(index));
        }
    }
    Ok(())
}

/// Leaves out, with a note in `changes`, what the program no longer has a place for.
pub(super) fn bind(
    objects: &[StoredObject],
    program: &Program,
    changes: &mut Vec<String>,
) -> Input {
    Input::of_remaining((0..).zip(objects).map(|(key, object)| {
        let bound = object.bind(program, key);
        if bound.is_none() {
            changes.push(format!("`{}` is no longer in the program", object.name));
        }
        bound
    }))
}

/// Bytes as pairs of hexadecimal digits.
mod spaced_hex {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&crate::view::hex(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        let digits = String::deserialize(from)?.replace(char::is_whitespace, "");
        hex::decode(digits)
            .map_err(|_| D::Error::custom("`bytes` must be pairs of hexadecimal digits"))
    }
}
