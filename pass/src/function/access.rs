//! The check before an access to memory.

use std::mem::offset_of;

use ucsan_model::SiteKind;
use ucsan_runtime::abi::{Access, c};

use super::implied::Use;
use super::state::Instrumenter;
use crate::ir::{Type, Value};
use crate::prepare::{self, lies_within};

impl Instrumenter<'_> {
    /// An address's offset in its object, which is huge if the pointer is stale. `abi.h` explains it.
    fn offset_in_object(&self, address: Value, provenance: Value) -> Value {
        let b = self.b;
        let key = b.load_word(b.offset(
            b.places(provenance),
            offset_of!(c::ucsan_places, key) as u64,
        ));
        b.add(b.bits(address, 64), b.sub(provenance, key))
    }

    /// How many offsets in a pointer's object an access of this length may have.
    fn places(&self, provenance: Value, length: u64) -> Value {
        let b = self.b;
        let field = match length {
            1 => offset_of!(c::ucsan_places, for_1),
            4 => offset_of!(c::ucsan_places, for_4),
            8 => offset_of!(c::ucsan_places, for_8),
            _ => return b.saturating_sub(self.places(provenance, 1), b.i64(length - 1)),
        };
        b.load_word(b.offset(b.places(provenance), field as u64))
    }

    /// Whether an access leaves the `size` bytes from `start`.
    fn leaves(&self, address: Value, length: u64, start: Value, size: u64) -> Value {
        let b = self.b;
        let (base, offset) = b.base_and_offset(address);
        if base == start && lies_within(offset, length, size) {
            return b.int(1).zero();
        }
        let offset = b.sub(b.bits(address, 64), b.bits(start, 64));
        b.uge(offset, b.i64((size + 1).saturating_sub(length)))
    }

    /// With the checkers alone: whether an access leaves its object, or that has ended.
    fn is_refused(&self, address: Value, provenance: Value, length: u64) -> Value {
        let b = self.b;
        let instruction = self.current;
        if self.implied.contains(&Use {
            instruction,
            address,
        }) {
            return b.int(1).zero();
        }
        let origin = prepare::origin(address);
        if let Some(size) = self.size_if_alive(origin) {
            return self.leaves(address, length, origin, size);
        }
        // A thread-local has an object only where its address is passed on.
        if origin.calls_intrinsic("threadlocal.address")
            && let variable = origin.operand(0)
            && variable.is_variable()
            && variable.is_emitted()
            && !variable.is_replaceable()
        {
            return self.leaves(address, length, origin, b.size(variable.value_type()));
        }
        let offset = self.offset_in_object(address, provenance);
        b.uge(offset, self.places(provenance, length))
    }

    /// The size of a variable that is alive wherever it is named, and whose object is just that large.
    fn size_if_alive(&self, variable: Value) -> Option<u64> {
        if variable.is_static_local() && !self.frame.outlived.contains(&variable) {
            return self.b.local_size(variable);
        }
        let has_object = variable.is_variable() && self.catalogue.provenance(variable).is_some();
        // The linker chooses among the definitions of any other.
        if has_object && variable.is_emitted() && !variable.is_replaceable() {
            return Some(self.b.size(variable.value_type()));
        }
        None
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
        self.require_initialised(address);
        let field = self.confined.get(&address).copied();
        let leaves_field = field.map_or(b.int(1).zero(), |mark| {
            let size = mark.operand(1).integer().unwrap_or(0);
            self.leaves(address, length, mark, size as u64)
        });
        let is_bad = b.or(
            leaves_field,
            self.is_refused(address, shadow.provenance, length),
        );
        if is_bad.is_zero() {
            return address;
        }
        let site = self.site(SiteKind::Access);
        let detour = b.detour(is_bad);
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
        let b = self.b;
        let provenance = self.shadow(address).provenance;
        let offset = self.offset_in_object(address, provenance);
        let room = b.saturating_sub(self.places(provenance, 1), offset);
        let site = self.site(SiteKind::Access);
        let detour = b.detour(b.ugt(length, room));
        let access = b.i32(access as u32);
        b.tell("bad_access", &[site, address, provenance, length, access]);
        detour.abandon();
    }

    /// With the checkers alone: checks that the ranges of a `memcpy` are apart or the same.
    pub(super) fn check_apart(&mut self, to: Value, from: Value, length: Value) {
        let b = self.b;
        let is_variable = |at: Value| at.is_variable() || at.is_static_local();
        let (target, source) = (prepare::origin(to), prepare::origin(from));
        if target != source && is_variable(target) && is_variable(source) {
            return;
        }
        let distance = b.sub(b.bits(to, 64), b.bits(from, 64));
        let is_near = b.or(
            b.ult(distance, length),
            b.ult(b.sub(b.i64(0), distance), length),
        );
        let provenance = self.shadow(to).provenance;
        let site = self.site(SiteKind::Access);
        let detour = b.detour(b.and(is_near, b.is_set(distance)));
        b.tell("overlap", &[site, to, provenance, length]);
        detour.abandon();
    }

    /// Checks a load or store of a vector that the processor refuses unless it is aligned.
    pub(super) fn check_aligned(
        &mut self,
        instruction: Value,
        address: Value,
        ty: Type,
        access: Access,
    ) {
        let b = self.b;
        let alignment = u64::from(instruction.alignment());
        if !ty.is_vector() || b.stored_size(ty).min(alignment) < 16 || address.is_static_local() {
            return;
        }
        let (length, access) = (b.i64(b.stored_size(ty)), b.i32(access as u32));
        if self.options.explores() {
            let mut arguments = self.access_arguments(address);
            arguments.extend([length, access, b.i64(alignment)]);
            return b.tell("aligned", &arguments);
        }
        let provenance = self.shadow(address).provenance;
        let site = self.site(SiteKind::Access);
        let detour = b.detour(b.is_set(b.and(b.bits(address, 64), b.i64(alignment - 1))));
        b.tell("misaligned", &[site, address, provenance, length, access]);
        detour.abandon();
    }

    /// Whether an access is at a fixed place within a variable that is named, and so in scope.
    fn is_always_valid(&self, address: Value, length: u64) -> bool {
        let (base, offset) = self.b.base_and_offset(address);
        let size = if base.is_variable() && !base.is_replaceable() {
            Some(self.b.size(base.value_type()))
        } else if base.is_static_local() && !self.frame.outlived.contains(&base) {
            self.b.local_size(base)
        } else {
            None
        };
        size.is_some_and(|size| lies_within(offset, length, size))
    }
}
