//! The places in the code that the runtime can name.
//!
//! For exploration a site is a number that the [`Unit`] explains. With the checkers alone it is the
//! address of a `ucsan_site`.

use std::ops::Range;
use std::path::PathBuf;

use ucsan_model::{Position, Site, SiteId, SiteKind, Unit};
use ucsan_runtime::abi::c;

use crate::error::Error;
use crate::ir::{Builder, Location, Map, Numbered, Scope, Value};

const MAX_SITES: usize = 1 << 24;
const SITE_SIZE: usize = size_of::<c::ucsan_site>();

/// A `ucsan_site` whose strings are still indices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Description {
    strings: [u32; 3],
    line: u32,
    column: u32,
}

pub struct Sites {
    builder: Builder,
    unit: u64,
    /// With the checkers alone, this stands in for the descriptions until all are known.
    table: Option<Value>,
    descriptions: Numbered<Description>,
    sites: Vec<Site>,
    strings: Numbered<String>,
    /// The file and the function of each scope.
    scopes: Map<Scope, (u32, u32)>,
    /// The sites of each function.
    ranges: Map<u32, Range<u32>>,
    /// The function being instrumented: its index, its name, and where it starts.
    function: u32,
    symbol: String,
    start: Option<Position>,
}

impl Sites {
    pub(super) fn new(builder: Builder, unit: u64, explores: bool) -> Self {
        let declare = || builder.declare_variable("ucsan.sites.pending", builder.int(8).array(0));
        Self {
            builder,
            unit,
            table: (!explores).then(declare),
            descriptions: Numbered::default(),
            sites: Vec::new(),
            strings: Numbered::default(),
            scopes: Map::default(),
            ranges: Map::default(),
            function: 0,
            symbol: String::new(),
            start: None,
        }
    }

    pub(super) fn enter(&mut self, function: Value, index: u32) {
        (self.function, self.symbol, self.start) =
            (index, function.symbol(), self.start_of(function));
    }

    pub fn string(&mut self, text: &str) -> u32 {
        self.strings.insert_full(text.to_owned()).0 as u32
    }

    fn position(&mut self, scope: Scope, line: u32, column: u32) -> Position {
        let (file, function) = self.scopes.get(&scope).copied().unwrap_or_else(|| {
            let facts = scope.facts();
            let path: PathBuf = scope.path().components().collect();
            let mut name = facts.symbol.read();
            // A checked program's reports cannot demangle.
            if name.is_empty() || self.table.is_some() {
                name = facts.name.read();
            }
            let names = (self.string(&path.to_string_lossy()), self.string(&name));
            self.scopes.insert(scope, names);
            names
        });
        Position {
            file,
            function,
            line,
            column,
        }
    }

    pub(super) fn start_of(&mut self, function: Value) -> Option<Position> {
        function
            .scope()
            .map(|scope| self.position(scope, scope.facts().line, 0))
    }

    /// A new site in the current function; at its start, if there is no `location`.
    pub fn add(&mut self, kind: SiteKind, location: Option<Location>) -> Value {
        let chain = std::iter::successors(location, |at| at.inlined_at());
        let mut positions: Vec<_> = chain
            .map(|at| self.position(at.scope(), at.line(), at.column()))
            .collect();
        if positions.is_empty() {
            positions.extend(self.start);
        }
        if let Some(table) = self.table {
            let name = match kind {
                SiteKind::Variable { name } => name,
                _ => None,
            };
            return self.describe(table, positions.first().copied(), name);
        }
        let index = self.sites.len() as u32;
        self.ranges.entry(self.function).or_insert(index..index).end = index + 1;
        self.sites.push(Site {
            function: self.function,
            kind,
            positions,
        });
        self.builder.i64(SiteId::new(self.unit, index).0)
    }

    /// The site of a global, with the checkers alone; otherwise zero.
    pub(super) fn of_global(&mut self, name: &str) -> Value {
        let Some(table) = self.table else {
            return self.builder.i64(0);
        };
        self.symbol.clear();
        let name = self.string(name);
        self.describe(table, None, Some(name))
    }

    fn describe(&mut self, table: Value, position: Option<Position>, name: Option<u32>) -> Value {
        let b = self.builder;
        let at = position.unwrap_or_else(|| Position {
            file: self.string(&b.source()),
            function: self.string(&self.symbol.clone()),
            line: 0,
            column: 0,
        });
        let name = name.unwrap_or_else(|| self.string(""));
        let (index, _) = self.descriptions.insert_full(Description {
            strings: [at.file, at.function, name],
            line: at.line,
            column: at.column,
        });
        b.bits(b.offset(table, (index * SITE_SIZE) as u64), 64)
    }

    pub(super) fn range(&self, function: u32) -> Range<u32> {
        self.ranges.get(&function).cloned().unwrap_or(0..0)
    }

    pub(super) fn finish(self, unit: &mut Unit) -> Result<(), Error> {
        if let Some(table) = self.table {
            let bytes = self
                .builder
                .bytes(&encode(&self.descriptions, &self.strings));
            table.replace_uses(self.builder.add_variable("ucsan.sites", bytes).read_only());
            table.erase_variable();
        } else if self.sites.len() > MAX_SITES {
            return Err(Error::Backend(format!(
                "it has more than {MAX_SITES} places to watch; split the file"
            )));
        }
        unit.sites = self.sites;
        unit.strings = self.strings.into_iter().collect();
        Ok(())
    }
}

/// The `ucsan_site` records, and then their strings.
fn encode(descriptions: &Numbered<Description>, strings: &Numbered<String>) -> Vec<u8> {
    let mut bytes = vec![0; descriptions.len() * SITE_SIZE];
    let mut starts = Vec::new();
    for string in strings {
        starts.push(bytes.len());
        bytes.extend(string.bytes().chain([0]));
    }
    for (index, description) in descriptions.iter().enumerate() {
        let at = index * SITE_SIZE;
        let [file, function, name] = description
            .strings
            .map(|string| (starts[string as usize] - at) as u32);
        let words = [file, function, name, description.line, description.column];
        bytes[at..at + SITE_SIZE].copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
    }
    bytes
}
