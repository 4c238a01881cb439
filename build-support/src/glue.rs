//! The object that defines what the units use and nothing else provides.
//!
//! Under-constrained code is a fragment: most of what it declares exists nowhere. It must link all
//! the same, and each missing function needs an address of its own for the runtime to know it by.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use object::write::{self, Relocation, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags,
    SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};
use ucsan_model::SYMBOL_SUFFIX;
use ucsan_runtime::abi::fast::UNDEFINED_FUNCTION;
use ucsan_runtime::abi::layout::UNSIZED_GLOBAL;

use crate::error::{Error, InternalError};
use crate::libraries::Exports;
use crate::units::Compiled;

const ALIGNMENT: u64 = 16;
const JUMP: [u8; 5] = [0xe9, 0, 0, 0, 0];
const TRAP: [u8; 2] = [0x0f, 0x0b];
const LINKER_SYMBOLS: &[&str] = &["_GLOBAL_OFFSET_TABLE_", "_DYNAMIC", "__ehdr_start"];

/// What the units leave undefined.
#[derive(Default)]
pub(crate) struct Glue {
    /// Each function, without its suffix, and whether it has native code to jump to.
    functions: BTreeMap<String, bool>,
    /// In the fast tier: the functions whose call ends the run.
    missing: BTreeSet<String>,
    variables: BTreeMap<String, Variable>,
    /// The symbols that no unit defines and native code does.
    pub native: BTreeSet<String>,
}

#[derive(Clone, Copy, Default)]
struct Variable {
    size: u64,
    thread_local: bool,
}

/// The symbol tables of the units. Only they know of aliases, and of names in inline assembly.
#[derive(Default)]
struct Symbols {
    defined: HashSet<String>,
    /// With whether it is thread-local.
    undefined: BTreeMap<String, bool>,
    /// Those of them that some unit cannot do without, as it can a weak one.
    required: HashSet<String>,
}

impl Symbols {
    fn add(&mut self, object: &[u8]) -> Result<(), Error> {
        let file = object::File::parse(object).map_err(InternalError::ReadObject)?;
        for symbol in file.symbols().filter(ObjectSymbol::is_global) {
            let Ok(name) = symbol.name() else { continue };
            if symbol.is_undefined() {
                *self.undefined.entry(name.to_owned()).or_default() |=
                    symbol.kind() == SymbolKind::Tls;
                if !symbol.is_weak() {
                    self.required.insert(name.to_owned());
                }
            } else {
                self.defined.insert(name.to_owned());
            }
        }
        // The linker marks the ends of each section that is named like an identifier.
        for section in file.sections() {
            if let Ok(name) = section.name()
                && !name.starts_with('.')
            {
                self.defined
                    .extend([format!("__start_{name}"), format!("__stop_{name}")]);
            }
        }
        Ok(())
    }
}

impl Glue {
    /// `exports` are those of the libraries and the start-up objects.
    pub fn plan(units: &[Compiled], runtime: &[u8], exports: &Exports) -> Result<Self, Error> {
        let (mut symbols, mut own) = (Symbols::default(), Symbols::default());
        own.add(runtime)?;
        let mut sizes = BTreeMap::<&str, u64>::new();
        for Compiled { unit, object, .. } in units {
            symbols.add(object)?;
            for function in &unit.functions {
                if function.body.is_none() && !function.local {
                    let symbol = format!("{}{SYMBOL_SUFFIX}", function.symbol);
                    symbols.undefined.entry(symbol).or_default();
                }
            }
            for global in unit.globals.iter().filter(|global| !global.defined) {
                symbols.undefined.entry(global.symbol.clone()).or_default();
                let size = sizes.entry(&global.symbol).or_default();
                *size = global.size.max(*size);
            }
        }
        let mut glue = Self::default();
        for (symbol, thread_local) in symbols.undefined {
            if symbols.defined.contains(&symbol) || own.defined.contains(&symbol) {
                continue;
            }
            if let Some(name) = symbol.strip_suffix(SYMBOL_SUFFIX) {
                let native = name != "main"
                    && (exports.functions.contains(name) || own.defined.contains(name));
                glue.native.extend(native.then(|| name.to_owned()));
                glue.functions.insert(name.to_owned(), native);
                continue;
            }
            let size = sizes.get(&*symbol).copied();
            // A variable is not the library function of the same name, unless the runtime needs that.
            if exports.data.contains(&symbol) || own.undefined.contains_key(&symbol) {
                glue.native.extend(size.map(|_| symbol));
            } else if size.is_some() || !(exports.contains(&symbol) || is_reserved(&symbol)) {
                let size = size.filter(|&size| size > 0).unwrap_or(UNSIZED_GLOBAL);
                glue.variables
                    .insert(symbol, Variable { size, thread_local });
            }
        }
        Ok(glue)
    }

