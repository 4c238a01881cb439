//! Tells the runtime which of C++'s operators makes and releases each heap block.

use ucsan_runtime::abi::Family;

use super::state::Instrumenter;
use crate::ir::Value;
use crate::prepare::original_name;

/// How the names of the replaceable operators end. Any other is a placement form.
const ENDINGS: [&str; 4] = [
    "",
    "St11align_val_t",
    "RKSt9nothrow_t",
    "St11align_val_tRKSt9nothrow_t",
];

#[derive(Clone, Copy)]
pub enum Operator {
    New(Family),
    Delete(Family),
    SizedDelete(Family),
}

impl Operator {
    pub fn of(function: Value) -> Option<Self> {
        let name = function.is_function().then(|| original_name(function))?;
        let (single, array) = if name.contains("align_val_t") {
            (Family::AlignedNew, Family::AlignedNewArray)
        } else {
            (Family::New, Family::NewArray)
        };
        let forms = [
            ("_Znwm", Self::New(single)),
            ("_Znam", Self::New(array)),
            ("_ZdlPv", Self::Delete(single)),
            ("_ZdaPv", Self::Delete(array)),
            ("_ZdlPvm", Self::SizedDelete(single)),
            ("_ZdaPvm", Self::SizedDelete(array)),
        ];
        forms.into_iter().find_map(|(start, operator)| {
            ENDINGS
                .contains(&name.strip_prefix(start)?)
                .then_some(operator)
        })
    }
}

pub fn is_operator(function: Value) -> bool {
    Operator::of(function).is_some()
}

impl Instrumenter<'_> {
    pub(super) fn before_operator(&mut self, call: Value, operator: Operator, site: Value) {
        let b = self.b;
        let (family, block, size) = match (operator, &call.arguments()[..]) {
            (Operator::Delete(family), &[block, ..]) => (family, block, b.i64(0)),
            (Operator::SizedDelete(family), &[block, size, ..]) => (family, block, size),
            _ => return,
        };
        let provenance = self.provenance(block);
        b.tell(
            "released_by",
            &[site, block, provenance, b.i32(family as u32), size],
        );
    }

    pub(super) fn after_operator(&mut self, call: Value, operator: Operator) {
        if let Operator::New(family) = operator {
            let provenance = self.provenance(call);
            self.b
                .tell("made_by", &[provenance, self.b.i32(family as u32)]);
        }
    }
}
