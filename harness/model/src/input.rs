//! The input of one run, as objects that are named by where they come from.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::ids::{GlobalId, SiteId};
use crate::program::Program;

/// The `argument` of the [`Origin::Output`] that holds `errno` after a call.
pub const ERRNO_AFTER: u32 = 255;
/// The `argument` of the [`Origin::Output`] that holds `errno` when the entry starts.
pub const ERRNO_AT_ENTRY: u32 = 254;
/// The `argument` of the [`Origin::Output`] that a `va_arg` reads of the arguments of a variadic entry.
pub const VARIADIC: u32 = 253;

/// Bytes that are not listed are zero, or in a global are its initialiser's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// An object comes after its parent.
    pub objects: Vec<InputObject>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputObject {
    pub origin: Origin,
    /// What the solver calls it. A replay ignores this.
    pub key: u64,
    /// The offset of `bytes[0]`. It is negative where a lazy object grew downwards.
    pub start: i32,
    /// Covers at least all that the run accessed.
    pub bytes: Vec<u8>,
    /// For each of `bytes`, whether the run read it as input.
    pub read: Vec<bool>,
    /// The offsets at which the run read a pointer.
    pub pointers: Vec<i32>,
}

impl Input {
    /// An object and then each that it hangs from, with the [pointer](InputObject::pointer) to each.
    /// The root has no pointer, and is left out.
    pub fn ancestry(&self, index: usize) -> impl Iterator<Item = (usize, (usize, i64))> {
        let step = |index: usize| {
            let pointer = self.objects[index].pointer()?;
            (pointer.0 < index).then_some((index, pointer))
        };
        std::iter::successors(step(index), move |&(_, (parent, _))| step(parent))
    }

    /// The parameter, global or call that an object hangs from.
    pub fn root(&self, index: usize) -> usize {
        let outermost = self.ancestry(index).last();
        outermost.map_or(index, |(_, (parent, _))| parent)
    }

    /// The index of the object that the solver calls `key`.
    pub fn position(&self, key: u64) -> Option<usize> {
        self.objects.iter().position(|object| object.key == key)
    }

    /// How many bytes the program may access through a pointer to the object; none if unbounded.
    pub fn size(&self, index: usize) -> Option<u64> {
        let own = &self.objects[index];
        match own.extent()? {
            Extent::Lazy => None,
            Extent::Fixed { size } => Some(size),
            Extent::String { .. } => (0..).position(|at| own.byte(at) == 0).map(|n| n as u64 + 1),
            Extent::Counted {
                width,
                signed,
                element,
                ..
            } => {
                let (holder, offset) = own.counted_by()?;
                let holder = self.objects.get(holder)?;
                if signed && holder.byte(offset + i64::from(width) - 1) >= 0x80 {
                    return Some(0);
                }
                Some((holder.number(offset, width.into()) as u64).saturating_mul(element.into()))
            }
        }
    }

    /// This input without one object and all that hangs from it.
    pub fn without(&self, dropped: usize) -> Self {
        let objects = self.objects.iter().cloned().enumerate();
        Self::of_remaining(objects.map(|(index, object)| (index != dropped).then_some(object)))
    }

    /// Closes the gaps in a list of objects. What hangs from a missing object goes with it, and what
    /// a missing object counted loses its bounds.
    pub fn of_remaining(all: impl IntoIterator<Item = Option<InputObject>>) -> Self {
        let mut objects = Vec::new();
        let mut indices: Vec<Option<usize>> = Vec::new();
        for object in all {
            let kept = object.and_then(|mut object| {
                if let Origin::Pointee { parent, .. } = &mut object.origin {
                    *parent = (*indices.get(*parent)?)?;
                }
                Some(object)
            });
            indices.push(kept.is_some().then_some(objects.len()));
            objects.extend(kept);
        }
        for object in &mut objects {
            if let Origin::Pointee { extent, .. } = &mut object.origin
                && let Extent::Counted { object, .. } = extent
            {
                match indices.get(*object).copied().flatten() {
                    Some(index) => *object = index,
                    None => *extent = Extent::Lazy,
                }
            }
        }
        Self { objects }
    }
}

impl InputObject {
    pub fn is_parameter(&self) -> bool {
        matches!(self.origin, Origin::Parameter { .. })
    }

