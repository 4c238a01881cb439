//! The functions that a function pointer can hold: those of its type whose address the program takes.

use std::collections::HashMap;

use itertools::Itertools;
use object::{Object, ObjectSymbol};

use crate::dwarf::Elf;
use crate::{Program, SYMBOL_SUFFIX, Shape, Signature, Type};

/// Addresses, by the spelling of a signature.
type Targets = HashMap<String, Vec<u64>>;

impl Program {
    /// The addresses in the executable that a pointer of this type is known to hold.
    pub fn targets_of(&self, pointer: &Type) -> &[u64] {
        let Shape::Pointer { to, .. } = pointer.shape() else {
            return &[];
        };
        let Some(signature) = to.signature() else {
            return &[];
        };
        let find = || self.file.with_elf(|elf| self.find_targets(elf));
        let targets = self.targets.get_or_init(|| find().unwrap_or_default());
        targets
            .get(&spelling(&signature))
            .map_or(&[], Vec::as_slice)
    }

    fn find_targets(&self, elf: &Elf<'_>) -> object::Result<Targets> {
        // Static functions of one name cannot be told apart, and get no address.
        let mut addresses = HashMap::new();
        for symbol in elf.symbols() {
            let name = String::from_utf8_lossy(symbol.name_bytes()?);
            if let Some(name) = name.strip_suffix(SYMBOL_SUFFIX) {
                let known = addresses
                    .entry(name.to_owned())
                    .and_modify(|known| *known = None);
                known.or_insert(Some(symbol.address()));
            }
        }
        let target = |&id| {
            let address = (*addresses.get(self.symbol(id))?)?;
            Some((spelling(&self.signature(id)?), address))
        };
        let taken = self.call_graph().address_taken();
        Ok(taken.iter().filter_map(target).into_group_map())
    }
}

/// The same for signatures that differ only in typedefs and qualifiers.
fn spelling(signature: &Signature) -> String {
    const POINTER_DEPTH: usize = 8;
    let plain = |ty: &Type| {
        let (mut ty, mut stars) = (ty.clone(), String::new());
        while let Shape::Pointer { to, .. } = ty.shape()
            && stars.len() < POINTER_DEPTH
        {
            (ty, stars) = (to, stars + "*");
        }
        format!("{}{stars},", ty.resolved().name())
    };
    let parameters = signature.parameters.iter().map(|own| plain(&own.ty));
    let result = signature.result.as_ref().map(plain).unwrap_or_default();
    result + "(" + &parameters.collect::<String>()
}
