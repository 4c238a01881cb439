//! Constants as Z3 terms.

use z3::ast::BV;

pub(crate) fn number(width: u32, value: u128) -> BV {
    let low = BV::from_u64(value as u64, width.min(64));
    match width {
        ..=64 => low,
        _ => BV::from_u64((value >> 64) as u64, width - 64).concat(low),
    }
}
