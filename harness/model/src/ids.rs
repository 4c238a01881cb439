//! The numbers that name a site, a function or a global within one build.

use serde::{Deserialize, Serialize};

/// Declares the number of a unit's member: the unit's id above a 24-bit index.
macro_rules! member_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(pub u64);

        impl $name {
            pub fn new(unit: u64, index: u32) -> Self {
                Self(unit << 24 | u64::from(index))
            }

            pub fn unit(self) -> u64 {
                self.0 >> 24
            }

            pub fn index(self) -> u32 {
                (self.0 & 0xff_ffff) as u32
            }
        }
    };
}

member_id!(
    /// Names a [`Site`] within one build.
    SiteId
);
member_id!(
    /// Names a [`Function`] within one build.
    FunctionId
);
member_id!(
    /// Names a [`Global`] within one build.
    GlobalId
);