    pub fn is_global(&self) -> bool {
        matches!(self.origin, Origin::Global { .. })
    }

    pub fn is_result(&self) -> bool {
        matches!(self.origin, Origin::Result { .. })
    }

    pub fn is_output(&self) -> bool {
        matches!(self.origin, Origin::Output { .. })
    }

    /// Whether it is what a call wrote through one of its arguments.
    pub fn is_written_by_call(&self) -> bool {
        self.is_output() && !self.origin.is_errno() && !self.origin.is_variadic()
    }

    /// The object and the offset of the pointer that this object lies behind.
    pub fn pointer(&self) -> Option<(usize, i64)> {
        match self.origin {
            Origin::Pointee { parent, offset, .. } => Some((parent, offset.into())),
            _ => None,
        }
    }

    /// Only an object behind a pointer has an address.
    pub fn address(&self) -> Option<u64> {
        match self.origin {
            Origin::Pointee { address, .. } => Some(address),
            _ => None,
        }
    }

    /// Only an object behind a pointer has an extent.
    pub fn extent(&self) -> Option<Extent> {
        match self.origin {
            Origin::Pointee { extent, .. } => Some(extent),
            _ => None,
        }
    }

    /// The object and the offset of the integer that counts this object's elements.
    pub fn counted_by(&self) -> Option<(usize, i64)> {
        match self.extent()? {
            Extent::Counted { object, offset, .. } => Some((object, offset.into())),
            _ => None,
        }
    }

    /// The offsets that the object lists.
    pub fn span(&self) -> Range<i64> {
        let start = i64::from(self.start);
        start..start + self.bytes.len() as i64
    }

    /// The part of `range` that the object lists.
    pub fn clip(&self, range: Range<i64>) -> Range<i64> {
        range.start.max(self.span().start)..range.end.min(self.span().end)
    }

    fn position(&self, offset: i64) -> Option<usize> {
        (self.span().contains(&offset)).then(|| (offset - self.span().start) as usize)
    }

    pub fn was_read(&self, offset: i64) -> bool {
        (self.position(offset)).is_some_and(|at| self.read.get(at) == Some(&true))
    }

    pub fn byte(&self, offset: i64) -> u8 {
        self.position(offset).map_or(0, |at| self.bytes[at])
    }

    pub fn slice(&self, range: Range<i64>) -> Vec<u8> {
        range.map(|offset| self.byte(offset)).collect()
    }

    /// The bytes in `range`, without the zeros at its end.
    pub fn trimmed(&self, range: Range<i64>) -> Vec<u8> {
        let last = self.clip(range.clone()).rfind(|&at| self.byte(at) != 0);
        last.map_or(Vec::new(), |last| self.slice(range.start..last + 1))
    }

    /// The little-endian number in up to sixteen bytes.
    pub fn number(&self, offset: i64, size: u64) -> u128 {
        let offsets = (offset..offset + size.min(16) as i64).rev();
        offsets.fold(0, |value, at| value << 8 | u128::from(self.byte(at)))
    }

    /// Writes a byte, first growing the object to hold it.
    pub fn set(&mut self, offset: i32, value: u8) {
        self.read.resize(self.bytes.len(), false);
        if self.bytes.is_empty() {
            self.start = offset;
        }
        if offset < self.start {
            let more = self.start.abs_diff(offset) as usize;
            self.bytes.splice(0..0, vec![0; more]);
            self.read.splice(0..0, vec![false; more]);
            self.start = offset;
        }
        let at = offset.abs_diff(self.start) as usize;
        if at >= self.bytes.len() {
            self.bytes.resize(at + 1, 0);
            self.read.resize(at + 1, false);
        }
        self.bytes[at] = value;
        self.read[at] = true;
    }

    /// Writes the low `size` bytes of a number.
    pub fn set_number(&mut self, offset: i32, size: u64, value: u128) {
        for (at, byte) in (offset..).zip(value.to_le_bytes()).take(size as usize) {
            self.set(at, byte);
        }
    }

