//! Names for functions, globals and calls that stay the same from one build to the next.

use std::path::Path;

use serde::{Deserialize, Serialize};
use ucsan_model::{Caller, FunctionId, GlobalId, Program, SiteId, SiteKind, SourceMap};

/// A function or a global.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SymbolName {
    /// The linker name.
    pub symbol: String,
    /// The main source file of its unit, which tells static ones apart.
    #[serde(default)]
    unit: String,
}

/// A call in the source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct CallName {
    caller: SymbolName,
    /// The name is empty for a call through a pointer.
    callee: String,
    /// Which of the caller's calls to it, from 0 in the order of the source.
    ordinal: usize,
    /// This `file:line` is only for people who read the file.
    #[serde(default)]
    at: String,
}

impl SymbolName {
    fn new(program: &Program, unit: u64, symbol: &str) -> Self {
        Self {
            symbol: symbol.to_owned(),
            unit: source_of(program, unit).to_owned(),
        }
    }

    pub fn of_function(program: &Program, id: FunctionId) -> Self {
        Self::new(program, id.unit(), program.symbol(id))
    }

    pub fn main_of(caller: &Caller) -> Self {
        Self {
            symbol: "main".into(),
            unit: format!("calls.{}", caller.extension()),
        }
    }

    pub fn of_global(program: &Program, id: GlobalId) -> Self {
        let symbol = program.global(id).map_or("", |global| &global.symbol);
        Self::new(program, id.unit(), symbol)
    }

    /// How many trailing components a unit's path shares with this one's, as sources may move.
    fn likeness(&self, program: &Program, unit: u64) -> usize {
        let source = source_of(program, unit);
        let pairs = (Path::new(source).iter().rev()).zip(Path::new(&self.unit).iter().rev());
        pairs.take_while(|(a, b)| a == b).count()
    }

    pub fn function(&self, program: &Program) -> Option<FunctionId> {
        let best = (program.functions())
            .filter(|(_, function)| function.symbol == self.symbol && function.body.is_some())
            .max_by_key(|(id, _)| self.likeness(program, id.unit()))?;
        program.resolve(best.0)
    }

    pub fn global(&self, program: &Program) -> Option<GlobalId> {
        let candidates = program.units().iter().flat_map(|unit| {
            let globals = (0..).zip(&unit.globals);
            let named = globals.filter(|(_, global)| global.symbol == self.symbol);
            named.map(|(index, _)| GlobalId::new(unit.id, index))
        });
        candidates.max_by_key(|id| self.likeness(program, id.unit()))
    }
}

impl CallName {
    pub fn of(program: &Program, site: SiteId, sources: &SourceMap<'_>) -> Self {
        let caller = program.owner(site).unwrap_or(FunctionId(0));
        let callee = callee_name(program, site).unwrap_or_default();
        Self {
            caller: SymbolName::of_function(program, caller),
            ordinal: calls(program, caller, callee)
                .take_while(|&s| s != site)
                .count(),
            callee: callee.to_owned(),
            at: (sources.innermost(&[site])).map_or_else(String::new, |at| at.to_string()),
        }
    }

    pub fn site(&self, program: &Program) -> Option<SiteId> {
        calls(program, self.caller.function(program)?, &self.callee).nth(self.ordinal)
    }
}

fn source_of(program: &Program, unit: u64) -> &str {
    program.unit(unit).map_or("", |unit| &unit.source)
}

/// A site that cannot supply input has no name.
fn callee_name(program: &Program, site: SiteId) -> Option<&str> {
    match program.site(site)?.kind {
        SiteKind::Call { .. } => Some(program.symbol(program.callee(site))),
        SiteKind::Unmodelled { .. } | SiteKind::Other => Some("(not a call)"),
        _ => None,
    }
}

fn calls(program: &Program, caller: FunctionId, callee: &str) -> impl Iterator<Item = SiteId> {
    let sites = program.sites_of(caller);
    sites.filter(move |&site| callee_name(program, site) == Some(callee))
}
