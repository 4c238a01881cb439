//! Finds the types of a program's functions and globals.

use std::sync::Arc;

use object::{Object, ObjectSegment};

use super::executable::DebugInfoError;
use super::reader::{DebugInfo, Entry};
use super::types::{Signature, Type, signature_of};
use crate::{FunctionId, GlobalId, Program, demangle};

impl Program {
    /// What could not be read of the debug information that has been asked for so far. This reads
    /// nothing itself. An executable that has no debug information has no problem.
    pub fn debug_info_problems(&self) -> Vec<DebugInfoError> {
        self.file.problems()
    }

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
        self.file.with_elf(|elf| {
            for segment in elf.segments() {
                if let Some(stored) = segment.data_range(address, size)? {
                    return Ok(stored.to_vec());
                }
            }
            Ok(vec![0; size as usize])
        })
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
        let load = || DebugInfo::read(&self.file).map(Arc::new);
        self.debug_info.get_or_init(load).as_ref()
    }
}
