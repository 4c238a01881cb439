//! A linked executable and the units that it was made from.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::dwarf::DebugInfo;
use crate::{Body, Global, Location, Site, Unit};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    /// The linker name that the compiler gave it, so mangled for C++ and Rust.
    pub symbol: String,
    /// Invisible to other units.
    pub local: bool,
    /// Another unit's definition may replace it.
    pub weak: bool,
    pub no_return: bool,
    /// Bit `i` is set if its `i`-th pointer parameter is known to point to something constant.
    #[serde(default)]
    pub read_only: u8,
    pub body: Option<Body>,
}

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

/// An executable that the explorer can start at any function.
#[derive(Debug)]
pub struct Program {
    executable: PathBuf,
    units: Vec<Unit>,
    native: BTreeSet<String>,
    by_id: HashMap<u64, usize>,
    definitions: HashMap<String, FunctionId>,
    /// Read on first use; none if the executable has none.
    pub(crate) debug_info: OnceLock<Option<Arc<DebugInfo>>>,
    pub(crate) targets: OnceLock<crate::targets::Targets>,
}

impl Program {
    /// `units` are in link order. `native` holds the symbols, of functions and data, that no unit
    /// defines and a linked native library does.
    pub fn new(executable: PathBuf, units: Vec<Unit>, native: BTreeSet<String>) -> Self {
        let by_id = units
            .iter()
            .enumerate()
            .map(|(at, unit)| (unit.id, at))
            .collect();
        let mut program = Self {
            executable,
            units,
            native,
            by_id,
            definitions: HashMap::new(),
            debug_info: OnceLock::new(),
            targets: OnceLock::new(),
        };
        let mut definitions = HashMap::new();
        for weak in [false, true] {
            for (id, function) in program.functions() {
                if function.body.is_some() && !function.local && function.weak == weak {
                    definitions.entry(function.symbol.clone()).or_insert(id);
                }
            }
        }
        program.definitions = definitions;
        program
    }

    pub fn executable(&self) -> &Path {
        &self.executable
    }

    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    pub fn unit(&self, id: u64) -> Option<&Unit> {
        self.by_id.get(&id).map(|&at| &self.units[at])
    }

    /// The symbols that only a linked native library defines.
    pub fn native(&self) -> &BTreeSet<String> {
        &self.native
    }

    /// Every definition and declaration, of the user's units and of models.
    pub fn functions(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.units.iter().flat_map(|unit| {
            (0..)
                .map(|index| FunctionId::new(unit.id, index))
                .zip(&unit.functions)
        })
    }

    pub fn function(&self, id: FunctionId) -> Option<&Function> {
        self.unit(id.unit())?.functions.get(id.index() as usize)
    }

    /// The definition that the linker chose for a name that all units can see.
    pub fn definition_of(&self, symbol: &str) -> Option<FunctionId> {
        self.definitions.get(symbol).copied()
    }

    /// The definition that a unit's use of a function reaches.
    pub fn resolve(&self, id: FunctionId) -> Option<FunctionId> {
        let function = self.function(id)?;
        if function.local {
            Some(id)
        } else {
            self.definition_of(&function.symbol)
        }
    }

    pub fn global(&self, id: GlobalId) -> Option<&Global> {
        self.unit(id.unit())?.globals.get(id.index() as usize)
    }

    pub fn site(&self, id: SiteId) -> Option<&Site> {
        self.unit(id.unit())?.sites.get(id.index() as usize)
    }

    /// Where a site is in the source, innermost inlined function first.
    pub fn locations(&self, id: SiteId) -> impl Iterator<Item = Location<'_>> {
        let found = self.unit(id.unit()).zip(self.site(id));
        found
            .into_iter()
            .flat_map(|(unit, site)| site.positions.iter().map(|at| unit.locate(at)))
    }

    /// Whether a site is inside a library model.
    pub fn in_model(&self, id: SiteId) -> bool {
        self.unit(id.unit()).is_some_and(|unit| unit.is_model)
    }
}
