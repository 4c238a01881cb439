//! The places in the code that the runtime can name.
//!
//! For exploration a site is a number that the [`Unit`] explains. With the checkers alone it is the
//! address of a `ucsan_site`.

use std::ops::Range;
use std::path::Path;

use ucsan_model::{Position, Site, SiteId, SiteKind, Unit};
use ucsan_runtime::abi::c;

use crate::error::Error;
use crate::ir::{Builder, Location, Map, Scope, Value};

const MAX_SITES: usize = 1 << 24;

/// A `ucsan_site` whose strings are still indices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Description {
    strings: [u32; 3],
    line: u32,
    column: u32,
}

enum Naming {
    Numbers {
        unit: u64,
    },
    /// `table` stands in for the descriptions until all are known.
    Addresses {
        table: Value,
        descriptions: Map<Description, u32>,
    },
}

pub struct Sites {
    builder: Builder,
    naming: Naming,
    sites: Vec<Site>,
    strings: Vec<String>,
    string_indices: Map<String, u32>,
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
    pub(super) fn new(builder: Builder, unit: Option<u64>) -> Self {
        let naming = match unit {
            Some(unit) => Naming::Numbers { unit },
            None => Naming::Addresses {
                table: builder.declare_variable("ucsan.sites.pending", builder.int(8).array(0)),
                descriptions: Map::default(),
            },
        };
        Self {
            builder,
            naming,
            sites: Vec::new(),
            strings: Vec::new(),
            string_indices: Map::default(),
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
        if let Some(&index) = self.string_indices.get(text) {
            return index;
        }
        self.string_indices
            .insert(text.to_owned(), self.strings.len() as u32);
        self.strings.push(text.to_owned());
        self.strings.len() as u32 - 1
    }

    fn position(&mut self, scope: Scope, line: u32, column: u32) -> Position {
        let (file, function) = self.scopes.get(&scope).copied().unwrap_or_else(|| {
            let facts = scope.facts();
            let path: std::path::PathBuf = Path::new(&facts.folder.read())
                .join(facts.file.read())
                .components()
                .collect();
            let name = Some(facts.symbol.read())
                // A checked program's reports cannot demangle.
                .filter(|symbol| {
                    !symbol.is_empty() && matches!(self.naming, Naming::Numbers { .. })
                })
                .unwrap_or_else(|| facts.name.read());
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
        let Naming::Numbers { unit } = self.naming else {
            let name = if let SiteKind::Variable { name } = kind {
                name
            } else {
                None
            };
            return self.describe(positions.first().copied(), name);
        };
        let index = self.sites.len() as u32;
        self.ranges.entry(self.function).or_insert(index..index).end = index + 1;
        self.sites.push(Site {
            function: self.function,
            kind,
            positions,
        });
        self.builder.i64(SiteId::new(unit, index).0)
    }

    /// The site of a global, with the checkers alone.
    pub(super) fn of_global(&mut self, name: &str) -> Value {
        self.symbol.clear();
        let name = self.string(name);
        self.describe(None, Some(name))
    }

    fn describe(&mut self, position: Option<Position>, name: Option<u32>) -> Value {
        let Position {
            file,
            function,
            line,
            column,
        } = position.unwrap_or_else(|| Position {
            file: self.string(&self.builder.source()),
            function: self.string(&self.symbol.clone()),
            line: 0,
            column: 0,
        });
        let description = Description {
            strings: [file, function, name.unwrap_or_else(|| self.string(""))],
            line,
            column,
        };
        let b = self.builder;
        let Naming::Addresses {
            table,
            descriptions,
        } = &mut self.naming
        else {
            return b.i64(0);
        };
        let next = descriptions.len() as u32;
        let index = *descriptions.entry(description).or_insert(next);
        b.bits(
            b.offset(*table, u64::from(index) * size_of::<c::ucsan_site>() as u64),
            64,
        )
    }

    pub(super) fn range(&self, function: u32) -> Range<u32> {
        self.ranges.get(&function).cloned().unwrap_or(0..0)
    }

    pub(super) fn finish(self, unit: &mut Unit) -> Result<(), Error> {
        if let Naming::Addresses {
            table,
            descriptions,
        } = &self.naming
        {
            let bytes = self.builder.bytes(&encode(descriptions, &self.strings));
            table.replace_uses(self.builder.add_variable("ucsan.sites", bytes).read_only());
            table.erase_variable();
        } else if self.sites.len() > MAX_SITES {
            return Err(Error::Backend(format!(
                "it has more than {MAX_SITES} places to watch; split the file"
            )));
        }
        (unit.sites, unit.strings) = (self.sites, self.strings);
        Ok(())
    }
}

/// The `ucsan_site` records, and then their strings.
fn encode(descriptions: &Map<Description, u32>, strings: &[String]) -> Vec<u8> {
    const SIZE: usize = size_of::<c::ucsan_site>();
    let mut bytes = vec![0; descriptions.len() * SIZE];
    let mut starts = Vec::new();
    for string in strings {
        starts.push(bytes.len());
        bytes.extend(string.bytes().chain([0]));
    }
    for (description, &index) in descriptions {
        let at = index as usize * SIZE;
        let [file, function, name] = description
            .strings
            .map(|string| (starts[string as usize] - at) as u32);
        let words = [file, function, name, description.line, description.column];
        bytes[at..at + SIZE].copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
    }
    bytes
}
