//! Source-level types, read on demand from the executable's debug information.

mod index;
mod reader;
mod spelling;
mod types;

use std::sync::Arc;

use gimli::constants as dw;
use object::{Object, ObjectSegment};

pub(crate) use reader::DebugInfo;
use reader::Entry;
pub use types::{Field, Shape, Type};

use crate::{FunctionId, GlobalId, Program, demangle};

/// A function as the source declares it.
#[derive(Clone, Debug)]
pub struct Signature {
    /// Including `this`.
    pub parameters: Vec<Parameter>,
    /// None for `void`.
    pub result: Option<Type>,
    pub variadic: bool,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    /// `arg0`, `arg1` and so on where the source gives none.
    pub name: String,
    pub ty: Type,
}

impl Program {
    /// None without debug information, as for a function that no unit defines.
    pub fn signature(&self, function: FunctionId) -> Option<Signature> {
        let id = self.resolve(function)?;
        let function = self.function(id)?;
        let line = function.body.as_ref()?.position.map(|at| at.line);
        let source = &self.unit(id.unit())?.source;
        let entry = self.debug_info()?.find(source, |index| {
            // A constructor or destructor of a complete object may be an alias of that of a base.
            let symbol = &function.symbol;
            let of_base = || symbol.replacen("C1E", "C2E", 1).replacen("D1Ev", "D2Ev", 1);
            let found = index.functions.get(symbol);
            let &(offset, declared) = found.or_else(|| index.functions.get(&of_base()))?;
            // Static functions of one name may be in files of one name.
            (!function.local || line.is_none_or(|line| declared == u64::from(line)))
                .then_some(offset)
        })?;
        Some(signature_of(&entry))
    }

    /// None without debug information, as for an `extern` that no unit defines.
    pub fn global_type(&self, global: GlobalId) -> Option<Type> {
        Some(Type::of(&self.variable(global)?))
    }

    /// What the executable holds for a global before any code runs. None as for its type.
    pub fn initial_bytes(&self, global: GlobalId) -> Option<Vec<u8>> {
        let variable = self.variable(global)?;
        let (address, size) = (variable.address()?, Type::of(&variable).size()?);
        let cache = object::ReadCache::new(std::fs::File::open(self.executable()).ok()?);
        let file = object::read::elf::ElfFile64::<object::Endianness, _>::parse(&cache).ok()?;
        let stored = (file.segments()).find_map(|part| part.data_range(address, size).ok()?);
        Some(stored.map_or_else(|| vec![0; size as usize], <[u8]>::to_vec))
    }

    fn variable(&self, global: GlobalId) -> Option<Entry> {
        let source = &self.unit(global.unit())?.source;
        let symbol = &self.global(global)?.symbol;
        let demangled = demangle(symbol);
        self.debug_info()?.find(source, |index| {
            let found = index.variables.get(symbol);
            found.or_else(|| index.variables.get(&demangled)).copied()
        })
    }

    fn debug_info(&self) -> Option<&Arc<DebugInfo>> {
        let load = || DebugInfo::read(self.executable()).map(Arc::new);
        self.debug_info.get_or_init(load).as_ref()
    }
}

/// Reads a subprogram or a subroutine type.
fn signature_of(entry: &Entry) -> Signature {
    let children = entry.children();
    let parameters = (children.iter())
        .filter(|child| child.tag() == dw::DW_TAG_formal_parameter)
        .enumerate()
        .map(|(index, child)| Parameter {
            name: child.name().unwrap_or_else(|| format!("arg{index}")),
            ty: Type::of(child).as_passed(),
        });
    Signature {
        parameters: parameters.collect(),
        result: entry.follow(dw::DW_AT_type).map(|_| Type::of(entry)),
        variadic: (children.iter()).any(|child| child.tag() == dw::DW_TAG_unspecified_parameters),
    }
}
