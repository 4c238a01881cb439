//! The names that one compilation unit defines, gathered in one pass.

use std::collections::HashMap;

use gimli::{AttributeValue, DwAt, UnitOffset, constants as dw};

use super::executable::Executable;
use crate::demangle;

pub(super) type Reader = gimli::EndianArcSlice<gimli::LittleEndian>;
pub(super) type Die = gimli::DebuggingInformationEntry<Reader>;

const C: [gimli::DwLang; 5] = [
    dw::DW_LANG_C,
    dw::DW_LANG_C89,
    dw::DW_LANG_C99,
    dw::DW_LANG_C11,
    dw::DW_LANG_C17,
];

/// A compilation unit, with the executable that records its failed reads.
#[derive(Clone, Copy)]
pub(super) struct Unit<'a> {
    pub dwarf: gimli::UnitRef<'a, Reader>,
    pub file: &'a Executable,
}

impl Unit<'_> {
    pub fn string(self, value: AttributeValue<Reader>) -> Option<String> {
        Some(text(&self.file.record(self.dwarf.attr_string(value))?))
    }

    /// Where a variable lies, if that is fixed.
    pub fn address(self, variable: &Die) -> Option<u64> {
        let location = variable.attr_value(dw::DW_AT_location)?.exprloc_value()?;
        let first = location.operations(self.dwarf.encoding()).next();
        match self.file.record(first)?? {
            gimli::Operation::Address { address } => Some(address),
            gimli::Operation::AddressIndex { index } => self.file.record(self.dwarf.address(index)),
            _ => None,
        }
    }
}

pub(super) fn text(bytes: &Reader) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[derive(Default)]
pub(super) struct Index {
    pub is_c: bool,
    /// Definitions and their lines, by linker name.
    pub functions: HashMap<String, (UnitOffset, u64)>,
    /// By linker name; a C++ static local by its demangled one.
    pub variables: HashMap<String, UnitOffset>,
    /// Complete structs, classes and unions, by qualified name.
    pub records: HashMap<String, UnitOffset>,
    /// The qualified names of types that are inside a namespace or class.
    pub scoped: HashMap<UnitOffset, String>,
}

/// An entry whose children are being read.
struct Scope {
    depth: isize,
    name: String,
    is_function: bool,
}

impl Index {
    pub fn new(unit: Unit<'_>) -> Self {
        let mut index = Self::default();
        // What was read before a malformed entry stays usable.
        unit.file.record(index.fill(unit));
        index
    }

    fn fill(&mut self, unit: Unit<'_>) -> gimli::Result<()> {
        let mut entries = unit.dwarf.entries_raw(None)?;
        let mut scopes: Vec<Scope> = Vec::new();
        let mut die = Die::null();
        while !entries.is_empty() {
            if !entries.read_entry(&mut die)? {
                continue;
            }
            while scopes.last().is_some_and(|s| s.depth >= die.depth()) {
                scopes.pop();
            }
            if let Some(name) = self.visit(unit, &die, scopes.last()) {
                scopes.push(Scope {
                    depth: die.depth(),
                    name,
                    is_function: die.tag() == dw::DW_TAG_subprogram,
                });
            }
        }
        Ok(())
    }

    /// Returns the name of the scope that the entry opens, if it opens one.
    fn visit(&mut self, unit: Unit<'_>, die: &Die, scope: Option<&Scope>) -> Option<String> {
        let outer = scope.filter(|scope| !scope.is_function && !self.is_c);
        let qualify = |name: String| match outer {
            Some(outer) => format!("{}::{name}", outer.name),
            None => name,
        };
        let defined = !die.has_attr(dw::DW_AT_declaration);
        match die.tag() {
            dw::DW_TAG_compile_unit => {
                let language = die.attr_value(dw::DW_AT_language);
                self.is_c =
                    matches!(language, Some(AttributeValue::Language(own)) if C.contains(&own));
                None
            }
            dw::DW_TAG_namespace => string(unit, die, dw::DW_AT_name).map(qualify),
            dw::DW_TAG_subprogram if defined && !die.has_attr(dw::DW_AT_abstract_origin) => {
                let symbol = symbol(unit, die)?;
                let line = inherited(unit, die, dw::DW_AT_decl_line).and_then(|v| v.udata_value());
                (self.functions).insert(symbol.clone(), (die.offset(), line.unwrap_or(0)));
                Some(symbol)
            }
            dw::DW_TAG_variable if defined => {
                let key = match scope.filter(|scope| scope.is_function) {
                    None => symbol(unit, die)?,
                    Some(_) if unit.address(die).is_none() => return None,
                    Some(function) if self.is_c => {
                        format!("{}.{}", function.name, symbol(unit, die)?)
                    }
                    Some(function) => {
                        format!("{}::{}", demangle(&function.name), symbol(unit, die)?)
                    }
                };
                self.variables.entry(key).or_insert(die.offset());
                None
            }
            tag @ (dw::DW_TAG_structure_type
            | dw::DW_TAG_class_type
            | dw::DW_TAG_union_type
            | dw::DW_TAG_enumeration_type
            | dw::DW_TAG_typedef) => {
                let name = qualify(string(unit, die, dw::DW_AT_name)?);
                if outer.is_some() {
                    self.scoped.insert(die.offset(), name.clone());
                }
                if defined && !matches!(tag, dw::DW_TAG_typedef | dw::DW_TAG_enumeration_type) {
                    self.records.insert(name.clone(), die.offset());
                }
                Some(name)
            }
            _ => None,
        }
    }
}

/// An attribute of a definition, or else of its declaration.
fn inherited(unit: Unit<'_>, die: &Die, name: DwAt) -> Option<AttributeValue<Reader>> {
    die.attr_value(name)
        .or_else(|| match die.attr_value(dw::DW_AT_specification)? {
            AttributeValue::UnitRef(offset) => {
                unit.file.record(unit.dwarf.entry(offset))?.attr_value(name)
            }
            _ => None,
        })
}

fn string(unit: Unit<'_>, die: &Die, name: DwAt) -> Option<String> {
    unit.string(inherited(unit, die, name)?)
}

fn symbol(unit: Unit<'_>, die: &Die) -> Option<String> {
    string(unit, die, dw::DW_AT_linkage_name).or_else(|| string(unit, die, dw::DW_AT_name))
}