    /// The bytes that a global starts with. Any other object has none.
    pub fn initialiser(&self, program: &Program) -> Vec<u8> {
        match self.origin {
            Origin::Global { global } => program.initial_bytes(global).unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    /// Whether the object is a global in which the run read nothing but its initialiser.
    pub fn is_initialiser(&self, program: &Program) -> bool {
        let initial = self.initialiser(program);
        let is_initial = |at| self.byte(at) == initial.get(at as usize).copied().unwrap_or(0);
        self.is_global() && self.span().filter(|&at| self.was_read(at)).all(is_initial)
    }

    /// Gives the bytes of a global that the run did not read their initial values, for runs that do.
    pub fn restore_unread(&mut self, program: &Program) {
        let initial = self.initialiser(program);
        let initial = initial.iter().skip(self.start as usize);
        for ((byte, read), initial) in self.bytes.iter_mut().zip(&self.read).zip(initial) {
            *byte = if *read { *byte } else { *initial };
        }
    }
}

/// Where an object comes from. A seed file stores this very type, with names for `G` and `S` that
/// outlast a build.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "origin", rename_all = "lowercase")]
pub enum Origin<G = GlobalId, S = SiteId> {
    /// A parameter of the entry, counting from 0 and including `this`.
    Parameter {
        index: u32,
    },
    Global {
        global: G,
    },
    /// The result of the out-of-scope call at `site`, the `occurrence`-th time from 0.
    Result {
        #[serde(rename = "call")]
        site: S,
        occurrence: u32,
    },
    /// What such a call, or a model that supplies input, wrote through one of its arguments.
    Output {
        #[serde(rename = "call")]
        site: S,
        occurrence: u32,
        argument: u32,
    },
    /// The object behind the pointer at `offset` in `objects[parent]`.
    ///
    /// Its offset 0 lies at `address`, and any input pointer near that address points into it,
    /// which is how objects are shared. If the parent's pointer has some other value, because the
    /// path demands one, it still reaches offset 0.
    Pointee {
        parent: usize,
        offset: i32,
        #[serde(with = "address")]
        address: u64,
        extent: Extent,
    },
}

impl<G, S> Origin<G, S> {
    /// The same origin under other names for its global or its site. None if that has no such name.
    pub fn rename<H, T>(
        &self,
        rename_global: impl FnOnce(&G) -> Option<H>,
        rename_site: impl FnOnce(&S) -> Option<T>,
    ) -> Option<Origin<H, T>> {
        Some(match *self {
            Self::Parameter { index } => Origin::Parameter { index },
            Self::Global { ref global } => Origin::Global {
                global: rename_global(global)?,
            },
            Self::Result {
                ref site,
                occurrence,
            } => Origin::Result {
                site: rename_site(site)?,
                occurrence,
            },
            Self::Output {
                ref site,
                occurrence,
                argument,
            } => Origin::Output {
                site: rename_site(site)?,
                occurrence,
                argument,
            },
            Self::Pointee {
                parent,
                offset,
                address,
                extent,
            } => Origin::Pointee {
                parent,
                offset,
                address,
                extent,
            },
        })
    }

    /// Whether it is one of the arguments that a variadic entry takes for its `...`.
    pub fn is_variadic(&self) -> bool {
        matches!(
            *self,
            Self::Output {
                argument: VARIADIC,
                ..
            }
        )
    }

    /// Whether it is one byte that gives `errno` a value, or else is zero.
    pub fn is_errno(&self) -> bool {
        matches!(*self, Self::Output { argument, .. } if argument >= ERRNO_AT_ENTRY)
    }
}

/// The bounds of the object behind an input pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Extent {
    /// None: it grows both ways.
    Lazy,
    Fixed {
        size: u64,
    },
    /// As many elements as the `width`-byte integer at `offset` in `objects[object]` says.
    Counted {
        object: usize,
        offset: i32,
        width: u8,
        signed: bool,
        element: u32,
        guessed: bool,
    },
    /// Up to and including its first zero byte.
    String {
        guessed: bool,
    },
}

/// An address is stored in hexadecimal, as a debugger shows it.
mod address {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(address: &u64, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&format_args!("{address:#x}"))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
        let text = String::deserialize(from)?;
        let digits = text.strip_prefix("0x");
        (digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()))
            .ok_or_else(|| D::Error::custom("`address` must be hexadecimal, as in \"0x1000\""))
    }
}
