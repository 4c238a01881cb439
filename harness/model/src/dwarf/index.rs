//! The names that one compilation unit defines, gathered in one pass.

use std::collections::HashMap;

use gimli::{AttributeValue, DwAt, UnitOffset, constants as dw};

use super::reader::{Reader, text};
use crate::demangle;

type Die = gimli::DebuggingInformationEntry<Reader>;
type Unit<'a> = gimli::UnitRef<'a, Reader>;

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
        let _ = index.fill(unit);
        index
    }

    fn fill(&mut self, unit: Unit<'_>) -> gimli::Result<()> {
        let mut entries = unit.entries_raw(None)?;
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
                self.is_c = matches!(
                    die.attr_value(dw::DW_AT_language),
                    Some(AttributeValue::Language(
                        dw::DW_LANG_C
                            | dw::DW_LANG_C89
                            | dw::DW_LANG_C99
                            | dw::DW_LANG_C11
                            | dw::DW_LANG_C17
                    ))
                );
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
                    Some(_) if !is_static(unit, die) => return None,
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
            AttributeValue::UnitRef(offset) => unit.entry(offset).ok()?.attr_value(name),
            _ => None,
        })
}

fn string(unit: Unit<'_>, die: &Die, name: DwAt) -> Option<String> {
    text(&unit.attr_string(inherited(unit, die, name)?).ok()?)
}

fn symbol(unit: Unit<'_>, die: &Die) -> Option<String> {
    string(unit, die, dw::DW_AT_linkage_name).or_else(|| string(unit, die, dw::DW_AT_name))
}

/// Whether a variable inside a function has a fixed address.
fn is_static(unit: Unit<'_>, die: &Die) -> bool {
    use gimli::Operation::{Address, AddressIndex};
    let Some(AttributeValue::Exprloc(location)) = die.attr_value(dw::DW_AT_location) else {
        return false;
    };
    let first = location.operations(unit.encoding()).next();
    matches!(first, Ok(Some(Address { .. } | AddressIndex { .. })))
}
