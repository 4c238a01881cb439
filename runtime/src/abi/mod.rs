//! The one definition of what the pass, the runtime and the explorer exchange.
//!
//! The runtime compiles this module too, so it may use `core` only.

/// Declares an enum that crosses the boundary as a number, with a checked way back.
macro_rules! numbered {
    ($(#[$meta:meta])* pub enum $name:ident: $number:ident {
        $($(#[$doc:meta])* $variant:ident $(= $value:literal)?,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr($number)]
        pub enum $name { $($(#[$doc])* $variant $(= $value)?,)* }

        impl $name {
            /// Every variant, in the order of declaration.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The variant with this number, if there is one.
            #[inline]
            pub fn from_number(number: $number) -> Option<Self> {
                match number {
                    $(n if n == Self::$variant as $number => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

mod calls;
mod code;
pub mod fast;
pub mod layout;
mod op;
mod plan;
mod trace;

/// The declarations of `include/abi.h` and `include/fast.h`.
#[allow(clippy::undocumented_unsafe_blocks)] // In the `Default` that bindgen writes.
pub mod c {
    include!(concat!(env!("OUT_DIR"), "/abi.rs"));
}

pub use calls::*;
pub use code::Code;
pub use op::{Op, evaluate, mask, signed};
pub use plan::*;
pub use trace::*;
