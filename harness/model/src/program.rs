//! A linked executable and the units that it was made from.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::xxh3_128;

use crate::call_graph::CallGraph;
use crate::driver::{self, Driver, is_toolchain_file};
use crate::dwarf::{DebugInfo, Executable};
use crate::ids::{FunctionId, GlobalId, SiteId};
use crate::unit::{Body, Function, Global, Location, Site, SiteKind, Unit};

/// An executable that the explorer can start at any function.
#[derive(Debug)]
pub struct Program {
    pub(crate) file: Arc<Executable>,
    units: Vec<Unit>,
    native: BTreeSet<String>,
    by_id: HashMap<u64, usize>,
    definitions: HashMap<String, FunctionId>,
    /// Read on first use; none if the executable cannot be read.
    pub(crate) debug_info: OnceLock<Option<Arc<DebugInfo>>>,
    /// The addresses of the functions that a pointer can hold, by the spelling of their signature.
    pub(crate) targets: OnceLock<HashMap<String, Vec<u64>>>,
    call_graph: OnceLock<CallGraph>,
    digest: OnceLock<Option<u128>>,
}

impl Program {
    /// `units` are in link order. `native` holds the symbols, of functions and data, that no unit
    /// defines and a linked native library does.
    pub fn new(executable: PathBuf, units: Vec<Unit>, native: BTreeSet<String>) -> Self {
        let by_id = units.iter().map(|unit| unit.id).zip(0..).collect();
        let mut program = Self {
            file: Arc::new(Executable::new(executable)),
            units,
            native,
            by_id,
            definitions: HashMap::new(),
            debug_info: OnceLock::new(),
            targets: OnceLock::new(),
            digest: OnceLock::new(),
            call_graph: OnceLock::new(),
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
        &self.file.path
    }

    /// A hash of the executable, which is read on first use; none if it cannot be.
    pub fn digest(&self) -> Option<u128> {
        let hash = || {
            fs::read(self.executable())
                .ok()
                .map(|bytes| xxh3_128(&bytes))
        };
        *self.digest.get_or_init(hash)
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

    pub fn call_graph(&self) -> &CallGraph {
        let definition = |id| self.resolve(id);
        self.call_graph
            .get_or_init(|| CallGraph::new(&self.units, definition))
    }

    pub fn body(&self, id: FunctionId) -> Option<&Body> {
        self.function(id)?.body.as_ref()
    }

    /// The sites in a function's body, in order.
    pub fn sites_of(&self, id: FunctionId) -> impl Iterator<Item = SiteId> + use<> {
        let indices = self.body(id).map_or(0..0, |body| body.sites.clone());
        indices.map(move |index| SiteId::new(id.unit(), index))
    }

    /// The function that holds a site.
    pub fn owner(&self, site: SiteId) -> Option<FunctionId> {
        Some(FunctionId::new(site.unit(), self.site(site)?.function))
    }

    /// The function that a site calls by name.
    pub fn callee(&self, site: SiteId) -> Option<FunctionId> {
        match self.site(site)?.kind {
            SiteKind::Call { callee } => Some(FunctionId::new(site.unit(), callee?)),
            _ => None,
        }
    }

    /// The linker name of a function; empty if there is no such function.
    pub fn symbol(&self, function: impl Into<Option<FunctionId>>) -> &str {
        let function = function.into().and_then(|id| self.function(id));
        function.map_or("", |function| &function.symbol)
    }

    /// Whether a function belongs to Rust's standard library or to a crate's driver.
    pub fn is_rust_library(&self, id: FunctionId) -> bool {
        let (Some(unit), Some(body)) = (self.unit(id.unit()), self.body(id)) else {
            return false;
        };
        unit.is_rust_crate()
            && (body.position).is_none_or(|at| is_toolchain_file(unit.string(at.file)))
    }

    /// Whether a site is in Rust's standard library or in a crate's driver.
    pub fn in_rust_library(&self, site: SiteId) -> bool {
        self.unit(site.unit()).is_some_and(Unit::is_rust_crate)
            && self.locations(site).all(|at| is_toolchain_file(at.file))
    }

    /// The function that an entry calls, if the entry is a generated driver's.
    pub fn driven(&self, entry: FunctionId) -> Option<(&Driver, &driver::Function)> {
        let driver = self.unit(entry.unit())?.driver.as_ref()?;
        let symbol = &self.function(entry)?.symbol;
        let function = driver.functions.iter().find(|f| f.name == *symbol)?;
        Some((driver, function))
    }

    /// That of each Rust crate.
    pub fn drivers(&self) -> impl Iterator<Item = &Driver> {
        self.units().iter().filter_map(|unit| unit.driver.as_ref())
    }

    /// The functions that a driver was meant to call and cannot, each with the reason.
    pub fn undriven(&self) -> impl Iterator<Item = (&driver::Function, &str)> {
        let functions = self.drivers().flat_map(|driver| &driver.functions);
        functions.filter_map(|function| Some((function, function.call.as_ref().err()?.as_str())))
    }
}
