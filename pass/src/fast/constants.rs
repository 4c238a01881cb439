//! The constants of a unit that an input may have to contain. They start the fuzzer's dictionary.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use ucsan_runtime::abi::fast::CONSTANT_SECTION;

use crate::ir::{Module, Value};

/// Mutation soon finds a single byte by itself, and longer text is seldom a keyword.
const LENGTHS: RangeInclusive<usize> = 2..=32;
/// How the names begin that clang gives to the names of functions and types.
const NAMES_OF_CODE: &[&str] = &["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__", "_ZTS"];

pub struct Constants {
    module: Module,
    found: BTreeSet<Vec<u8>>,
}

impl Constants {
    /// Starts with the module's short arrays of bytes, such as keywords and signatures.
    pub fn new(module: Module) -> Self {
        let mut constants = Self {
            module,
            found: BTreeSet::new(),
        };
        for variable in module.variables() {
            let name = variable.name();
            if !variable.section().is_empty() || NAMES_OF_CODE.iter().any(|at| name.starts_with(at))
            {
                continue;
            }
            // Text with spaces is a message, unless the code compares it with something.
            let bytes = constants.bytes_of(variable);
            let is_word = |bytes: &Vec<u8>| !bytes.trim_ascii().contains(&b' ');
            constants.found.extend(bytes.filter(is_word));
        }
        constants
    }

    /// Adds what a pointer that is given to `strcmp` or its kin points to, if that is constant.
    pub fn add_compared(&mut self, pointer: Value) {
        self.found.extend(self.bytes_of(pointer));
    }

    /// Adds a number that is too large to be met by chance, in both byte orders.
    pub fn add_number(&mut self, number: i64) {
        let magnitude = number.unsigned_abs();
        // Limits and masks are among the mutators' own values.
        if magnitude < 1 << 12 || magnitude.is_power_of_two() || (magnitude + 1).is_power_of_two() {
            return;
        }
        let length = match magnitude {
            ..0x1_0000 => 2,
            0x1_0000..0x1_0000_0000 => 4,
            _ => 8,
        };
        let bytes = &number.to_le_bytes()[..length];
        self.found.insert(bytes.to_vec());
        self.found.insert(bytes.iter().rev().copied().collect());
    }

    pub fn finish(self, unit_id: u64) {
        let mut section = Vec::new();
        for constant in self.found {
            section.push(constant.len() as u8);
            section.extend(constant);
        }
        let name = format!("__ucsan_constants.{unit_id:x}");
        let bytes = self.module.bytes(&section);
        let variable = self.module.add_to_section(CONSTANT_SECTION, &name, bytes);
        variable.aligned(1).read_only();
    }

    /// The contents of a short constant array of bytes, without a terminator.
    fn bytes_of(&self, variable: Value) -> Option<Vec<u8>> {
        if !variable.is_variable() || !variable.is_read_only() {
            return None;
        }
        let value = variable.initialiser()?;
        let size = self.module.size(value.ty());
        if size > *LENGTHS.end() as u64 + 1 || value.ty() != self.module.int(8).array(size) {
            return None;
        }
        let byte = |index| Some(value.element(index)?.integer()? as u8);
        let mut bytes: Vec<_> = (0..size as u32).map(byte).collect::<Option<_>>()?;
        bytes.pop_if(|last| *last == 0);
        LENGTHS.contains(&bytes.len()).then_some(bytes)
    }
}