    /// Like [`Self::plan`] for the fast tier, whose functions have their own names.
    pub fn plan_fast(units: &[Compiled], runtime: &[u8], exports: &Exports) -> Result<Self, Error> {
        let mut symbols = Symbols::default();
        symbols.add(runtime)?;
        let mut functions = HashSet::new();
        let mut sizes = BTreeMap::<&str, u64>::new();
        for Compiled { unit, object, .. } in units {
            symbols.add(object)?;
            functions.extend(unit.functions.iter().map(|function| &function.symbol));
            for global in &unit.globals {
                let size = sizes.entry(&global.symbol).or_default();
                *size = global.size.max(*size);
            }
        }
        let mut glue = Self::default();
        for (symbol, thread_local) in symbols.undefined {
            let is_provided = symbols.defined.contains(&symbol) || exports.contains(&symbol);
            if is_provided || !symbols.required.contains(&symbol) {
                continue;
            }
            if functions.contains(&symbol) {
                glue.missing.insert(symbol);
            } else if !is_reserved(&symbol) {
                let size = sizes.get(&*symbol).copied().unwrap_or(0);
                let size = size.max(UNSIZED_GLOBAL);
                glue.variables
                    .insert(symbol, Variable { size, thread_local });
            }
        }
        Ok(glue)
    }

    /// The object, with `note` in a section that is not loaded.
    pub fn write(&self, section: &str, note: &[u8]) -> write::Result<Vec<u8>> {
        let mut object =
            write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        for (name, &native) in &self.functions {
            let stub = format!("{name}{SYMBOL_SUFFIX}");
            add_stub(&mut object, &stub, native.then_some(name))?;
        }
        for name in &self.missing {
            add_stub(&mut object, name, Some(UNDEFINED_FUNCTION))?;
        }
        for (name, variable) in &self.variables {
            let (kind, section) = if variable.thread_local {
                (SymbolKind::Tls, StandardSection::UninitializedTls)
            } else {
                (SymbolKind::Data, StandardSection::UninitializedData)
            };
            let id = object.add_symbol(symbol(name, kind));
            let section = object.section_id(section);
            object.add_symbol_bss(id, section, variable.size, ALIGNMENT);
        }
        object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
        let id = object.add_section(Vec::new(), section.into(), SectionKind::Other);
        object.set_section_data(id, note, 1);
        object.write()
    }
}

/// Defines a function that jumps to `target`, or traps if there is none.
fn add_stub(object: &mut write::Object<'_>, name: &str, target: Option<&str>) -> write::Result<()> {
    let text = object.section_id(StandardSection::Text);
    let stub = object.add_symbol(symbol(name, SymbolKind::Text));
    let Some(target) = target else {
        object.add_symbol_data(stub, text, &TRAP, ALIGNMENT);
        return Ok(());
    };
    let jump = Relocation {
        offset: object.add_symbol_data(stub, text, &JUMP, ALIGNMENT) + 1,
        symbol: object.add_symbol(symbol(target, SymbolKind::Text)),
        addend: -4,
        flags: RelocationFlags::Elf {
            r_type: object::elf::R_X86_64_PLT32,
        },
    };
    object.add_relocation(text, jump)
}

/// Whether it is for the linker or the runtime to define, so that a stand-in would hide a fault.
fn is_reserved(symbol: &str) -> bool {
    LINKER_SYMBOLS.contains(&symbol) || symbol.contains("ucsan")
}

/// Undefined, until it is given data.
fn symbol(name: &str, kind: SymbolKind) -> Symbol {
    Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    }
}
