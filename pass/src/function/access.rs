//! The check before an access to memory.

use std::mem::offset_of;

use ucsan_model::SiteKind;
use ucsan_runtime::abi::{Access, c};

use super::state::{Instrumenter, Shadow};
use crate::ir::Value;
use crate::prepare::lies_within;

impl Instrumenter<'_> {
    /// With the checkers alone: whether a pointer's `ucsan_bounds` refuse an access.
    fn refuses(&self, address: Value, shadow: Shadow, length: Value) -> Value {
        let b = self.b;
        let bounds = b.bounds(shadow.provenance);
        let field = |offset: usize| b.load_word(b.offset(bounds, offset as u64));
        let start = b.bits(address, 64);
        let owner = field(offset_of!(c::ucsan_bounds, provenance));
        let is_stale = b.ne(owner, shadow.provenance);
        // Signed, which refuses the upper half of the address space, where the end could wrap.
        let is_below = b.slt(start, field(offset_of!(c::ucsan_bounds, low)));
        let end = b.add(start, length);
        let is_above = b.ugt(end, field(offset_of!(c::ucsan_bounds, high)));
        b.or(is_stale, b.or(is_below, is_above))
    }

    /// The first arguments of each hook that explores an access: a new site, and the pointer with its shadows.
    pub(super) fn access_arguments(&mut self, pointer: Value) -> Vec<Value> {
        let shadow = self.shadow(pointer);
        let site = self.site(SiteKind::Access);
        vec![site, pointer, shadow.label, shadow.provenance]
    }

    /// Checks an access of a fixed length, and returns the address at which to make it.
    pub(super) fn check(&mut self, address: Value, length: u64, access: Access) -> Value {
        let b = self.b;
        if length == 0 || !self.options.explores() && self.is_always_valid(address, length) {
            return address;
        }
        let bytes = b.i64(length);
        let access = b.i32(access as u32);
        if self.options.explores() {
            let mut arguments = self.access_arguments(address);
            arguments.extend([bytes, access]);
            return b.ask("range", b.pointer(), &arguments);
        }
        let shadow = self.shadow(address);
        let site = self.site(SiteKind::Access);
        self.require_initialised(address);
        let field = self.confined.get(&address).copied();
        let leaves_field = field.map_or(b.int(1).zero(), |mark| {
            let offset = b.sub(b.bits(address, 64), b.bits(mark.operand(0), 64));
            let places = (mark.operand(1).integer().unwrap_or(0) as u64 + 1).saturating_sub(length);
            b.uge(offset, b.i64(places))
        });
        let detour = b.detour(b.or(leaves_field, self.refuses(address, shadow, bytes)));
        let provenance = field.map_or(shadow.provenance, |mark| self.narrowed(mark, shadow));
        b.tell("bad_access", &[site, address, provenance, bytes, access]);
        detour.abandon();
        address
    }

    /// With the checkers alone: checks an access of any length.
    pub(super) fn check_range(&mut self, address: Value, length: Value, access: Access) {
        if let Some(Ok(length)) = length.integer().map(u32::try_from) {
            self.check(address, length.into(), access);
            return;
        }
        self.require_initialised(address);
        let (b, shadow) = (self.b, self.shadow(address));
        // The hook decides about the lengths that could wrap, and about zero.
        let is_huge = b.is_negative(length);
        let is_doubtful = b.or(is_huge, self.refuses(address, shadow, length));
        self.when(is_doubtful, |this| {
            let site = this.site(SiteKind::Access);
            let access = b.i32(access as u32);
            b.tell("check", &[site, address, shadow.provenance, length, access]);
        });
    }

    /// Whether an access is at a fixed place within a variable that is named, and so in scope.
    fn is_always_valid(&self, address: Value, length: u64) -> bool {
        let (base, offset) = self.b.base_and_offset(address);
        let size = if base.is_variable() && !base.is_replaceable() {
            Some(self.b.size(base.value_type()))
        } else if base.is_static_local() && !self.frame.scoped.contains(&base) {
            self.b.local_size(base)
        } else {
            None
        };
        size.is_some_and(|size| lies_within(offset, length, size))
    }
}
