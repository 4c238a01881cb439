//! The check before an access to memory.

use std::mem::offset_of;

use ucsan_model::SiteKind;
use ucsan_runtime::abi::{Access, c};

use super::{Instrumenter, Shadow};
use crate::ir::{IntPredicate, Value};

impl Instrumenter<'_> {
    /// With the checkers alone: whether a pointer's `ucsan_bounds` refuse an access.
    fn refuses(&self, address: Value, shadow: Shadow, length: Value) -> Value {
        let b = self.b;
        let bounds = b.bounds(shadow.provenance);
        let field = |bits, offset: usize| b.load(b.int(bits), b.offset(bounds, offset as u64));
        let start = b.bits(address, 64);
        let is_stale = b.ne(
            field(64, offset_of!(c::ucsan_bounds, provenance)),
            shadow.provenance,
        );
        // Signed, which refuses the upper half of the address space, where the end could wrap.
        let is_below = b.slt(start, field(64, offset_of!(c::ucsan_bounds, low)));
        let end = b.add(start, length);
        let is_above = b.compare(
            IntPredicate::LLVMIntUGT,
            end,
            field(64, offset_of!(c::ucsan_bounds, high)),
        );
        b.or(is_stale, b.or(is_below, is_above))
    }

    /// Checks an access of a fixed length, and returns the address at which to make it.
    pub(super) fn check(&mut self, address: Value, length: u64, access: Access) -> Value {
        let b = self.b;
        if length == 0 || !self.options.explores() && self.is_always_valid(address, length) {
            return address;
        }
        let (shadow, bytes, access) = (self.shadow(address), b.i64(length), b.i32(access as u32));
        let site = self.site(SiteKind::Access);
        if self.options.explores() {
            return b.ask(
                "range",
                b.pointer(),
                &[
                    site,
                    address,
                    shadow.label,
                    shadow.provenance,
                    bytes,
                    access,
                ],
            );
        }
        self.require_initialised(address);
        let field = self.confined.get(&address).copied();
        let leaves_field = field.map_or(b.int(1).zero(), |mark| {
            let offset = b.sub(b.bits(address, 64), b.bits(mark.operand(0), 64));
            let places = (mark.operand(1).integer().unwrap_or(0) as u64 + 1).saturating_sub(length);
            b.compare(IntPredicate::LLVMIntUGE, offset, b.i64(places))
        });
        let detour = b.detour(b.or(leaves_field, self.refuses(address, shadow, bytes)));
        let provenance = field.map_or(shadow.provenance, |mark| self.narrowed(mark, shadow));
        b.tell("bad_access", &[site, address, provenance, bytes, access]);
        detour.abandon();
        address
    }

    /// With the checkers alone: checks an access of any length.
    pub(super) fn check_range(&mut self, address: Value, length: Value, access: Access) {
        if let Some(length) = length
            .integer()
            .and_then(|length| u32::try_from(length).ok())
        {
            self.check(address, length.into(), access);
            return;
        }
        self.require_initialised(address);
        let (b, shadow) = (self.b, self.shadow(address));
        // The hook decides about the lengths that could wrap, and about zero.
        let is_huge = b.is_negative(length);
        self.when(
            b.or(is_huge, self.refuses(address, shadow, length)),
            |this| {
                b.tell(
                    "check",
                    &[
                        this.site(SiteKind::Access),
                        address,
                        shadow.provenance,
                        length,
                        b.i32(access as u32),
                    ],
                );
            },
        );
    }

    /// Whether an access is at a fixed place within a variable that is named, and so in scope.
    fn is_always_valid(&self, address: Value, length: u64) -> bool {
        let (base, offset) = self.b.base_and_offset(address);
        let size = if base.is_variable() && !base.is_replaceable() {
            Some(self.b.size(base.value_type()))
        } else {
            (base.is_static_local() && !self.frame.is_scoped(base))
                .then(|| self.b.local_size(base))
                .flatten()
        };
        size.is_some_and(|size| {
            u64::try_from(offset).is_ok_and(|start| start.saturating_add(length) <= size)
        })
    }
}
