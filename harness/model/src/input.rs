//! The input of one run, as objects that are named by where they come from.

use serde::{Deserialize, Serialize};

use crate::ids::{GlobalId, SiteId};

/// The `argument` of the [`Origin::Output`] that holds `errno` after a call.
pub const ERRNO_AFTER: u32 = 255;
/// The `argument` of the [`Origin::Output`] that holds `errno` when the entry starts.
pub const ERRNO_AT_ENTRY: u32 = 254;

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
